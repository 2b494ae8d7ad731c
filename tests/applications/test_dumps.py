"""Dumps that MySQL's and MariaDB's own programs write and load, into Noria and out of it."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import servers

DATABASES = "shop", "odd name"
SCHEMA = Path(__file__).with_name("dumped.sql").read_bytes()
STORED_PROGRAMS = b"""CREATE DATABASE shop; USE shop; CREATE TABLE t (n INT, s TEXT);
DELIMITER //
CREATE FUNCTION f(s TEXT) RETURNS VARCHAR(9) DETERMINISTIC COMMENT 'it''s' RETURN CONCAT(s, ';')//
CREATE TRIGGER b BEFORE INSERT ON t FOR EACH ROW BEGIN /* a note */ SET NEW.s = f(NEW.s); END//
CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW SET NEW.s = CONCAT(NEW.s, NEW.n)//
SET sql_mode = 'ANSI_QUOTES'//
CREATE PROCEDURE p(IN "n" INT) SQL SECURITY INVOKER BEGIN -- another
  INSERT INTO "t" VALUES (n, 'x');
END//
CALL p(1)//"""


class Programs:
    def __init__(self, maker):
        if maker == "MySQL":
            self._client, self._dumper = map(servers.mysql_program, ("mysql", "mysqldump"))
        else:
            self._client, self._dumper = map(servers.program, ("mariadb", "mariadb-dump"))

    def load(self, server, script):
        self._run(self._client, server, "--comments", script=script)

    def dump(self, server, *flags):
        return self._run(self._dumper, server, *flags)

    def _run(self, program, server, *flags, script=None):
        login = "--no-defaults", f"--host={servers.HOST}", f"--port={server.port}", "--user=root"
        command = [program, *login, "--default-character-set=utf8mb4", *flags]
        done = subprocess.run(command, input=script, capture_output=True)
        assert done.returncode == 0 and b"rror" not in done.stderr, done.stderr[-800:]
        return done.stdout


def contents(server):
    """The rows of each table and view, with those of invisible columns."""
    columns = {}
    for database, table, column in server.run(
        f"""SELECT table_schema, table_name, column_name FROM information_schema.columns
        WHERE table_schema IN {DATABASES} ORDER BY ordinal_position"""
    ):
        if column != "made":  # it is the time of loading
            columns.setdefault(f"`{database}`.`{table}`", []).append(column.replace("`", "``"))
    return {
        table: sorted(server.run(f"SELECT `{'`, `'.join(names)}` FROM {table}"), key=repr)
        for table, names in columns.items()
    }


def for_local_root(dump):
    """The other servers have no root@%, who is the definer of the views."""
    return dump.replace(b"`root`@`%`", b"`root`@`localhost`")


@contextmanager
def emptied(server):
    try:
        yield server
    finally:
        drops = [f"DROP DATABASE IF EXISTS `{name}`" for name in DATABASES]
        server.run("SET foreign_key_checks = 0", *drops)


@pytest.fixture(scope="module")
def running():
    with servers.noria() as server:
        yield server


@pytest.fixture
def noria(running):
    with emptied(running):
        yield running


@pytest.mark.parametrize(
    ("maker", "flag"), [("MySQL", "--single-transaction"), ("MariaDB", "--lock-tables")]
)
def test_a_dump_of_all_databases_loads_back(noria, maker, flag):
    programs = Programs(maker)
    with emptied(noria):
        programs.load(noria, SCHEMA)
        before = contents(noria)
        dump = programs.dump(noria, "--all-databases", "--routines", "--events", flag)
    programs.load(noria, dump)
    assert contents(noria) == before
    assert len(before) > 10
    assert b"`user`" not in dump  # loading that would replace another server's accounts


@pytest.mark.parametrize("maker", ["MySQL", "MariaDB"])
def test_triggers_and_routines_load_back_as_they_were(noria, maker):
    programs, flags = Programs(maker), ("--routines", "--skip-dump-date", "--databases", "shop")
    with emptied(noria):
        programs.load(noria, STORED_PROGRAMS)
        dump = programs.dump(noria, *flags)
    programs.load(noria, dump)
    assert programs.dump(noria, *flags) == dump
    assert noria.run("CALL shop.p(2)", "SELECT s FROM shop.t ORDER BY n") == (("x;1",), ("x;2",))


def test_dumps_pass_between_noria_and_mysql(noria, mysql_server):
    programs = Programs("MySQL")
    with emptied(mysql_server):
        programs.load(mysql_server, SCHEMA)
        original = contents(mysql_server)
        programs.load(noria, programs.dump(mysql_server, "--databases", *DATABASES))
    assert contents(noria) == original
    with emptied(mysql_server):
        programs.load(mysql_server, for_local_root(programs.dump(noria, "--databases", *DATABASES)))
        assert contents(mysql_server) == original


def test_dumps_pass_between_noria_and_mariadb(noria):
    programs = Programs("MariaDB")
    with servers.mariadb() as mariadb:
        with emptied(mariadb):
            programs.load(mariadb, SCHEMA)
            original = contents(mariadb)
            programs.load(noria, programs.dump(mariadb, "--databases", *DATABASES))
        assert contents(noria) == original
        dump = for_local_root(programs.dump(noria, "--databases", *DATABASES))
        # The dump names a collation for each view, and MariaDB 10 lacks MySQL's default one.
        programs.load(mariadb, dump.replace(b"utf8mb4_0900_ai_ci", b"utf8mb4_general_ci"))
        assert contents(mariadb) == original
