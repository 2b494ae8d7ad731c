from datetime import date, datetime, timedelta
from decimal import Decimal

import msgspec
import pytest

from noria.engine.caches import saved, warming
from noria.values.coercion.casts import HexBytes
from tests import servers

COUNT = "SELECT COUNT(*) FROM votes WHERE story = ?"
READS = [
    (COUNT, 1),
    (COUNT, 2),
    ("SELECT id FROM stories WHERE posted = ?", date(2024, 1, 2)),
    ("SELECT ROUND(score, 1), 'x' FROM stories WHERE title IN ('one', 'é') ORDER BY 1 LIMIT 5",),
    ("SELECT id FROM stories WHERE score > 1.50",),
    ("SELECT id FROM stories WHERE score > 0.50",),
]


def test_after_a_restart_the_first_reads_are_hits(opened, tmp_path):
    with opened() as sql:
        expected = [sql.cached(*read) for read in READS]
    assert (tmp_path / saved.FILE_NAME).stat().st_mode & 0o077 == 0
    for _ in range(2):
        with opened() as sql:
            sql.warm_up()
            assert [sql.status(name) for name in ("view_hits", "view_misses", "upqueries")] == [
                0
            ] * 3
            for read, rows in zip(READS, expected, strict=True):
                assert (sql(*read), sql.session.frame.served) == (rows, "hit")


def test_the_hottest_keys_are_kept_and_warmed_within_the_budget(opened, monkeypatch):
    monkeypatch.setattr(warming, "MOST_KEYS", 500)
    with opened() as sql:
        for story in [*range(1000), 700, 700, 900]:
            sql(COUNT, story)
    with opened(memory=100_000) as sql:
        sql.warm_up()
        assert 2 <= sql.caches()[0]["keys"] < 500
        assert sql.status("evictions") == 0
        for story in 700, 900:
            assert (sql(COUNT, story), sql.session.frame.served) == ([(0,)], "hit")


def test_closing_before_warming_ends_forgets_nothing(opened):
    with opened() as sql:
        sql.cached(COUNT, 1)
    with opened() as sql:
        sql.cached("SELECT id FROM stories")
    with opened() as sql:
        sql.warm_up()
        assert COUNT in [cache["query"] for cache in sql.caches()]


@pytest.mark.parametrize("damage", [lambda b: b[:-3], lambda b: b"", lambda b: b[:-1] + b"\x01"])
def test_a_damaged_file_is_ignored(opened, tmp_path, damage):
    with opened() as sql:
        sql.cached(COUNT, 1)
    path = tmp_path / saved.FILE_NAME
    path.write_bytes(damage(path.read_bytes()))
    with opened() as sql:
        sql.warm_up()
        assert sql.caches() == []


def test_a_file_from_later_than_the_tables_is_ignored(tmp_path):
    saved.write(tmp_path, saved.Saved(8, [], [], []))
    assert saved.read(tmp_path, 8) is not None and saved.read(tmp_path, 7) is None


def test_what_no_longer_resolves_is_passed_over_and_the_rest_is_current(opened):
    with opened() as sql:
        sql.cached("SELECT id FROM stories")
        sql.cached(COUNT, 1)
    with opened() as sql:
        sql.script("DROP TABLE stories; INSERT INTO votes (story) VALUES (1)")
        sql.warm_up()
        assert [cache["query"] for cache in sql.caches()] == [COUNT]
        assert (sql(COUNT, 1), sql.session.frame.served) == ([(3,)], "hit")


def test_parameters_come_back_with_their_types():
    values = None, True, -(10**30), 1.5, Decimal("1.50"), "é\udc80", b"\xff", HexBytes(b"a")
    key = (*values, date.min, datetime.max, timedelta(-1, 2, 3), (1, "a"))
    back = saved.decode(msgspec.msgpack.decode(msgspec.msgpack.encode(saved.encode(key))))
    assert repr(back) == repr(key) and [*map(type, back)] == [*map(type, key)]


def test_a_killed_server_comes_back_warm(tmp_path):
    read = "SELECT a FROM d.t WHERE a = 1"
    with servers.noria(directory=tmp_path) as server:
        server.run("CREATE DATABASE d", "CREATE TABLE d.t (a INT PRIMARY KEY)", read, read, read)
        servers.wait_until((tmp_path / saved.FILE_NAME).exists)
    with servers.noria(directory=tmp_path) as server:
        servers.wait_until(lambda: server.run("SHOW CACHES"))
        assert server.run(read, "EXPLAIN LAST STATEMENT")[0][0] == "view hit"
