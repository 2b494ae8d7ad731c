import subprocess
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.cursors import SSCursor

from tests.servers import HOST, noria, program, wait_until

QUERY = "SELECT COUNT(*) FROM votes WHERE story = 1"
SETUP = "CREATE DATABASE d", "CREATE TABLE d.votes (story INT, KEY (story))"


@pytest.fixture(scope="module")
def server():
    with noria() as server:
        server.run(*SETUP)
        yield server


@pytest.fixture
def stream(server):
    server.run("DELETE FROM d.votes")
    with server.connect("d", autocommit=False) as connection:
        cursor = connection.cursor(SSCursor)
        cursor.execute(f"SUBSCRIBE {QUERY}")
        yield cursor
        abandon(cursor)


def abandon(cursor):
    """PyMySQL would read to the end of the rows."""
    if cursor._result is not None:
        cursor._result.unbuffered_active = False


def next_change(cursor):
    return next(row for row in cursor if row[1])


def subscribers(server):
    return sum("SUBSCRIBE" in (row[7] or "") for row in server.run("SHOW PROCESSLIST"))


def test_each_of_many_concurrent_commits_arrives_by_itself(server, stream):
    assert [column[0] for column in stream.description][:2] == ["noria_commit", "noria_weight"]
    first, weight, count = stream.fetchone()
    assert (weight, count, stream.fetchone()) == (1, 0, (first, 0, None))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: server.run(*["INSERT INTO d.votes VALUES (1)"] * 50), range(4)))
    for n in range(1, 201):
        rows = [next_change(stream), *stream.fetchmany(2)]
        position = rows[0][0]
        assert position // 1_000_000 == first // 1_000_000 + n
        assert rows == [(position, -1, n - 1), (position, 1, n), (position, 0, None)]


def test_kill_query_ends_it_and_leaves_the_connection(server, stream):
    stream.fetchmany(2)
    server.run(f"KILL QUERY {stream.connection.thread_id()}")
    with pytest.raises(pymysql.OperationalError, match="interrupted"):
        next_change(stream)
    stream.execute("SELECT 1")
    assert stream.fetchall() == [(1,)]


def test_the_command_line_client_prints_rows_as_they_come_and_leaves_nothing(server):
    server.run("DELETE FROM d.votes")
    options = "--no-defaults", "--quick", "--unbuffered", "-N", f"-h{HOST}", f"-P{server.port}"
    command = ["stdbuf", "-oL", program("mariadb"), *options, "-uroot", "d", f"-eSUBSCRIBE {QUERY}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdout.readline().split()[1:] == ["1", "0"]
            server.run("INSERT INTO d.votes VALUES (1)")
            assert any(line.split()[1:] == ["1", "1"] for line in client.stdout)
            assert subscribers(server) >= 1
        finally:
            client.kill()
    wait_until(lambda: subscribers(server) == 0)


def test_a_server_that_stops_says_so():
    with noria() as server:
        server.run(*SETUP)
        with server.connect("d") as connection:
            cursor = connection.cursor(SSCursor)
            cursor.execute(f"SUBSCRIBE {QUERY}")
            cursor.fetchmany(2)
            server.process.terminate()
            with pytest.raises(pymysql.OperationalError, match="shutdown"):
                next_change(cursor)
        assert server.process.wait() == 0
