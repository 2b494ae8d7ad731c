"""The kept iterator, the recent rows and the bulk paths must give what the plain paths give."""

from contextlib import closing

import pytest

from noria.engine.database import Database
from noria.errors import SqlError
from noria.errors.storage import DEFINITION_CHANGED, DISK_FULL
from noria.storage import reading
from noria.storage.access import Access, index_key
from noria.storage.rocks import RocksBackend
from noria.storage.secondary import SecondaryStore
from noria.storage.store import Store
from tests.inline import Inline
from tests.storage.model import INT, TEXT, index, inserts, make_table, no_tick, pairs, scan

PAIRS = pairs(indexes=[index(2, 1)])


@pytest.fixture
def backend(tmp_path):
    with closing(RocksBackend(tmp_path / "data")) as backend:
        yield backend


@pytest.fixture
def sql(tmp_path):
    with closing(Database(tmp_path / "data")) as database:
        yield Inline(database)


def keys(count):
    return [b"k%03d" % n for n in range(count)]


def write(backend, put=(), delete=()):
    batch = backend.batch()
    for key in put:
        batch[key] = key
    for key in delete:
        del batch[key]
    backend.write(batch)


def by_id(table):
    return Access(table, table.primary, 1, range(table.width))


def read(store, access, *key):
    return list(store.latest(no_tick).read(access, key))


@pytest.mark.parametrize("limit", [1, 9, 10, 11, 32, 33])
def test_a_short_read_stops_at_its_bound_or_its_limit(backend, limit):
    write(backend, keys(20))
    for start, stop in [(0, 10), (10, 99), (5, 5), (50, 99)]:
        found = keys(20)[start:stop][:limit]
        last = found[-1] if len(found) == limit else None
        assert backend.values(b"k%03d" % start, b"k%03d" % stop, limit) == (found, last)


def test_a_short_read_sees_each_write(backend):
    assert backend.values(b"k", b"l", 5) == ([], None)
    write(backend, [b"k1", b"k2"])
    assert backend.values(b"k", b"l", 5) == ([b"k1", b"k2"], None)
    write(backend, delete=[b"k1"])
    assert backend.values(b"k", b"l", 5) == ([b"k2"], None)


@pytest.mark.parametrize("kept", [0, 1, 3])
def test_a_short_read_finds_what_lies_beyond_many_deleted_keys(backend, kept):
    write(backend, keys(500))
    write(backend, delete=keys(499)[kept:])
    assert backend.values(b"k", b"l", 5) == ([*keys(kept), b"k499"], None)
    assert backend.values(b"k", b"k010", 5) == (keys(kept), None)


def test_an_idle_iterator_does_not_keep_the_directory_locked(backend, tmp_path):
    write(backend, [b"k"])
    backend.values(b"k", b"l", 5)
    backend.close()
    with pytest.raises(SqlError, match="closed"):
        backend.values(b"k", b"l", 5)
    RocksBackend(tmp_path / "data").close()


def test_a_recent_row_is_reused_until_its_table_changes(store):
    access = by_id(PAIRS)
    store.commit(inserts(PAIRS, [(1, 10)]), "ann")
    [row] = read(store, access, 1)
    store.commit(inserts(pairs(9), [(1, 0)]), "ann")
    assert read(store, access, 1)[0] is row
    store.commit({PAIRS: [((1, 10), (1, 11))]}, "ann")
    assert read(store, access, 1) == [(1, 11)]
    store.commit({PAIRS: [((1, 11), None)]}, "ann")
    assert read(store, access, 1) == []
    store.load(PAIRS, [(1, 12)])
    assert read(store, access, 1) == [(1, 12)]
    store.drop_rows(PAIRS)
    with pytest.raises(SqlError) as refusal:
        read(store, access, 1)
    assert refusal.value.code == DEFINITION_CHANGED.code


def test_the_past_and_the_present_do_not_share_a_changed_row(store):
    access = by_id(PAIRS)
    before = store.commit(inserts(PAIRS, [(1, 10)]), "ann")
    store.commit({PAIRS: [((1, 10), (1, 11)), (None, (2, 20))]}, "ann")
    past = store.snapshot(before, no_tick)
    for _ in range(2):
        assert [list(past.read(access, (id,))) for id in (1, 2)] == [[(1, 10)], []]
        assert [read(store, access, id) for id in (1, 2)] == [[(1, 11)], [(2, 20)]]


def test_a_failed_commit_leaves_recent_rows_right(store, monkeypatch):
    def refuse(*_):
        raise DISK_FULL("here", "no room")

    access = by_id(PAIRS)
    store.commit(inserts(PAIRS, [(1, 10)]), "ann")
    with monkeypatch.context() as patch, pytest.raises(SqlError):
        patch.setattr(store._backend, "write", refuse)
        store.commit({PAIRS: [((1, 10), (1, 11))]}, "ann")
    assert read(store, access, 1) == [(1, 10)]
    store.commit({PAIRS: [((1, 10), (1, 12))]}, "ann")
    assert read(store, access, 1) == [(1, 12)]


def test_recent_rows_are_few_and_small(store, monkeypatch):
    monkeypatch.setattr(reading, "RECENT_ROWS", 4)
    table = make_table(1, (INT, TEXT))
    access, large = by_id(table), "x" * reading.RECENT_ROW_BYTES
    store.commit(inserts(table, [(0, large), *((id, "x") for id in range(1, 10))]), "ann")
    assert read(store, access, 0) == [(0, large)]
    assert not store._tables.recent
    for id in range(1, 10):
        assert read(store, access, id) == [(id, "x")]
        assert 0 < len(store._tables.recent) <= 4


