from contextlib import closing

import pytest

from noria.storage.store import Store
from tests.storage.model import INT, TEXT, index, inserts, make_table, no_tick, pairs, scan

FILES, LARGE = make_table(5, (INT, TEXT)), 6 << 20


@pytest.mark.parametrize("dropped", [False, True])
@pytest.mark.parametrize("table_id", [1, 9])
def test_reading_a_table_loads_no_block_of_anothers_large_values(tmp_path, table_id, dropped):
    """The large value's blocks are spoiled, so a read that loaded one would fail."""
    table, rows = pairs(table_id, [index(2, 1)]), [(id, id) for id in range(200)]
    with closing(Store(tmp_path)) as store:
        store.commit(inserts(FILES, [(1, "x" * LARGE)]), "ann")
        store._backend._database.flush()
        if dropped:
            store.drop_rows(FILES)
        [file] = (tmp_path / "tables").glob("*.sst")
        with file.open("r+b") as content:
            for share in 0.25, 0.75:  # the row, and its record in the log
                content.seek(int(file.stat().st_size * share))
                content.write(b"spoiled")
        store.commit(inserts(table, rows), "ann")
        assert scan(store.latest(no_tick), table) == rows
        assert scan(store.latest(no_tick), table, table.indexes[0]) == rows
