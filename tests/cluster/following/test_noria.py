import shutil
from contextlib import closing

import pymysql
import pytest

from noria.errors import SqlError
from noria.storage.store import Store
from tests import servers
from tests.cluster.clients import Client
from tests.cluster.following.followers import (
    QUERIES,
    SCHEMA,
    assert_same,
    check_an_automatic_index,
    read_locally,
    status,
    url,
    writing,
)
from tests.servers import wait_until


def on_port(port, directory):
    """The last --port wins, so the address stays the same across restarts."""
    return servers.noria(f"--port={port}", directory=directory)


def test_a_follower_ends_with_the_same_rows_after_both_sides_restart(tmp_path, workers):
    upstream = servers.Server(servers.free_port())
    flags = (url(upstream, "?ssl-mode=required", "copier:pw"), workers)
    with on_port(upstream.port, tmp_path / "upstream"):
        upstream.run("CREATE DATABASE app", "USE app", *SCHEMA)
        upstream.run(
            "CREATE USER copier IDENTIFIED BY 'pw'", "GRANT REPLICATION SLAVE ON *.* TO copier"
        )
        with writing(upstream, "app", 3) as let_some_through:
            let_some_through()
            with servers.noria(*flags, directory=tmp_path / "follower"):
                let_some_through()
            let_some_through()
    with servers.noria(*flags, directory=tmp_path / "follower") as follower:
        assert status(follower, "follower_current") == "0"
        with pytest.raises(pymysql.MySQLError, match="No connection to the upstream"):
            follower.run("SELECT * FROM app.tally")
        with pytest.raises(pymysql.MySQLError, match="too far behind"):
            follower.run("SUBSCRIBE SELECT * FROM app.tally")
        with on_port(upstream.port, tmp_path / "upstream"):
            assert_same(follower, upstream, "app", QUERIES * 3)  # so that views serve them
            with writing(follower, "app", 4) as let_some_through:
                let_some_through()
            follower.run(
                "ALTER TABLE keyless ADD c INT DEFAULT 5, ADD INDEX (a)",
                "ALTER TABLE tally MODIFY n DECIMAL(9, 2)",
                "UPDATE tally SET n = n + 0.5",
                database="app",
            )
            assert_same(follower, upstream, "app")
            assert_same(follower, upstream, "app", ["SELECT COUNT(*) FROM keyless WHERE a = 1"])
            check_an_automatic_index(follower, upstream, "app")
            with pytest.raises(pymysql.OperationalError, match="Access denied"):
                follower.connect(user="copier", password="wrong")
            with follower.connect(user="copier", password="pw") as connection:
                for statement in ("SELECT * FROM app.tally", "DELETE FROM app.tally"):
                    with pytest.raises(pymysql.OperationalError, match="denied"):
                        connection.query(statement)
        assert "Copying" not in follower.log.read_text()


def test_a_transaction_keeps_its_snapshot_when_it_moves(workers):
    with servers.noria() as upstream:
        upstream.run("CREATE DATABASE app", "USE app", *SCHEMA[1:4])
        with (
            servers.noria(url(upstream), workers) as follower,
            follower.connect("app", autocommit=False) as connection,
            connection.cursor() as cursor,
        ):
            assert_same(follower, upstream, "app", ["SELECT * FROM tally"])
            cursor.execute("SELECT n FROM tally")
            upstream.run("UPDATE app.tally SET n = 1")
            cursor.execute("INSERT INTO keyless VALUES (1, 'a')")
            cursor.execute("SELECT n, a FROM tally, keyless")
            assert cursor.fetchall() == ((0, 1),)
            with pytest.raises(pymysql.OperationalError, match="noria_snapshot"):
                cursor.execute("SET noria_snapshot = 999999")


@pytest.mark.parametrize(("fault", "readers"), [("diverged", 1), ("trimmed", 0)])
def test_a_history_that_does_not_continue_leads_to_a_new_checkpoint(tmp_path, fault, readers):
    upstream, directory = servers.Server(servers.free_port()), tmp_path / "upstream"
    with on_port(upstream.port, directory):
        upstream.run("CREATE DATABASE app", "CREATE TABLE app.t (id INT PRIMARY KEY)")
    shutil.copytree(directory, tmp_path / "earlier")
    with on_port(upstream.port, directory):
        upstream.run("INSERT INTO app.t VALUES (1)")
        with servers.noria(url(upstream), directory=tmp_path / "follower") as follower:
            assert_same(follower, upstream, "app", ["SELECT * FROM t"])
    if fault == "diverged":
        directory = tmp_path / "earlier"
    else:
        with closing(Store(directory)) as store:
            store.commit({}, "")
            store.log.trim(max_bytes=0)
    with on_port(upstream.port, directory):
        upstream.run("INSERT INTO app.t VALUES (2)", "INSERT INTO app.t VALUES (3)")
        flags = url(upstream), f"--workers={readers}"
        with servers.noria(*flags, directory=tmp_path / "follower") as follower:
            wait_until(lambda: "Copying a checkpoint" in follower.log.read_text())
            assert_same(follower, upstream, "app", ["SELECT * FROM t"])


def test_the_log_needs_the_replication_privilege(sql, memory_database):

    sql("CREATE USER reader")
    session = memory_database.connect(None, "reader@%")
    for statement in ("CHECKPOINT", "POSITION", "AFTER 0, 0, 0", "INDEX 1 (0)"):
        with pytest.raises(SqlError, match="REPLICATION SLAVE"):
            session.execute(b"REPLICATE " + statement.encode())


def test_a_follower_relays_temporary_tables_and_locks_and_tells_its_lag(workers):
    with servers.noria() as upstream:
        upstream.run("CREATE DATABASE app", "CREATE TABLE app.t SELECT 1 AS a")
        with servers.noria(url(upstream), workers) as follower:
            read_locally(follower, "app", "SELECT * FROM t")
            client = Client(follower, "app")
            [row] = client("SHOW REPLICA STATUS")
            assert (row[3], row[10]) == (upstream.port, "Yes")
            client("FLUSH TABLES WITH READ LOCK", "BEGIN", "COMMIT", "UNLOCK TABLES")
            upstream.run("SET lock_wait_timeout = 1", "DELETE FROM app.t")
            client("CREATE TEMPORARY TABLE t SELECT 2 AS b")
            assert (client("SELECT * FROM t"), client("DESCRIBE t")[0][0]) == ([(2,)], "b")
            client.close()


def test_a_follower_copies_what_triggers_write_and_sends_calls_upstream(tmp_path):
    with servers.noria(directory=tmp_path / "upstream") as upstream:
        upstream.run(
            "CREATE DATABASE app",
            "USE app",
            "CREATE TABLE t (n INT PRIMARY KEY)",
            "CREATE TRIGGER doubling BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 2 * NEW.n",
            "CREATE FUNCTION f(n INT) RETURNS INT BEGIN INSERT INTO t VALUES (n); RETURN n; END",
            "CREATE PROCEDURE p(OUT n INT) SET n = f(2)",
        )
        with servers.noria(url(upstream), directory=tmp_path / "follower") as follower:
            statements = "SELECT f(1)", "CALL p(@n)", "SELECT n, @n FROM t"
            assert follower.run(*statements, database="app") == ((2, 2), (4, 2))
            assert read_locally(follower, "app", "SELECT n FROM t") == [((2,), (4,))]
            statements = "DELETE FROM t", "PREPARE s FROM 'CALL p(?)'", "EXECUTE s USING @m"
            assert follower.run(*statements, "SELECT @m", database="app") == ((2,),)
