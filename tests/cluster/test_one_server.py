"""Several processes look like one server."""

from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.cluster.clients import Client
from tests.servers import wait_until

N = "SELECT n FROM t WHERE id = 1"


def statement_of(watcher, client):
    return watcher.value(f"SELECT info FROM information_schema.processlist WHERE id = {client.id}")


def test_caches_and_the_graph_cover_every_worker(pair):
    a, b = pair
    a("CREATE TABLE listed (id INT PRIMARY KEY)")
    for client, id in (a, 1), (b, 2), (b, 3):
        client.cached(f"SELECT id FROM listed WHERE id = {id}")
    [(name, _, keys, *_)] = [row for row in a("SHOW CACHES") if "listed" in row[1]]
    assert keys == 3
    graph = a("SHOW GRAPH")
    assert [row[4] for row in graph if "listed" in (row[7] or "")] == [3]
    assert [row[1] for row in graph].count("Scan listed") == 1
    a(f"DROP CACHE {name}")
    assert "listed" not in str(b("SHOW CACHES"))


def test_counters_are_summed_and_the_budget_is_shared_out(pair):
    a, b = pair
    a.cached(N), b.cached(N)
    before = a.counter("Noria_view_hits")
    a(N), b(N), b(N)
    assert a.counter("Noria_view_hits") == before + 3
    assert a.counter("Noria_memory_budget") == 64 << 20
    assert a.counter("Noria_workers") == 2


def test_flushing_caches_reaches_every_worker(pair):
    a, b = pair
    a.cached(N), b.cached(N)
    a("FLUSH CACHES")
    for client in pair:
        assert client(N, "EXPLAIN LAST STATEMENT")[0][0] == "view miss"


def test_global_variables_reach_every_worker(pair):
    a, b = pair
    a("SET GLOBAL group_concat_max_len = 77, SESSION div_precision_increment = 2")
    assert b.value("SELECT @@global.group_concat_max_len") == 77
    assert str(a.value("SELECT 1 / 3")) == "0.33"
    a("SET GLOBAL group_concat_max_len = DEFAULT")


def test_the_connection_limit_is_for_all_workers_together(workers, pair):
    a, _ = pair
    wait_until(lambda: a.counter("Threads_connected") == 2)
    a("SET GLOBAL max_connections = 2")
    with pytest.raises(pymysql.Error, match="1040"):
        workers.connect()
    a("SET GLOBAL max_connections = DEFAULT")


def test_the_process_list_has_every_workers_sessions(pair):
    a, b = pair
    b("BEGIN", "DELETE FROM t", "USE information_schema")
    databases = {row[0]: row[3] for row in a("SHOW PROCESSLIST")}
    assert (databases[a.id], databases[b.id]) == (a.database, "information_schema")
    assert b(f"USE {b.database}", "SELECT * FROM t") == []


@pytest.mark.parametrize("waiting", ["SELECT 1 FROM t WHERE SLEEP(50)", "DELETE FROM t"])
def test_a_statement_is_killed_wherever_it_runs(pair, waiting):
    a, b = pair
    a("LOCK TABLES t READ")
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(b.error, waiting)
        wait_until(lambda: statement_of(a, b) == waiting)
        a(f"KILL QUERY {b.id}")
        assert outcome.result() == 1317
    assert b(N) == [(10,)]


def test_named_locks_are_shared_and_go_with_a_killed_connection(pair):
    a, b = pair
    assert a.value("SELECT GET_LOCK('job', 0)") == 1
    assert b("SELECT GET_LOCK('job', 0), IS_USED_LOCK('job')") == [(0, a.id)]
    b(f"KILL {a.id}")
    assert a.error(N) in (2006, 2013)
    assert b("DO GET_LOCK('job', 30)", "SELECT RELEASE_LOCK('job')") == [(1,)]


def test_the_writer_builds_the_index_that_a_worker_wants(pair):
    a, b = pair
    a("INSERT INTO t (n) VALUES " + ",".join(f"({n})" for n in range(100, 3000)))
    query = "SELECT id FROM t WHERE n = {}"
    assert b.cached(query.format(100)) == [(3,)]
    wait_until(lambda: "automatic" in str(b("EXPLAIN " + query.format(100))))
    assert b(query.format(2999)) == [(2902,)]


def test_a_pin_counts_its_uses_on_all_workers(workers, pair):
    a, b = pair
    a("CREATE CACHE brief USES 6 FROM SELECT n FROM t WHERE id = ?")
    a.cached(N)
    assert "brief" in str(b("SHOW CACHES"))
    b.cached(N)
    wait_until(lambda: "brief" not in str(a("SHOW CACHES")))


def test_connections_are_spread_evenly(workers):
    clients = [Client(workers) for _ in range(20)]
    assert len({client.id for client in clients}) == 20
    assert 8 <= sum(client.id % 2 for client in clients) <= 12
    for client in clients:
        client.close()


def test_a_global_variable_that_a_procedure_sets_reaches_every_reader(pair):
    a, b = pair
    a("CREATE PROCEDURE widen(n INT) SET GLOBAL group_concat_max_len = n", "CALL widen(4321)")
    assert [each("SELECT @@global.group_concat_max_len")[0][0] for each in pair] == [4321, 4321]
    b("CALL widen(1024)", "DROP PROCEDURE widen")
