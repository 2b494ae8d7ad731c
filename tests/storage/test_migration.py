"""Opens a data directory and a backup that release 0.1.0 wrote, by way of format_1/make.py."""

import json
import shutil
import tarfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import pytest

from noria.backup.archive import Archive
from noria.backup.restoring import restore
from noria.backup.shipping import Policy, Shipper
from noria.backup.urls import locate
from noria.engine.database import Database
from noria.errors import SqlError
from noria.storage import keyspace
from noria.storage.rocks import RocksBackend
from noria.storage.store import Store
from tests.inline import Inline


@pytest.fixture
def written(tmp_path):
    with tarfile.open(Path(__file__).parent / "format_1/written.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def commits(written):
    return json.loads((written / "commits.json").read_text())


@contextmanager
def opened(path):
    with closing(Database(path)) as database:
        sql = Inline(database)
        sql("USE shop")
        yield sql


def restored(written, until=None):
    restore(locate(str(written / "backup")), written / "restored", until)
    return written / "restored"


@pytest.fixture(params=["directory", "backup"])
def shop(request, written):
    with opened(written / "data" if request.param == "directory" else restored(written)) as sql:
        yield sql


def values(sql, query):
    return [value for (value,) in sql(query)]


def stored(path):
    with closing(Store(path)) as store:
        items = dict(store._backend.items(b"", b"\xff", 100_000))
        # One layout can be spelled with or without the fields that format 2 added.
        return items | {keyspace.layout(id): table.layout for id, table in store._tables.items()}


def test_every_row_is_found_by_each_of_its_keys(shop):
    assert values(shop, "SELECT name FROM members ORDER BY name") == ["Ann", "æg", "Đuro", "søl"]
    assert values(shop, "SELECT age FROM members WHERE name IN ('SØL', 'sol')") == [40]
    assert values(shop, "SELECT name FROM members WHERE mail = 'ŁAD@x'") == ["søl"]
    assert values(shop, "SELECT name FROM members WHERE age = 50") == ["æg"]
    assert values(shop, "SELECT COUNT(*) FROM members WHERE city = 'arhus'") == [3]
    assert values(shop, "SELECT id FROM posts WHERE title = 'CAFE'") == [1, 2]
    for condition in "votes = 5", "code = 'A'", "west = 'åse'", "facts -> '$.a' = 1":
        assert values(shop, f"SELECT id FROM posts WHERE {condition}") == [1]
    assert shop("SELECT COUNT(word), MAX(n) FROM many WHERE word LIKE 'W%'") == [(590, 590)]
    assert values(shop, "SELECT * FROM adults ORDER BY name") == ["æg", "søl"]
    assert "`shop`.`members`" in values(shop, "SHOW GRANTS FOR reader")[1]
    shop("INSERT INTO members (name, mail) VALUES ('sol', 'lad@x')")
    with pytest.raises(SqlError, match="Duplicate"):
        shop("INSERT INTO posts (tag) VALUES ('ЯБЛ')")


def test_json_documents_read_as_they_were_written(shop):
    text = r'[1.50, 2.5, 1e30, 18446744073709551615, "2024-02-29", "\tDATE\t", {"é": null}]'
    assert shop("SELECT CAST(body AS CHAR), body ->> '$[5]' FROM documents") == [(text, "\tDATE\t")]
    kinds = [values(shop, f"SELECT JSON_TYPE(body -> '$[{at}]') FROM documents") for at in range(5)]
    assert kinds == [["DECIMAL"], ["DOUBLE"], ["DOUBLE"], ["UNSIGNED INTEGER"], ["STRING"]]


def test_rows_that_would_now_be_duplicates_are_kept_apart(shop):
    assert values(shop, "SELECT name FROM drinks ORDER BY name") == ["tea", "tea\xa0"]
    assert values(shop, "SELECT id FROM logins WHERE name = 'BO'") == [1]
    assert shop("SELECT id, name FROM orders JOIN drinks ON drink = name ORDER BY id") == [
        (1, "tea"),
        (2, "tea\xa0"),
    ]
    retyped = """SELECT table_name FROM information_schema.columns WHERE table_schema = 'shop'
        AND collation_name = 'utf8mb4_0900_ai_ci' AND table_name <> 'posts' ORDER BY 1"""
    assert values(shop, retyped) == ["drinks", "logins", "orders"]


def test_the_past_can_still_be_read(shop, commits):
    shop(f"SET noria_as_of = {commits['checkpoint']}")
    assert values(shop, "SELECT name FROM members ORDER BY name") == ["Ann", "æg", "sol"]
    assert values(shop, "SELECT name FROM members WHERE age = 40") == ["sol"]
    assert values(shop, "SELECT name FROM drinks") == ["tea"]
    with pytest.raises(SqlError) as refusal:
        shop("SELECT * FROM tidied")  # it had two rows that are now equal
    assert refusal.value.code == 1412
    shop(f"SET noria_as_of = {commits['tidied']}")
    assert values(shop, "SELECT name FROM tidied") == ["x"]
    shop("SET noria_as_of = NULL")
    assert shop(
        f"""SELECT operation, old_row ->> '$.name', new_row ->> '$.name'
        FROM information_schema.noria_changes WHERE commit = {commits["respelled"]}"""
    ) == [("UPDATE", "sol", "søl")]


def test_a_backup_restores_to_an_earlier_commit(written, commits):
    with opened(restored(written, commits["collided"])) as sql:
        assert values(sql, "SELECT name FROM tidied ORDER BY name") == ["x", "x\xa0"]
        assert values(sql, "SELECT COUNT(*) FROM orders") == [1]


def test_a_backup_goes_on_across_the_migration(written):
    with opened(written / "data") as sql:
        sql("INSERT INTO members (name) VALUES ('sol')")
        sql("INSERT INTO drinks VALUES ('tea  ')")  # a duplicate, but for the migration's retyping
        archive = Archive(locate(str(written / "backup")))
        Shipper(sql.database.store, archive, Policy()).ship_log()
    assert stored(restored(written)) == stored(written / "data")


def test_a_migration_that_is_cut_short_at_any_write_ends_the_same(written, monkeypatch):
    whole = stored(shutil.copytree(written / "data", written / "whole"))
    write = RocksBackend.write
    for allowed in count(0, 3):
        writes = count()

        def write_some(backend, *arguments, writes=writes, allowed=allowed, **options):
            if next(writes) == allowed:
                raise KeyboardInterrupt
            write(backend, *arguments, **options)

        copy = shutil.copytree(written / "data", written / str(allowed))
        with monkeypatch.context() as patch:
            patch.setattr(RocksBackend, "write", write_some)
            try:
                Store(copy).close()
                break
            except KeyboardInterrupt:
                assert (copy / "FORMAT").read_text() == "noria 2\n"
        assert stored(copy) == whole
        shutil.rmtree(copy)
    assert allowed > 20
