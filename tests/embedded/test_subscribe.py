import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

import noria
from tests.servers import wait_until


@pytest.fixture
def connection(tmp_path):
    connection = noria.connect(tmp_path, autocommit=True)
    connection.execute("CREATE TABLE votes (story INT, KEY (story))")
    connection.execute("INSERT INTO votes VALUES (1)")
    yield connection
    connection.close()


@pytest.fixture
def count(connection):
    return connection.view("SELECT COUNT(*) AS votes FROM votes WHERE story = ?")


def next_change(subscription):
    return next(batch for batch in subscription if batch.changes)


def sessions(connection):
    return len(connection.execute("SHOW PROCESSLIST").fetchall())


def test_the_connection_stays_usable_and_a_subscription_resumes(connection, count):
    with count.subscribe(1) as subscription:
        first, changes = next(subscription)
        assert changes == [((1,), 1)]
        connection.execute("INSERT INTO votes VALUES (1), (2)")
        position, changes = next_change(subscription)
        assert changes == [((1,), -1), ((2,), 1)]
        commit = position // 1_000_000
        assert commit == first // 1_000_000 + 1
    assert list(subscription) == []
    connection.execute("DELETE FROM votes")
    for start in {"after": position}, {"after_commit": commit}:
        with count.subscribe(1, **start) as subscription:
            later, changes = next_change(subscription)
            assert (later // 1_000_000, changes) == (commit + 1, [((2,), -1), ((0,), 1)])


def test_a_waiting_thread_gets_each_commit_and_stops_when_the_connection_closes(connection, count):
    subscription, seen = count.subscribe(1), []
    next(subscription)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(lambda: [seen.extend(changes[1:]) for _, changes in subscription])
        for _ in range(30):
            connection.execute("INSERT INTO votes VALUES (1)")
        wait_until(lambda: len(seen) == 30 or reading.done())
        connection.close()
        reading.result()
    assert seen == [((votes,), 1) for votes in range(2, 32)]


def test_rows_are_named_if_the_views_are(connection):
    view = connection.view("SELECT story FROM votes", named_rows=True)
    [(row, _)] = next(view.subscribe()).changes
    assert row.story == 1


def test_errors_are_the_drivers_and_leave_no_session(connection, count):
    with pytest.raises(noria.Error, match="last commit"):
        count.subscribe(1, after_commit=99)
    with pytest.raises(noria.Error):
        count.subscribe()
    with pytest.raises(noria.ProgrammingError, match="subscribe"):
        connection.execute("SUBSCRIBE SELECT * FROM votes")
    subscription = count.subscribe(1)
    connection.execute("DROP TABLE votes")
    with pytest.raises(noria.DatabaseError, match="ended the subscription"):
        next(subscription)
    assert sessions(connection) == 1


def test_a_forgotten_subscription_ends(connection, count):
    next(count.subscribe(1))
    gc.collect()
    wait_until(lambda: sessions(connection) == 1)


def test_documents_come_as_plain_json_from_every_interface(connection):
    connection.execute("CREATE TABLE docs (id INT PRIMARY KEY, doc JSON)")
    connection.cursor().executemany(
        "INSERT INTO docs VALUES (?, JSON_ARRAY(1.5, DATE '2024-02-29'))",
        [(n,) for n in range(1500)],
    )
    row = ('[1.5, "2024-02-29"]',)
    view = connection.view("SELECT doc FROM docs WHERE id = ?")
    assert [list(view(1)) for _ in range(3)] == [[row]] * 3
    assert set(connection.execute("SELECT doc FROM docs")) == {row}
    with view.subscribe(1) as subscription:
        assert next_change(subscription).changes == [(row, 1)]
