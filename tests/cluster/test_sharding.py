import os
import signal

import psutil
import pytest

from tests import servers
from tests.cluster import costly
from tests.cluster.clients import Client

FETCHES, FAILURES, MISSES = "Noria_peer_fetches", "Noria_peer_failed_fetches", "Noria_view_misses"
SOME = range(40)
AUTOCOMMIT = "SET autocommit = 1"


@pytest.fixture(scope="module")
def workers():
    # The keys take over half of this, so there is no room for spare copies.
    with servers.noria("--workers=2", "--memory=3M") as server:
        server.run("CREATE DATABASE shop", "USE shop", *costly.schema())
        server.run("SET GLOBAL autocommit = 0")  # which must not give an owner an old snapshot
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def pair(workers):
    clients = Client.on_each_worker(workers, "shop", init_command=AUTOCOMMIT)
    for client in clients:
        costly.read_all(client.connection)
    yield clients
    clients[0]("UPDATE item SET n = id")
    for client in clients:
        client.close()


def fetched_key(client):
    def is_fetched(id):
        costly.read(client.connection, id)
        return "a peer" in client("EXPLAIN LAST STATEMENT")[0][1]

    found = []
    servers.wait_until(lambda: found.extend(filter(is_fetched, SOME)) or found, 10)
    return found[0]


def test_two_workers_keep_each_key_once(pair):
    a = pair[0]

    def misses_in_a_round():
        before = a.counter(MISSES)
        for client in pair:
            assert costly.read_all(client.connection) == list(range(costly.KEYS))
        return a.counter(MISSES) - before

    servers.wait_until(lambda: misses_in_a_round() < 0.05 * 2 * costly.KEYS, 15)
    assert a.counter(FETCHES) > costly.KEYS / 2


def test_a_fetched_answer_is_never_stale(pair):
    a, b = pair
    id = fetched_key(b)
    for n in range(1000, 1020):
        a(f"UPDATE item SET n = {n} WHERE id = {id}")
        assert costly.read(b.connection, id) == n


def test_a_snapshot_is_not_answered_from_a_later_commit(pair):
    a, b = pair
    id = fetched_key(b)
    b("BEGIN", "SELECT n FROM item WHERE id = 299")
    a(f"UPDATE item SET n = -1 WHERE id = {id}")
    assert costly.read(a.connection, id) == -1
    assert costly.read(b.connection, id) == id
    b("COMMIT")
    assert costly.read(b.connection, id) == -1


def test_a_hot_key_is_copied(pair):
    b = pair[1]
    id = fetched_key(b)
    costly.read_all(b.connection, [id] * 140)
    assert b("EXPLAIN LAST STATEMENT")[0][0] == "view hit"


def test_rights_are_checked_where_the_client_is(workers, pair):
    pair[0]("CREATE USER guest", "GRANT SELECT ON shop.item TO guest")
    guest, other = Client.on_each_worker(workers, "shop", user="guest", init_command=AUTOCOMMIT)
    id = fetched_key(guest)
    pair[0]("REVOKE SELECT ON shop.item FROM guest")
    assert guest.error(costly.READ % id) in (1044, 1142)
    guest.close()
    other.close()


def test_a_worker_uses_the_memory_that_the_other_leaves_until_that_needs_it(pair):
    a, b = pair
    a("FLUSH CACHES")
    budget = a.counter("Noria_memory_budget")

    def held_after_reading(client):
        for id in range(costly.KEYS):
            client(f"SELECT CONCAT(note, note, note) FROM item WHERE id = {id}")
        return a.counter("Noria_state_bytes")

    servers.wait_until(lambda: held_after_reading(a) > 0.8 * budget, 10)
    held_after_reading(b)
    servers.wait_until(lambda: a.counter("Noria_state_bytes") <= budget, 10)
    a("FLUSH CACHES")


def test_a_stopped_owner_costs_one_wait(workers, pair):
    a = pair[0]
    fetched_key(a)
    failures = a.counter(FAILURES)
    # Odd connections are the first worker's, whose number is the fourth argument from the end.
    children = psutil.Process(workers.process.pid).children()
    [other] = [child.pid for child in children if child.cmdline()[-4] == "1"]
    os.kill(other, signal.SIGSTOP)
    try:
        update, expected = costly.signed(-1)
        a(update)
        assert costly.read_all(a.connection) == expected
    finally:
        os.kill(other, signal.SIGCONT)
    assert a.counter(FAILURES) == failures + 1
