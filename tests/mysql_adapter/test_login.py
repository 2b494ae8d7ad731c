import ssl
from contextlib import suppress

import mysql.connector
import pymysql
import pytest

from mysql_adapter.limits import Limits
from mysql_adapter.packets import frame
from tests import servers
from tests.mysql_adapter.wire import (
    CHANGE_USER,
    LOGIN_START,
    PING,
    QUERY,
    Wire,
    error_code,
    is_ok,
    threaded_server,
)

PLUGINS = ["mysql_native_password", "caching_sha2_password"]


@pytest.fixture(scope="module")
def ann(server):
    server.run("CREATE USER ann IDENTIFIED BY 'sécret'")
    return server.address | {"user": "ann", "password": "sécret"}


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("ssl_disabled", [True, False])
def test_each_plugin_accepts_only_the_right_password(server, ann, plugin, ssl_disabled):
    options = {"auth_plugin": plugin, "ssl_disabled": ssl_disabled, "use_pure": True}
    for address in (ann, server.address):
        with mysql.connector.connect(**address, **options) as connection:
            cursor = connection.cursor()
            cursor.execute("SELECT CURRENT_USER()")
            assert cursor.fetchall() == [(f"{address['user']}@%",)]
    for wrong in ({"password": "secret"}, {"password": ""}, {"user": "nobody"}, {"user": "root"}):
        with pytest.raises(mysql.connector.Error) as raised:
            mysql.connector.connect(**ann | wrong, **options)
        assert (raised.value.errno, raised.value.sqlstate) == (1045, "28000")


def test_a_wrong_password_runs_no_query(server):
    with Wire(server) as wire:
        wire.send(LOGIN_START + b"root\0\x14" + b"x" * 20, sequence=1)
        wire.send(QUERY + b"CREATE DATABASE intruder")
        assert error_code(wire.read()) == 1045
        assert wire.read() is None
    assert ("intruder",) not in server.run("SHOW DATABASES")


def test_an_unknown_database_refuses_the_login(server):
    with pytest.raises(pymysql.OperationalError, match="1049"):
        server.connect("absent")


@pytest.mark.parametrize("response", [b"", b"\0", LOGIN_START, LOGIN_START + b"unterminated"])
def test_a_malformed_login_is_refused(server, response):
    with Wire(server) as wire:
        assert error_code(wire.ask(response, sequence=1)) == 1043
        assert wire.read() is None


def test_the_greeting_carries_the_connections_id(cursor):
    cursor.execute("SELECT CONNECTION_ID()")
    assert cursor.fetchone() == (cursor.connection.thread_id(),)
    assert cursor.connection.get_server_info().startswith("8.4.")


def test_the_generated_certificate_verifies_for_loopback(server):
    context = ssl.create_default_context(cafile=server.directory / "server-cert.pem")
    with server.connect(ssl=context) as connection, connection.cursor() as cursor:
        assert isinstance(connection._sock, ssl.SSLSocket)
        cursor.execute("SELECT REPEAT('x', 3000000)")
        assert cursor.fetchone() == ("x" * 3_000_000,)


def test_a_tls_handshake_may_arrive_together_with_the_request_for_it(server):
    context = ssl.create_default_context(cafile=server.directory / "server-cert.pem")
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    secure = context.wrap_bio(incoming, outgoing, server_hostname="localhost")
    start = b"\0\x8a" + LOGIN_START[2:]
    with Wire(server) as wire:
        waiting = frame(start, 1)[0]
        while True:
            with suppress(ssl.SSLWantReadError):
                secure.do_handshake()
                break
            wire.socket.sendall(waiting + outgoing.read())
            waiting = b""
            assert incoming.write(wire.socket.recv(1 << 16))
        assert secure.version().startswith("TLS")


def test_a_failed_tls_handshake_ends_only_its_connection(server):
    sessions = {row[0] for row in server.run("SHOW PROCESSLIST")}
    with Wire(server) as wire:
        wire.send(b"\0\x8a" + LOGIN_START[2:], sequence=1)
        wire.socket.sendall(b"this is not a ClientHello")
        while wire.socket.recv(100):
            pass
    servers.wait_until(lambda: len(server.run("SHOW PROCESSLIST")) <= len(sessions))


