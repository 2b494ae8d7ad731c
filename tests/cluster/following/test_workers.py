"""What only a follower with workers could get wrong. The other tests here run with them too."""

import psutil
import pymysql
import pytest

from tests import servers
from tests.cluster.clients import Client
from tests.cluster.following.followers import (
    QUERIES,
    SCHEMA,
    assert_same,
    check_an_automatic_index,
    read_locally,
    url,
    writing,
)
from tests.servers import wait_until

TALLY = "SELECT n FROM tally WHERE id = 1"


@pytest.fixture(scope="module", params=["noria", "mariadb"])
def upstream(request):
    if request.param == "mariadb":
        yield request.getfixturevalue("mariadb_primary")
    else:
        with servers.noria() as server:
            yield server


@pytest.fixture(scope="module")
def follower(upstream):
    upstream.run("CREATE DATABASE split", "USE split", *SCHEMA)
    with servers.noria(url(upstream, "split"), "--workers=2") as server:
        read_locally(server, "split", TALLY)
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def pair(follower):
    clients = Client.on_each_worker(follower, "split")
    yield clients
    for client in clients:
        client.close()


def test_views_follow_the_upstream_also_on_a_reader_that_starts_again(upstream, follower):
    assert_same(follower, upstream, "split", QUERIES * 3)
    with writing(upstream, "split", 5) as let_some_through:
        let_some_through()
        psutil.Process(follower.process.pid).children()[0].kill()
        wait_until(lambda: "will start again" in follower.log.read_text())
        wait_until(lambda: follower.counter("Noria_workers") == 2)
        let_some_through()
    for _ in range(2):
        assert_same(follower, upstream, "split")
    check_an_automatic_index(follower, upstream, "split")


def test_what_one_worker_has_read_the_other_reads_too(pair):
    forwarded = pair[0].counter("Noria_forwarded_statements")
    for n in range(30):
        writes, reads = pair[n % 2], pair[1 - n % 2]
        writes(f"UPDATE tally SET n = {n}")
        assert writes.value(TALLY) == reads.value(TALLY) == n
    assert pair[0].counter("Noria_forwarded_statements") - forwarded < 45


def test_the_workers_are_one_server(upstream, follower):
    upstream.run("CREATE USER ann IDENTIFIED BY 'pw'", "GRANT SELECT ON split.parent TO ann")
    a, b = Client.on_each_worker(follower, "split", user="ann", password="pw")
    assert {a.id, b.id} <= {row[0] for row in a("SHOW PROCESSLIST")}
    b.cached("SELECT id + 7 FROM parent")
    assert ["parent" in row[1] for row in a("SHOW CACHES")] == [True]
    a(f"KILL {b.id}")
    with pytest.raises(pymysql.OperationalError):
        b("SELECT 1")
    a.close()


def test_a_transaction_stays_open_while_the_writer_runs_a_statement(upstream, pair):
    a, before = pair[0], pair[0].value(TALLY)
    a("BEGIN", TALLY)
    upstream.run("UPDATE split.tally SET n = n + 1")
    a("SHOW STATUS", "INSERT INTO keyless VALUES (99, 'x')", "SHOW PROCESSLIST")
    assert a.value(TALLY) == before
    a("ROLLBACK")
    assert (a.value(TALLY), a("SELECT * FROM keyless WHERE a = 99")) == (before + 1, [])


def test_the_past_can_be_read(pair):
    a = pair[0]
    a("UPDATE tally SET n = 1", TALLY)
    commit = a.counter("Noria_last_commit")
    a("UPDATE tally SET n = 2")
    a.cached(TALLY)
    assert (a(f"SET noria_as_of = {commit}", TALLY), a.cached(TALLY)) == ([(1,)], [(1,)])
    assert a("SET noria_as_of = NULL", TALLY) == [(2,)]
