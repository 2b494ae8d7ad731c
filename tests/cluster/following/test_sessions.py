"""What a client of a follower of MariaDB or MySQL sees."""

import signal
import subprocess
import threading
from datetime import date
from decimal import Decimal

import mysql.connector
import pymysql
import pytest

from tests import servers
from tests.cluster.following.followers import on_mariadb, read_locally, status, url
from tests.servers import wait_until


@pytest.fixture(scope="module")
def follower(primary, workers, tmp_path_factory):
    accounts = primary.run("SELECT user, host FROM mysql.user")
    primary.run(
        "CREATE DATABASE shop",
        "USE shop",
        "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE, n INT)",
        "CREATE TABLE secrets (id INT PRIMARY KEY)",
        "CREATE VIEW names AS SELECT name FROM items",
        "CREATE USER copier IDENTIFIED BY 'p/w'",
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO copier",
        "GRANT SELECT ON shop.* TO copier",
    )
    file = tmp_path_factory.mktemp("follower") / "password"
    file.write_text("p/w\n")
    flags = url(primary, "shop", "copier"), f"--follow-password-file={file}", "--max-lag=2"
    with servers.noria(*flags, workers) as server:
        read_locally(server, "shop", "SELECT * FROM items")
        yield server
        assert "Traceback" not in server.log.read_text()
    added = set(primary.run("SELECT user, host FROM mysql.user")) - set(accounts)
    drops = [
        f"DROP USER '{user}'@'{host}'" if host else f"DROP ROLE {user}" for user, host in added
    ]
    primary.run("DROP DATABASE shop", *drops)


@pytest.fixture
def ask(follower):
    with follower.connect("shop", local_infile=True) as connection, connection.cursor() as cursor:
        yield lambda sql: (cursor.execute(sql), cursor.fetchall())[1]


@on_mariadb
def test_a_connection_reads_its_own_writes(follower, ask):
    ask("INSERT INTO items (name, n) VALUES ('counter', 0)")
    [(id,)] = ask("SELECT LAST_INSERT_ID()")
    hits = follower.counter("Noria_view_hits") + follower.counter("Noria_view_misses")
    for n in range(1, 50):
        ask(f"UPDATE items SET n = n + 1 WHERE id = {id}")
        assert ask(f"SELECT n FROM items WHERE id = {id}") == ((n,),)
    assert follower.counter("Noria_view_hits") + follower.counter("Noria_view_misses") > hits


def test_a_transaction_moves_upstream_with_its_savepoints(primary, ask):
    names = "SELECT name FROM shop.items WHERE name LIKE 'moved%'"
    for statement in ("BEGIN", names, "SAVEPOINT a", "INSERT INTO items (name) VALUES ('moved')"):
        ask(statement)
    with pytest.raises(pymysql.IntegrityError):
        ask("INSERT INTO items (name) VALUES ('moved')")
    assert (ask(names), primary.run(names)) == ((("moved",),), ())
    for statement in ("ROLLBACK TO a", "INSERT INTO items (name) VALUES ('moved 2')", "COMMIT"):
        ask(statement)
    assert ask(names) == primary.run(names) == (("moved 2",),)


def test_session_state_goes_upstream_and_comes_back(ask):
    ask("SET @name = 'it''s', time_zone = '+02:00', sql_mode = ''")
    ask("INSERT INTO items (name, n) VALUES (@name, 1e12)")
    assert ask("SHOW WARNINGS")[0][1] == 1264
    ask("SELECT n INTO @n FROM items WHERE name = @name FOR UPDATE")
    assert ask("SELECT @n, @@time_zone") == ((2**31 - 1, "+02:00"),)


def test_what_is_not_here_is_asked_upstream(primary, ask, tmp_path):
    assert ("names",) in ask("SHOW TABLES")
    assert ask("SELECT COUNT(*) FROM names") == ask("SELECT COUNT(*) FROM items")
    assert ask("SELECT ST_AsText(ST_StartPoint(ST_GeomFromText('LINESTRING(1 2,3 4)')))") == (
        ("POINT(1 2)",),
    )
    assert ask("SELECT VERSION()") == primary.run("SELECT VERSION()")
    (tmp_path / "rows").write_text("7\n8\n")
    ask("CREATE TEMPORARY TABLE secrets (id INT)")
    ask(f"LOAD DATA LOCAL INFILE '{tmp_path}/rows' INTO TABLE secrets")
    assert ask("SELECT * FROM secrets") == ((7,), (8,))


