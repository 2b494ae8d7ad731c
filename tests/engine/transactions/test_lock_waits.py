import pytest

BUMP = "UPDATE t SET n = n + 1 WHERE id = 1"


@pytest.fixture(autouse=True)
def table(a):
    a("CREATE TABLE t (id INT PRIMARY KEY, kind INT, n INT, KEY (kind))")
    a("INSERT INTO t VALUES (1, 1, 0), (2, 2, 0)")


def run_all(clients):
    """Until none can go on. Gives how many were woken."""
    woken = 0
    while ready := [each for each in clients if not each.done and not each.waiting]:
        woken += len(ready)
        for each in ready:
            each.run_on()
    return woken


@pytest.mark.parametrize(
    ("begin", "statement", "end"),
    [
        ("BEGIN", BUMP, "COMMIT"),
        ("BEGIN", "UPDATE t SET n = n + 1 WHERE kind = 1", "COMMIT"),
        ("BEGIN", "SELECT n FROM t WHERE id = 1 FOR UPDATE", f"{BUMP}; COMMIT"),
        ("BEGIN", "INSERT INTO t VALUES (1, 1, 0) ON DUPLICATE KEY UPDATE n = n + 1", "COMMIT"),
        ("DO 0", "LOCK TABLES t WRITE", f"{BUMP}; UNLOCK TABLES"),
    ],
)
def test_waiters_get_a_lock_in_turn_and_each_is_woken_twice_at_most(client, begin, statement, end):
    clients = [client() for _ in range(20)]
    for each in clients:
        each(begin)
        each.blocks(statement)
    woken = 0
    for place, each in enumerate(clients):
        each.finish()
        each.script(end)
        woken += run_all(clients[place + 1 :])
    assert woken <= 2 * len(clients)
    assert clients[0]("SELECT n FROM t WHERE id = 1") == [(20,)]
    assert not clients[0].session.shared.locks.queues


@pytest.mark.parametrize("leaver", [0, 1])
def test_the_queue_goes_on_without_one_that_has_timed_out(a, client, leaver):
    a.script(f"BEGIN; {BUMP}")
    waiters = [client() for _ in range(3)]
    assert all(each.blocks(BUMP) for each in waiters)
    waiters[leaver].time_out()
    assert waiters.pop(leaver).error().code == 1205
    a("COMMIT")
    run_all(waiters)
    assert [each.finish().affected for each in waiters] == [1, 1]


def test_a_deadlock_is_found_between_a_new_holder_and_the_end_of_the_queue(a, b, c, client):
    last = client()
    a.script(f"BEGIN; {BUMP}")
    b("BEGIN")
    last.script("BEGIN; DELETE FROM t WHERE id = 2")
    assert b.blocks(BUMP) and c.blocks(BUMP) and last.blocks(BUMP)
    a.script("COMMIT; BEGIN")
    run_all([b, c, last])
    assert a.blocks("DELETE FROM t WHERE id = 2")  # the earlier holder is no part of a cycle
    assert b.error("DELETE FROM t WHERE id = 2").code == 1213


def test_a_holder_of_a_shared_lock_goes_before_the_queue(a, b, c):
    for each in a, b:
        each.script("BEGIN; SELECT * FROM t WHERE id = 1 FOR SHARE")
    assert c.blocks(BUMP) and a.blocks(BUMP)
    b("COMMIT")
    run_all([c, a])
    assert a.finish().affected == 1
