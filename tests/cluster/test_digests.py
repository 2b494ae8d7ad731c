import pytest

from tests import servers

TABLE = "performance_schema.events_statements_summary_by_digest"


@pytest.fixture(params=["one process", "workers"])
def server(request):
    if request.param == "workers":
        yield request.getfixturevalue("workers")
    else:
        with servers.noria() as server:
            yield server


def test_each_statement_counts_once_however_and_wherever_it_is_served(server):
    server.run("CREATE DATABASE counted", "CREATE TABLE counted.t (a INT PRIMARY KEY)")
    server.run(f"TRUNCATE {TABLE}")
    before = server.counter("Com_select")
    with server.connect("counted") as one, server.connect("counted") as other:
        for a in range(10):
            one.query(f"INSERT INTO t VALUES ({a})")
            other.query("COMMIT")
            for connection in [one, other] * 3:
                connection.query(f"SELECT a FROM t WHERE a = {a}")
        with pytest.raises(Exception, match="Duplicate"):
            other.query("INSERT INTO t VALUES (1)")
    assert server.counter("Com_select") - before == 60
    rows = server.run(
        "SELECT LEFT(DIGEST_TEXT, 6), COUNT_STAR, SUM_ROWS_SENT, SUM_ROWS_AFFECTED, SUM_ERRORS"
        f" FROM {TABLE} WHERE SCHEMA_NAME = 'counted' AND DIGEST_TEXT LIKE '%`t`%' ORDER BY 1"
    )
    assert rows == (("INSERT", 11, 0, 10, 1), ("SELECT", 60, 60, 0, 0))
    commits = f"SELECT COUNT_STAR FROM {TABLE} WHERE DIGEST_TEXT = 'COMMIT'"
    assert server.run(commits) == ((10,),)
    server.run("DROP DATABASE counted")


def test_a_wait_for_a_lock_is_timed_and_its_failure_counted(workers):
    workers.run("CREATE DATABASE waited", "CREATE TABLE waited.t (a INT PRIMARY KEY) SELECT 1 AS a")
    with workers.connect("waited", autocommit=False) as holder:
        holder.query("SELECT a FROM t FOR UPDATE")
        with pytest.raises(Exception, match="Lock wait timeout"):
            workers.run("SET innodb_lock_wait_timeout = 1", "DELETE FROM t", database="waited")
    [(errors, waited, total)] = workers.run(
        f"SELECT SUM_ERRORS, SUM_LOCK_TIME, SUM_TIMER_WAIT FROM {TABLE}"
        " WHERE SCHEMA_NAME = 'waited' AND DIGEST_TEXT LIKE 'DELETE%'"
    )
    assert errors == 1 and 0.9e12 < waited <= total
    workers.run("DROP DATABASE waited")