def test_prepared_statements_are_forwarded_with_their_values(follower):
    with mysql.connector.connect(**follower.address, database="shop", use_pure=True) as connection:
        cursor = connection.cursor(prepared=True)
        cursor.execute("INSERT INTO items (name, n) VALUES (?, ?)", ("a'\\?é", -5))
        cursor.execute(
            "SELECT name, ?, DATE(?) FROM names WHERE name = ?",
            (Decimal("1.5"), date(2020, 1, 2), "a'\\?é"),
        )
        [(name, number, day)] = cursor.fetchall()
        assert (name, Decimal(number), day) == ("a'\\?é", Decimal("1.5"), date(2020, 1, 2))


@pytest.mark.parametrize("tls", [{}, {"ssl": {"check_hostname": False}}], ids=["rsa", "tls"])
def test_a_user_has_the_rights_that_the_upstream_gives(primary, follower, tls):
    def refused(action):
        with pytest.raises(pymysql.OperationalError) as caught:
            action()
        return caught.value.args[0]

    def log_in(password):
        return follower.connect("shop", user="clerk", password=password, **tls)

    primary.run(
        "DROP USER IF EXISTS clerk",
        "CREATE USER clerk IDENTIFIED BY 'right'",
        "GRANT SELECT ON shop.items TO clerk",
    )
    assert refused(lambda: log_in("wrong")) == refused(lambda: log_in("")) == 1045
    with log_in("right") as connection, connection.cursor() as cursor:
        forwarded = status(follower, "forwarded_statements")
        for _ in range(3):
            cursor.execute("SELECT * FROM items WHERE id = 1")
        assert status(follower, "forwarded_statements") == forwarded
        assert refused(lambda: cursor.execute("SELECT * FROM secrets")) == 1142
        assert refused(lambda: cursor.execute("DELETE FROM items")) == 1142
        primary.run(
            "REVOKE SELECT ON shop.items FROM clerk", "ALTER USER clerk IDENTIFIED BY 'new'"
        )
        assert refused(lambda: log_in("right")) == 1045
        assert refused(lambda: cursor.execute("SELECT * FROM items WHERE id = 1")) == 1142