def test_copies_of_a_store_forget_what_its_commits_change(tmp_path):
    access = by_id(PAIRS)
    with closing(Store(tmp_path / "data")) as store, closing(Store(tmp_path / "copy")) as copy:
        store.commit(inserts(PAIRS, [(1, 0)]), "ann")
        with closing(SecondaryStore(store.path, tmp_path / "notes")) as secondary:
            for n in range(1, 4):
                secondary.advance(store.commit({PAIRS: [((1, n - 1), (1, n))]}, "ann"))
                for record in store.log.read(copy.last_commit):
                    copy.replay(record)
                for reader in (copy, secondary):
                    assert read(reader, access, 1) == [(1, n)]
                    assert scan(reader.latest(no_tick), PAIRS) == [(1, n)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("TRUNCATE t", []),
        ("ALTER TABLE t ADD extra INT DEFAULT 7", [(1, 10, 7)]),
        ("ALTER TABLE t DROP n, ADD n INT DEFAULT 7", [(1, 7)]),
        ("ALTER TABLE t MODIFY n VARCHAR(5)", [(1, "10")]),
        ("DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)", [(1,)]),
    ],
)
def test_recent_rows_do_not_outlive_a_definition(sql, change, expected):
    sql.script("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 10)")
    assert sql.cached("SELECT * FROM t WHERE id = 1") == [(1, 10)]
    sql.script(change)
    assert sql("SELECT * FROM t WHERE id = 1") == expected


@pytest.mark.parametrize("count", [63, 64, 200])
def test_a_large_commit_keeps_every_index(store, count):
    table = make_table(1, (INT, INT, INT), indexes=[index(2, 1), index(3, 2, 1)])
    rows = [(id, id % 7, -id) for id in range(count)]
    store.commit(inserts(table, rows), "ann")
    after = [None if id % 3 == 0 else (id, n + id % 2, other) for id, n, other in rows]
    store.commit({table: list(zip(rows, after, strict=True))}, "ann")
    expected = [row for row in after if row]
    assert store.row_count(table.id) == len(expected)
    for by in (table.primary, *table.indexes):
        assert sorted(scan(store.latest(no_tick), table, by)) == expected


def test_rows_at_one_key_are_decoded_once_only_if_they_must_be_the_same(store):
    table = make_table(1, (INT, INT, TEXT), indexes=[index(2, 1), index(3, 2)])
    rows = [(id, id % 2, "aA"[id % 2]) for id in range(100)]
    store.commit(inserts(table, rows), "ann")
    by_number, by_text = table.indexes
    assert read(store, Access(table, by_number, 1, [1]), 1) == [(1,)] * 50
    assert read(store, Access(table, by_number, 1, []), 2) == []
    assert read(store, Access(table, by_number, 1, [0]), 1) == [(id,) for id in range(1, 100, 2)]
    key = index_key(table, by_text)(rows[0])
    assert read(store, Access(table, by_text, 1, [2]), *key) == [("a",), ("A",)] * 50


@pytest.mark.parametrize(("order", "first"), [("ASC", "ann"), ("DESC", "Ann")])
def test_distinct_gives_the_spelling_of_the_first_row(sql, order, first):
    rows = ["'ann', NULL", "'Ann', NULL", "'ann', 1", "NULL, 1", "NULL, 1"]
    sql("CREATE TABLE t (name VARCHAR(9), n INT)")
    sql("INSERT INTO t VALUES (" + "), (".join(rows if order == "ASC" else rows[::-1]) + ")")
    query = "SELECT DISTINCT name, n FROM t ORDER BY name, n"
    assert sql(query) == sql.cached(query) == [(None, 1), (first, None), ("ann", 1)]


@pytest.mark.parametrize("count", [1, 2, 5000])
def test_values_that_are_read_by_column_keep_their_rows(sql, count):
    numbers = [("7", 7), ("007", 7), (str(2**64 - 1), 2**64 - 1), ("NULL", None)]
    texts = [("')'", ")"), ("'a''),('", "a'),("), (r"'\''", "'"), ("'a' 'b'", "ab"), ("12", "12")]
    rows = [(id, numbers[id % 4], texts[id % 5]) for id in range(count)]
    sql("CREATE TABLE t (id INT PRIMARY KEY, n BIGINT UNSIGNED, s VARCHAR(9))")
    sql("INSERT INTO t VALUES " + ",".join(f"({id},{n[0]}, {s[0]})" for id, n, s in rows))
    assert sql("SELECT * FROM t ORDER BY id") == [(id, n[1], s[1]) for id, n, s in rows]


@pytest.mark.parametrize("before", [1, 341, 20_000])
@pytest.mark.parametrize("ragged", ["(1)", "(1,2,3)", "(1),(1,2,3)", "(1,2,3,4,5)"])
def test_a_ragged_row_of_values_is_named(sql, before, ragged):
    sql("CREATE TABLE t (a INT, b INT)")
    with pytest.raises(SqlError, match=rf"at row {before + 1}\b"):
        sql("INSERT INTO t VALUES " + "(1,2)," * before + ragged)


def test_a_read_by_another_thread_during_a_write_leaves_no_stale_iterator(backend):
    database = backend._database

    class Interleaved:
        def __getattr__(self, name):
            return getattr(database, name)

        def write(self, batch):
            backend.values(b"a", b"b", 1)  # as the backup's thread might
            database.write(batch)

    backend._database = Interleaved()
    write(backend, [b"k"])
    assert backend.values(b"k", b"l", 5) == ([b"k"], None)