def test_changing_user_starts_afresh_with_that_users_rights(server, ann, database):
    server.run("CREATE TABLE t (id INT PRIMARY KEY)", database=database)
    with mysql.connector.connect(**server.address, use_pure=True, autocommit=True) as connection:
        cursor = connection.cursor(buffered=True)
        cursor.execute("SET @mine = 1")
        for _ in range(4):
            cursor.execute(f"SELECT id FROM {database}.t")
        connection.cmd_change_user("ann", ann["password"])
        cursor.execute("SELECT CURRENT_USER(), @mine")
        assert cursor.fetchall() == [("ann@%", None)]
        with pytest.raises(mysql.connector.Error, match=r"1142|1044"):
            cursor.execute(f"SELECT id FROM {database}.t")


def test_a_refused_change_of_user_closes_the_connection(wire, ann):
    assert error_code(wire.ask(CHANGE_USER + b"ann\0\0\0")) == 1045
    assert wire.read() is None


def test_a_client_that_never_logs_in_is_dropped():
    with threaded_server(limits=Limits(login_seconds=0.05)) as server, Wire(server) as wire:
        assert wire.read() is None


def test_connections_past_the_limit_are_refused_until_one_closes():
    def gets_greeting():
        with Wire(server) as wire:
            return wire.greeting[0] == 10

    with threaded_server() as server, Wire(server) as first:
        assert is_ok(first.log_in())
        assert is_ok(first.ask(QUERY + b"SET GLOBAL max_connections = 2"))
        with Wire(server), Wire(server) as third:
            assert error_code(third.greeting) == 1040
        servers.wait_until(gets_greeting)
        assert is_ok(first.ask(PING))


def test_a_driver_that_asks_for_autocommit_gets_it_whatever_the_default(server):
    server.run("SET GLOBAL autocommit = 0")
    try:
        assert server.run("SELECT @@autocommit") == ((1,),)
    finally:
        server.run("SET GLOBAL autocommit = 1")


def test_a_repeated_login_leaves_the_variables_as_the_first_did(server, database):
    server.run("SET GLOBAL character_set_database = latin1")
    query = "SELECT @@character_set_database"
    seen = [server.run(query, database=database) for _ in range(3)]
    server.run("SET GLOBAL character_set_database = DEFAULT")
    assert seen == [(("utf8mb4",),)] * 3


def test_a_repeated_login_is_judged_by_the_present_password_rights_and_globals(server):
    def log_in(password="first", database="again"):
        options = {"user": "bea", "password": password, "database": database, "ssl_disabled": True}
        with pymysql.connect(**server.address | options) as connection:
            cursor = connection.cursor()
            cursor.execute("SELECT CURRENT_USER(), DATABASE(), @@div_precision_increment")
            return cursor.fetchone()

    def refused(*arguments):
        with pytest.raises(pymysql.OperationalError) as raised:
            log_in(*arguments)
        return raised.value.args[0]

    grant = "GRANT SELECT ON again.* TO bea"
    server.run("CREATE DATABASE again", "CREATE USER bea IDENTIFIED BY 'first'", grant)
    for change, code, undo in [
        ("ALTER USER bea IDENTIFIED BY 'second'", 1045, "ALTER USER bea IDENTIFIED BY 'first'"),
        ("ALTER USER bea ACCOUNT LOCK", 1045, "ALTER USER bea ACCOUNT UNLOCK"),
        ("REVOKE SELECT ON again.* FROM bea", 1044, grant),
        ("DROP DATABASE again", 1049, "CREATE DATABASE again"),
    ]:
        assert log_in() == log_in() == ("bea@%", "again", 4)
        assert refused("wrong") == refused("") == 1045
        server.run(change)
        assert refused() == code
        server.run(undo)
    assert log_in()[2] == 4
    server.run("SET GLOBAL div_precision_increment = 6")
    assert log_in()[2] == log_in()[2] == 6
    server.run("SET GLOBAL div_precision_increment = DEFAULT")


def test_a_quit_lets_go_of_all_that_the_session_held(server, database, cursor):
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    for _ in range(3):
        with pymysql.connect(**server.address, database=database, ssl_disabled=True) as leaving:
            leaving.query("INSERT INTO t VALUES (1)")
            leaving.query("DO GET_LOCK('left', 0)")
        cursor.execute("SELECT GET_LOCK('left', 10), RELEASE_LOCK('left'), COUNT(*) FROM t")
        assert cursor.fetchall() == ((1, 1, 0),)