@on_mariadb
def test_the_command_line_client_logs_in(primary, follower):
    primary.run("CREATE USER typist IDENTIFIED BY 'keys'", "GRANT SELECT ON shop.* TO typist")
    client = [
        servers.program("mariadb"),
        "--no-defaults",
        f"-h{servers.HOST}",
        f"-P{follower.port}",
    ]
    command = [*client, "-utypist", "-pkeys", "-NBe", "SELECT COUNT(*) FROM secrets", "shop"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "0\n"


def account(primary, name, *statements):
    primary.run(f"CREATE USER {name} IDENTIFIED BY 'pw'", *statements)
    return {"user": name.partition("@")[0], "password": "pw"}


def test_an_accounts_hosts_and_tls_hold_for_the_followers_clients(primary, follower):
    local = account(primary, "nearby@'127.0.0.1'")
    follower.connect(**local).close()
    with pytest.raises(pymysql.OperationalError, match="Access denied"):
        follower.connect(**local, bind_address="127.0.0.2")
    follower.connect(**account(primary, "anywhere"), bind_address="127.0.0.2").close()
    if primary.run("SHOW VARIABLES LIKE 'ssl_cert'")[0][1]:
        secure = account(primary, "secure", "ALTER USER secure REQUIRE SSL")
        follower.connect(**secure, ssl={"check_hostname": False}).close()
        with pytest.raises(pymysql.OperationalError, match="Access denied"):
            follower.connect(**secure)


def test_set_role_changes_what_may_be_read(flavor, primary, follower):
    default = f"SET DEFAULT ROLE readers {'FOR' if flavor == 'mariadb' else 'TO'} actor"
    role = "CREATE ROLE readers", "GRANT SELECT ON shop.secrets TO readers"
    login = account(primary, "actor", *role, "GRANT readers TO actor", default)
    with follower.connect("shop", **login) as connection, connection.cursor() as cursor:
        for _ in range(3):
            cursor.execute("SELECT * FROM secrets")
        cursor.execute("SELECT CURRENT_ROLE()")
        assert "readers" in cursor.fetchone()[0]
        cursor.execute("SET ROLE NONE")
        with pytest.raises(pymysql.OperationalError, match="denied"):
            cursor.execute("SELECT * FROM secrets")
        cursor.execute("SET ROLE readers")
        cursor.execute("SELECT * FROM secrets")


@on_mariadb
def test_a_revoke_that_is_not_logged_takes_effect(primary, follower):
    login = account(primary, "quiet", "GRANT SELECT ON shop.secrets TO quiet")
    with follower.connect(**login) as connection:

        def is_denied():
            try:
                connection.query("SELECT * FROM shop.secrets")
            except pymysql.OperationalError as error:
                return "denied" in error.args[1]

        assert not any(is_denied() for _ in range(3))
        primary.run("SET sql_log_bin = 0", "REVOKE SELECT ON shop.secrets FROM quiet")
        wait_until(is_denied)


@pytest.fixture
def subscribe(follower):
    """Each call gives a function that waits for the next row that is not a heartbeat."""
    connections = []

    def start(query, **login):
        connections.append(connection := follower.connect("shop", **login))
        connection.query(f"SUBSCRIBE {query}", unbuffered=True)
        rows = iter(connection._result._read_rowdata_packet_unbuffered, None)
        return lambda: next(row[2:] for row in rows if row[1] > 0)

    yield start
    for connection in connections:
        connection._result.unbuffered_active = False  # or PyMySQL would read to the end
        connection.close()


def test_a_subscription_lasts_as_long_as_its_rights(primary, follower, subscribe):
    primary.run("CREATE TABLE shop.notes AS SELECT 'before' AS note")
    names, query = ("revoked", "gone", "kept"), "SELECT note FROM notes"
    logins = [account(primary, name, f"GRANT SELECT ON shop.notes TO {name}") for name in names]
    read_locally(follower, "shop", query)
    *ended, kept = nexts = [subscribe(query, **login) for login in logins]
    assert [next_row() for next_row in nexts] == [("before",)] * 3
    primary.run("REVOKE SELECT ON shop.notes FROM revoked", "DROP USER gone")
    primary.run("INSERT INTO shop.notes VALUES ('secret')")
    for next_row in ended:
        with pytest.raises(pymysql.OperationalError):
            next_row()
    assert kept() == ("secret",)
    primary.run("CREATE TABLE shop.unrelated (a INT)")
    read_locally(follower, "shop", "SELECT * FROM unrelated")
    primary.run("INSERT INTO shop.notes VALUES ('later')")
    assert kept() == ("later",)


@pytest.fixture(scope="module")
def balances(primary, follower):
    primary.run(
        "CREATE TABLE balances (id INT PRIMARY KEY, n INT)",
        "INSERT INTO balances VALUES (1, 50), (2, 50)",
        "CREATE VIEW total AS SELECT SUM(n * id) FROM balances",
        database="shop",
    )
    read_locally(follower, "shop", *["SELECT * FROM balances ORDER BY id"] * 3)


@pytest.mark.parametrize(
    "begin", ["BEGIN", "SET autocommit = 0", "START TRANSACTION WITH CONSISTENT SNAPSHOT"]
)
@pytest.mark.parametrize("mover", ["SELECT * FROM total", "INSERT INTO items (n) VALUES (0)"])
def test_a_transaction_keeps_its_snapshot_when_it_moves(primary, balances, ask, begin, mover):
    rows = "SELECT * FROM shop.balances ORDER BY id"
    ask(begin)
    for _ in range(2):
        before, total = ask(rows), primary.run("SELECT * FROM shop.total")
        assert before == primary.run(rows)
        primary.run("UPDATE shop.balances SET n = n + IF(id = 1, -1, 1)")
        ask(mover)
        assert (ask(rows), ask("SELECT * FROM total")) == (before, total)
        ask("ROLLBACK")
        ask(begin)


def test_a_transaction_that_only_reads_tables_is_served_here(primary, follower, balances):
    def in_transactions():
        before = status(follower, "forwarded_statements")
        with follower.connect("shop", autocommit=False) as connection:
            for _ in range(3):
                primary.run("INSERT INTO shop.items (n) VALUES (0)")
                connection.query("SELECT * FROM balances ORDER BY id")
                connection.commit()
        return status(follower, "forwarded_statements") == before

    wait_until(in_transactions, 20)


def test_a_call_gives_all_its_results_and_leaves_its_state(primary, follower):
    primary.run(
        "CREATE PROCEDURE two() BEGIN SELECT 1; SELECT 'b', 2; END",
        "CREATE PROCEDURE zone() SET time_zone = '+03:00'",
        "CREATE TABLE watched (a INT)",
        "CREATE TRIGGER remember AFTER INSERT ON watched FOR EACH ROW SET @last = NEW.a",
        database="shop",
    )

    def transcript(server):
        with server.connect("shop") as connection, connection.cursor() as cursor:
            for statement in (
                *("CALL two()", "SET @last = 1", "INSERT INTO watched VALUES (7)"),
                *("SET @copy = @last", "SELECT @copy", "CALL zone()", "SELECT FROM_UNIXTIME(9)"),
            ):
                cursor.execute(statement)
                yield cursor.fetchall()
                while cursor.nextset():
                    yield cursor.fetchall()

    assert list(transcript(follower)) == list(transcript(primary))


def test_a_call_that_fails_gives_its_earlier_results(primary, follower):
    primary.run("CREATE PROCEDURE shop.half() BEGIN SELECT 1; SELECT * FROM absent; END")
    with follower.connect("shop") as connection, connection.cursor() as cursor:
        cursor.execute("CALL half()")
        assert cursor.fetchall() == ((1,),)
        with pytest.raises(pymysql.ProgrammingError, match="absent"):
            cursor.nextset()


def test_a_trigger_fires_only_upstream_where_functions_run_too(primary, follower):
    primary.run(
        "CREATE TABLE doubled (n INT PRIMARY KEY)",
        "CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n",
        "CREATE TRIGGER doubling BEFORE INSERT ON doubled FOR EACH ROW SET NEW.n = twice(NEW.n)",
        database="shop",
    )
    follower.run("INSERT INTO shop.doubled VALUES (1)")
    assert read_locally(follower, "shop", "SELECT n FROM doubled") == [((2,),)]
    assert follower.run("SELECT twice(n) FROM doubled", database="shop") == ((4,),)


def test_kill_query_ends_a_write_upstream_and_keeps_the_transaction(primary, follower):
    primary.run("INSERT INTO shop.items (name, n) VALUES ('killed', 0)")
    row = "FROM shop.items WHERE name = 'killed'"
    with primary.connect(autocommit=False) as holder, follower.connect() as victim:
        holder.query(f"SELECT * {row} FOR UPDATE")

        def kill():
            wait_until(lambda: "n = 99" in str(primary.run("SHOW FULL PROCESSLIST")))
            follower.run(f"KILL QUERY {victim.thread_id()}")

        killer = threading.Thread(target=kill)
        killer.start()
        victim.query("BEGIN")
        victim.query("INSERT INTO shop.items (name) VALUES ('survivor')")
        with pytest.raises(pymysql.OperationalError, match="1317"):
            victim.query("UPDATE shop.items SET n = 99 WHERE name = 'killed'")
        killer.join()
        victim.commit()
    assert primary.run(f"SELECT n {row} OR name = 'survivor' ORDER BY name") == ((0,), (None,))


@on_mariadb
def test_a_password_in_the_clear_is_refused(follower):
    login = follower.address | {"user": "copier", "password": "p/w"}
    with pytest.raises(mysql.connector.Error, match="use TLS"):
        mysql.connector.connect(**login, ssl_disabled=True, use_pure=True)


def test_a_lost_transaction_ends_its_connection(primary, ask):
    ask("BEGIN")
    ask("INSERT INTO items (name) VALUES ('lost')")
    primary.run(f"KILL {ask('SELECT CONNECTION_ID()')[0][0]}")
    for _ in range(2):
        with pytest.raises(pymysql.MySQLError):
            ask("INSERT INTO items (name) VALUES ('lost too')")
    assert primary.run("SELECT * FROM shop.items WHERE name LIKE 'lost%'") == ()


@on_mariadb
def test_reads_are_never_served_past_the_lag_bound(primary, follower, subscribe):
    with follower.connect("shop", read_timeout=1) as connection, connection.cursor() as cursor:

        def is_current():
            cursor.execute("SHOW STATUS LIKE 'Noria_follower_current'")
            return cursor.fetchone()[1] == "1"

        for _ in range(3):
            cursor.execute("SELECT * FROM secrets")
        next_row = subscribe("SELECT COUNT(*) FROM secrets")
        next_row()
        primary.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: not is_current())
            with pytest.raises(pymysql.OperationalError):
                cursor.execute("SELECT * FROM secrets")
            with pytest.raises(pymysql.MySQLError, match="too far behind"):
                next_row()
        finally:
            primary.process.send_signal(signal.SIGCONT)
    assert read_locally(follower, "shop", "SELECT * FROM secrets") == [()]
