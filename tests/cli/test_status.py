import pymysql
import pytest

from tests import servers


@pytest.mark.parametrize("flags", [[], ["--workers=2"]], ids=["alone", "workers"])
def test_each_statement_and_connection_is_counted_once(flags):
    with servers.noria(*flags) as server, server.connect() as monitor:

        def status():
            (cursor := monitor.cursor()).execute("SHOW GLOBAL STATUS")
            return {name: int(value) for name, value in cursor if value.isdigit()}

        server.run("CREATE DATABASE d", "CREATE TABLE d.t (a TEXT)")
        before = status()
        reads = ["SELECT a FROM d.t"] * 10
        server.run("INSERT INTO d.t VALUES (REPEAT('x', 1000))", *reads, "BEGIN", "ROLLBACK")
        with pytest.raises(pymysql.OperationalError):
            server.connect(password="wrong")
        servers.wait_until(lambda: status()["Aborted_connects"] == 1)
        grown = {name: value - before.get(name, 0) for name, value in status().items()}
        exact = {"Com_select": 10, "Com_insert": 1, "Com_rollback": 1, "Connections": 2}
        assert {name: grown[name] for name in exact} == exact
        assert grown["Aborted_clients"] == 0
        assert grown["Questions"] > 13
        assert grown["Bytes_sent"] > 10_000 > grown["Bytes_received"] > 200
