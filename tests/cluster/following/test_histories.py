"""Followers of MariaDB and MySQL while either side restarts, fails over, or loses its history."""

from tests import servers
from tests.cluster.following.followers import (
    BINLOG,
    QUERIES,
    SCHEMA,
    assert_same,
    on_mariadb,
    read_locally,
    typed_row,
    url,
    writing,
)
from tests.servers import wait_until

# Every listed value is in one of these.
ROWS = [typed_row(f"{{}}{n}", lambda v, n=n: v[n % len(v)]) for n in range(4)]


def test_a_follower_that_is_killed_ends_with_the_same_rows(primary, database, tmp_path):
    primary.run(*SCHEMA, *(row.replace("{}", "10", 1) for row in ROWS), database=database)
    with writing(primary, database, 1) as let_some_through:
        with servers.noria(url(primary, database), directory=tmp_path) as follower:
            read_locally(follower, database, *QUERIES)
            primary.run(*(row.replace("{}", "20", 1) for row in ROWS), database=database)
            let_some_through()
            assert "differs" not in follower.log.read_text()
            assert "binlog" not in follower.log.read_text()
        let_some_through()
    with servers.noria(url(primary, database), directory=tmp_path) as follower:
        assert_same(follower, primary, database, QUERIES * 3)  # so that views serve them
        assert "Copying" not in follower.log.read_text()
        follower.process.terminate()
        assert follower.process.wait() == 0
        assert "Traceback" not in follower.log.read_text()


def test_a_follower_fails_over_with_no_new_copy():
    with (
        servers.mariadb(*BINLOG, "--server-id=1") as first,
        servers.mariadb(*BINLOG, "--server-id=2", "--read-only") as second,
    ):
        second.run(
            "RESET MASTER",
            f"SET GLOBAL gtid_slave_pos = '{first.run('SELECT @@gtid_binlog_pos')[0][0]}'",
            f"CHANGE MASTER TO master_host = '{servers.HOST}', master_port = {first.port}, "
            "master_user = 'root', master_use_gtid = slave_pos",
            "START SLAVE",
        )
        first.run("CREATE DATABASE app", "USE app", *SCHEMA)
        with servers.noria(url(second, "app"), url(first, "app")) as follower:
            assert_same(follower, first, "app")
            with writing(first, "app", 1) as let_some_through:
                let_some_through()
            assert_same(follower, first, "app")
            position = first.run("SELECT @@gtid_binlog_pos")[0][0]
            second.run(f"SELECT MASTER_GTID_WAIT('{position}')")
            first.kill()
            second.run("STOP SLAVE", "SET GLOBAL read_only = 0")
            with writing(second, "app", 2) as let_some_through:
                let_some_through()
                wait_until(
                    lambda: f"Following {servers.HOST}:{second.port}" in follower.log.read_text()
                )
                let_some_through()
            follower.run("INSERT INTO app.parent VALUES (1000)")
            assert_same(follower, second, "app")
            assert follower.log.read_text().count("Copying") == 1


@on_mariadb
def test_an_idle_follower_restarts_with_no_new_copy(primary, database, tmp_path):
    primary.run("CREATE TABLE t AS SELECT 1 AS a", database=database)
    for copies in (1, 0):
        with servers.noria(url(primary, database), directory=tmp_path) as follower:
            assert_same(follower, primary, database, ["SELECT * FROM t"])
            assert follower.log.read_text().count("Copying") == copies


@on_mariadb
def test_a_purged_log_leads_to_a_fresh_snapshot(primary, database, tmp_path):
    primary.run("CREATE TABLE t (id INT PRIMARY KEY)", database=database)
    with servers.noria(url(primary, database), directory=tmp_path) as follower:
        assert_same(follower, primary, database, ["SELECT * FROM t"])
    primary.run("INSERT INTO t VALUES (1)", "FLUSH BINARY LOGS", database=database)

    def purge():
        # This also makes the server notice that the old follower's stream is gone.
        primary.run("FLUSH BINARY LOGS", f"PURGE BINARY LOGS TO '{newest}'")
        return primary.run("SHOW BINARY LOGS")[0][0] == newest

    newest = primary.run("SHOW BINARY LOGS")[-1][0]
    wait_until(purge)
    with servers.noria(url(primary, database), directory=tmp_path) as follower:
        assert_same(follower, primary, database, ["SELECT * FROM t"])
        assert "fresh snapshot" in follower.log.read_text()


@on_mariadb
def test_old_gtids_on_new_transactions_are_noticed(primary, database, tmp_path):
    """So it is too when a primary is restored, or replaced by one with the same id."""
    primary.run("CREATE TABLE t (id INT PRIMARY KEY)", database=database)
    reset, query = "RESET MASTER", ["SELECT * FROM t ORDER BY id"]
    for ids in ((1, 2), (3, 4), (5, 6, 7)):
        primary.run(reset, *(f"INSERT INTO t VALUES ({id})" for id in ids), database=database)
        with servers.noria(url(primary, database), directory=tmp_path) as follower:
            assert_same(follower, primary, database, query)
            if len(ids) == 3:
                primary.run(reset, "INSERT INTO t VALUES (8)", database=database)
                assert_same(follower, primary, database, query)


def test_a_dump_that_is_loaded_with_its_gtids_is_noticed(only, primary, database):
    only("mysql")
    primary.run("CREATE TABLE t (id INT PRIMARY KEY)", database=database)
    with servers.noria(url(primary, database)) as follower:
        assert_same(follower, primary, database, ["SELECT * FROM t"])
        primary.run(
            "SET sql_log_bin = 0",
            "INSERT INTO t VALUES (1)",
            "SET GLOBAL gtid_purged = '+4e11fa47-71ca-11e1-9e33-c80aa9429562:1-9'",
            database=database,
        )
        assert_same(follower, primary, database, ["SELECT * FROM t"])
