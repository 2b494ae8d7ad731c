from noria.storage import directory, rocks_files


def test_a_filter_that_takes_a_large_share_of_the_cache_stays_in_it(tmp_path, monkeypatch):
    monkeypatch.setattr(rocks_files, "BLOCK_CACHE_BYTES", 8 << 20)
    keys = 500_000
    file = rocks_files.create_table_file(str(tmp_path / "keys.sst"), compressed=True)
    for number in range(keys):
        file[number.to_bytes(4)] = b""
    file.finish()
    directory.create(tmp_path / "data")
    database = rocks_files.open_database(tmp_path / "data", create=True)
    database.ingest_external_file([str(tmp_path / "keys.sst")])
    assert database.get((7).to_bytes(4)) == b""
    assert database.property_int_value("rocksdb.block-cache-usage") > keys * 10 // 8
    database.close()
