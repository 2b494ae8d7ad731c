import os
import subprocess
import sys
from pathlib import Path

import pytest

from noria.errors import SqlError
from noria.storage import keyspace
from noria.storage.backend import all_items
from noria.storage.store import Store
from tests.storage.model import index, inserts, no_tick, pairs, scan

BY = index(2, 1)
TABLE = pairs(indexes=[BY])
PRELUDE = """
import sys
from tests.storage.test_durability import *
store = Store(Path(sys.argv[1]))
"""
WRITER = """
while True:
    first = store.reserve_ids(TABLE, 2)
    store.commit(inserts(TABLE, [(first, -first), (first + 1, None)]), "ann")
    store.sync()
    print(store.synced, flush=True)
"""
UNSYNCED_TAIL = """
store.commit(inserts(TABLE, [(1, 1)]), "ann")
store.sync()
store.commit(inserts(TABLE, [(2, 2)]), "ann")
os._exit(0)
"""
FULL_DISK = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, -1))
try:
    while True:
        store.commit(inserts(TABLE, [(store.last_commit, 0)]), "ann")
except SqlError as error:
    print(error.code, store.row_count(1), len(scan(store.latest(no_tick), TABLE)))
"""
ROOM_AGAIN = """
from noria.storage import rocks
rocks.ROOM_CHECK_SECONDS = 0
store.sync()
{}
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
try:
    store.commit(inserts(TABLE, [(-1, 0)]), "ann")
    store.sync()
    print("written", flush=True)
except SqlError as error:
    print(error.message, flush=True)
os._exit(0)
"""


def start(script, path):
    command = [sys.executable, "-c", PRELUDE + script, path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2])


def fill(path, commits=2000):
    store = Store(path)
    for id in range(commits):
        store.commit(inserts(TABLE, [(id, id)]), "ann")
    store.close()


def spoil_middle(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xFF
    file.write_bytes(data)


def refusal(path):
    with pytest.raises(SqlError) as caught:
        Store(path)
    assert "\n" not in caught.value.message
    return caught.value.message


def test_rows_indexes_counters_and_the_log_agree_after_kill_9(tmp_path):
    for _ in range(2):
        with start(WRITER, tmp_path) as writer:
            try:
                acknowledged = [int(writer.stdout.readline()) for _ in range(200)][-1]
                assert "already in use" in refusal(tmp_path)
            finally:
                writer.kill()
        store = Store(tmp_path)
        rows = scan(store.latest(no_tick), TABLE)
        assert store.last_commit >= acknowledged
        assert len(rows) == store.row_count(1) == store.next_id(TABLE) - 1 == 2 * store.last_commit
        assert set(scan(store.latest(no_tick), TABLE, BY)) == set(rows)
        assert [new for record in store.log.read(0) for _, new in record.changes[1]] == rows
        store.close()


def test_numbers_go_on_after_reopening_with_an_empty_log(tmp_path):
    store = Store(tmp_path)
    used_id, row_id = store.new_id(), store.next_row_id(TABLE)
    store.commit(inserts(TABLE, [(1, 1)]), "ann", {"name": b"value"})
    assert store.synced == 0
    store.raise_next_id(TABLE, 2**64)
    store.log.trim(max_bytes=0)
    store.close()
    store = Store(tmp_path)
    assert (store.last_commit, store.synced, store.log.floor, store.changed_at(1)) == (1, 1, 1, 1)
    assert (store.new_id(), store.next_row_id(TABLE)) == (used_id + 1, row_id + 1)
    assert (store.next_id(TABLE), store.metadata()) == (2**64, {"name": b"value"})
    store.close()


def test_sweep_removes_half_a_rewrite_and_half_an_index(tmp_path):
    store, table = Store(tmp_path / "live"), pairs()
    store.commit(inserts(table, [(id, id) for id in range(300)]), "ann")
    before = list(all_items(store._backend, keyspace.TABLES))
    store.load(pairs(id=5), [(1, 1)])
    steps = store.build_index(table, BY)
    next(steps)
    store.checkpoint(tmp_path / "crashed")
    steps.close()
    store.close()
    store = Store(tmp_path / "crashed")
    store.sweep([table])
    assert list(all_items(store._backend, keyspace.TABLES)) == before
    store.close()


def test_a_full_disk_fails_the_write_and_loses_nothing(tmp_path):
    with start(FULL_DISK, tmp_path) as writer:
        code, counted, read = map(int, writer.stdout.read().split())
    store = Store(tmp_path)
    assert code == 1021
    assert counted == read == len(scan(store.latest(no_tick), TABLE)) > 0
    store.close()


@pytest.mark.parametrize(
    ("meanwhile", "outcome", "added"),
    [
        ("store.new_id()", "written", 1),
        # The probe finds room, which is gone by the time that RocksDB needs it.
        (
            "rocks.directory.has_room = lambda *_: True; "
            "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, -1)); store.new_id()",
            "written",
            1,
        ),
        ("list(store.build_index(TABLE, index(3, 1)))", "written", 1),
        # The catalog lists an index that was never built.
        ("store.register(pairs(indexes=[BY, index(3, 1)]))", "during a schema change", 0),
    ],
)
def test_writes_resume_when_there_is_room_unless_a_definition_was_half_changed(
    tmp_path, meanwhile, outcome, added
):
    refused = f"with pytest.raises(SqlError, match='Disk full'): {meanwhile}\n"
    still_read = "assert len(scan(store.latest(no_tick), TABLE)) == store.synced"
    with start(FULL_DISK + ROOM_AGAIN.format(refused + still_read), tmp_path) as writer:
        counts, message = writer.stdout.read().decode().splitlines()
    assert outcome in message
    store = Store(tmp_path)
    assert len(scan(store.latest(no_tick), TABLE, BY)) == int(counts.split()[1]) + added
    store.close()


def test_the_directory_is_private_and_has_one_user_at_a_time(tmp_path):
    store = Store(tmp_path / "data")
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700
    (tmp_path / "link").symlink_to(tmp_path / "data")
    assert "already in use" in refusal(tmp_path / "data")
    assert "already in use" in refusal(tmp_path / "link")
    store.close()


def test_a_file_is_not_a_directory(tmp_path):
    (tmp_path / "file").touch()
    assert "Can't use the data directory" in refusal(tmp_path / "file")


def test_a_newer_format_is_refused(tmp_path):
    fill(tmp_path, 1)
    (tmp_path / "FORMAT").write_text("noria 99\n")
    assert "'noria 99'" in refusal(tmp_path)


def test_missing_files_are_not_taken_for_a_new_database(tmp_path):
    fill(tmp_path, 1)
    (tmp_path / "tables" / "CURRENT").unlink()
    assert "damaged" in refusal(tmp_path)


def crashed_wal(path):
    with start(WRITER, path) as writer:
        try:
            for _ in range(1000):
                writer.stdout.readline()
        finally:
            writer.kill()
    return max((path / "tables").glob("*.log"))


def test_damage_within_the_wal_is_refused(tmp_path):
    spoil_middle(crashed_wal(tmp_path))
    assert "damaged" in refusal(tmp_path)


@pytest.mark.parametrize("harm", [Path.unlink, lambda wal: os.truncate(wal, 50_000)])
def test_a_wal_that_lacks_synced_commits_is_refused_until_the_loss_is_accepted(tmp_path, harm):
    harm(crashed_wal(tmp_path))
    for _ in range(2):
        assert "missing or cut short" in refusal(tmp_path)
    (tmp_path / "SYNCED").unlink()
    store = Store(tmp_path)
    assert len(scan(store.latest(no_tick), TABLE)) == 2 * store.last_commit < 2 * 1000
    store.close()


def test_a_torn_wal_tail_loses_only_its_own_commit(tmp_path):
    with start(UNSYNCED_TAIL, tmp_path):
        pass
    wal = max((tmp_path / "tables").glob("*.log"))
    wal.write_bytes(wal.read_bytes()[:-5])
    store = Store(tmp_path)
    assert len(scan(store.latest(no_tick), TABLE)) == store.last_commit == 1
    store.close()


@pytest.mark.parametrize("reverse", [False, True])
def test_a_damaged_table_file_is_never_read_in_part(tmp_path, reverse):
    fill(tmp_path)
    Store(tmp_path).close()
    file = max((tmp_path / "tables").glob("*.sst"), key=lambda file: file.stat().st_size)
    spoil_middle(file)
    store = Store(tmp_path)
    with pytest.raises(SqlError, match=f"damaged.*{file.name}"):
        store._backend.values(b"", b"\xff", 10**6, reverse)
    store.close()
    Store(tmp_path).close()
