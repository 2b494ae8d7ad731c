from hashlib import sha1

import pytest

from noria.engine.catalog.accounts import Accounts


@pytest.fixture
def app(root, log_in):
    root(
        "CREATE TABLE orders (id INT PRIMARY KEY)",
        "CREATE TABLE secrets (id INT PRIMARY KEY)",
        "CREATE DATABASE hidden",
        "INSERT INTO orders VALUES (1)",
        "CREATE USER app IDENTIFIED BY 'first'",
        "GRANT SELECT ON orders TO app",
    )
    return log_in("app@%")


def found(root, user, host="10.0.0.1"):
    return root.session.shared.accounts.find(user, host)


def native_hash(password):
    return sha1(sha1(password.encode()).digest()).digest()


def test_nobody_logs_in_as_root_before_it_has_a_password(root):
    root("GRANT SELECT ON shop.* TO root")
    assert root.session.shared.accounts.root_awaits_password
    assert found(root, "root").native_hash not in (b"", native_hash(""))


def test_accounts_are_read_back_from_the_store(root, app):
    shared = root.session.shared
    assert Accounts(shared.store).by_name == shared.accounts.by_name


def test_dropping_another_account_keeps_a_root_that_has_no_password_yet(root, app):
    root("DROP USER app")
    assert Accounts(root.session.shared.store).root_awaits_password


def test_a_revoked_right_stops_a_cached_read(root, app):
    for _ in range(5):
        assert app("SELECT id FROM shop.orders WHERE id = 1") == [(1,)]
    root("REVOKE SELECT ON shop.orders FROM app")
    assert app.code("SELECT id FROM shop.orders WHERE id = 1") == 1142


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("SELECT * FROM shop.secrets", 1142),
        ("DELETE FROM shop.orders", 1142),
        ("SET @a = (SELECT MAX(id) FROM shop.secrets)", 1142),
        ("DESCRIBE shop.secrets", 1142),
        ("SHOW CREATE TABLE shop.absent", 1142),
        ("USE hidden", 1044),
        ("USE absent", 1044),
        ("SHOW TABLES FROM hidden", 1044),
        ("CREATE USER friend", 1227),
        ("DROP USER root", 1227),
        ("RENAME USER root TO nobody", 1227),
        ("SET PASSWORD FOR root = 'mine'", 1227),
        ("ALTER USER app ACCOUNT UNLOCK", 1227),
        ("GRANT ALL ON *.* TO app", 1227),
        ("GRANT SELECT ON shop.* TO app", 1044),
        ("GRANT SELECT ON shop.orders TO root", 1142),
        ("REVOKE ALL, GRANT OPTION FROM root", 1227),
        ("SHOW GRANTS FOR root", 1227),
        ("SET GLOBAL max_connections = 1", 1227),
        ("FLUSH STATUS", 1227),
    ],
)
def test_an_ordinary_account_is_denied(app, statement, code):
    assert app.code(statement) == code


def test_an_ordinary_account_sees_only_its_own(root, app):
    assert app.column("SHOW DATABASES") == ["information_schema", "performance_schema", "shop"]
    assert app.column("SHOW TABLES FROM shop") == ["orders"]
    columns = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'shop'"
    assert root.column(columns) == ["orders", "secrets"]
    assert app.column(columns) == ["orders"]
    assert app.column("SELECT grantee FROM information_schema.user_privileges") == ["'app'@'%'"]
    assert app.column("SHOW PROCESSLIST") == [app.session.id]
    assert app.code(f"KILL {root.session.id}") == 1095


def test_a_right_to_a_databases_routines_shows_none_of_its_tables(root, app):
    root("GRANT EXECUTE, CREATE TEMPORARY TABLES, LOCK TABLES ON shop.* TO app")
    assert app.column("SHOW TABLES FROM shop") == ["orders"]
    columns = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'shop'"
    assert app.column(columns) == ["orders"]
    assert app.code("SHOW CREATE TABLE shop.secrets") == 1142


def test_grants_are_shown_by_level(root, app):
    root("GRANT ALL ON hidden.* TO app WITH GRANT OPTION", "GRANT INSERT ON shop.orders TO app")
    assert app.column("SHOW GRANTS") == [
        "GRANT USAGE ON *.* TO `app`@`%`",
        "GRANT ALL PRIVILEGES ON `hidden`.* TO `app`@`%` WITH GRANT OPTION",
        "GRANT SELECT, INSERT ON `shop`.`orders` TO `app`@`%`",
    ]
    root("REVOKE ALL PRIVILEGES, GRANT OPTION FROM app")
    assert app.column("SHOW GRANTS") == ["GRANT USAGE ON *.* TO `app`@`%`"]


def test_a_database_grant_is_a_pattern_that_cannot_be_widened(root, app):
    root("GRANT ALL ON `test_`.* TO app WITH GRANT OPTION")
    assert app("CREATE DATABASE test1", "SHOW DATABASES LIKE 'test%'") == [("test1",)]
    assert app.code("CREATE DATABASE test12") == 1044
    assert app.code("GRANT SELECT ON `test%`.* TO app") == 1044


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("CREATE USER fresh, app", 1396),
        ("DROP USER app, absent", 1396),
        ("RENAME USER app TO root", 1396),
        ("ALTER USER absent IDENTIFIED BY 'x'", 1396),
        ("ALTER USER app IDENTIFIED BY 'x' REPLACE 'wrong'", 3891),
        ("GRANT INSERT ON *.* TO app, absent", 1410),
        ("GRANT SELECT ON shop.absent TO app", 1146),
        ("GRANT SUPER ON shop.* TO app", 1221),
        ("GRANT LOCK TABLES ON shop.orders TO app", 1144),
        ("GRANT SELECT (id) ON shop.secrets TO app", 1235),
        ("GRANT SELECT ON ``.* TO app", 1064),
        ("REVOKE SELECT ON hidden.* FROM app", 1141),
        ("REVOKE SELECT ON shop.secrets FROM app", 1147),
        ("CREATE USER fresh REQUIRE SSL", 1235),
        ("CREATE USER fresh IDENTIFIED WITH auth_socket", 1524),
        (f"CREATE USER {'x' * 33}", 1470),
    ],
)
def test_a_failed_account_statement_changes_nothing(root, app, statement, code):
    before = dict(root.session.shared.accounts.by_name)
    assert root.code(statement) == code
    assert root.session.shared.accounts.by_name == before


def test_an_account_changes_its_own_password(root, app):
    assert found(root, "app").native_hash == native_hash("first")
    app("SET PASSWORD = 'sécond' REPLACE 'first'")
    assert found(root, "app").native_hash == native_hash("sécond")
    app("ALTER USER USER() IDENTIFIED BY ''")
    assert found(root, "app").native_hash == b""


def test_a_login_gets_the_most_specific_host(root):
    root("CREATE USER u, u@'10.%', u@'10.1.0.0/255.255.0.0', u@10.1.2.3, u@LOCALHOST")
    hosts = ["8.8.8.8", "10.2.0.1", "10.1.0.9", "10.1.2.3", "::1"]
    assert [found(root, "u", host).host for host in hosts] == [
        "%",
        "10.%",
        "10.1.0.0/255.255.0.0",
        "10.1.2.3",
        "localhost",
    ]
    root("ALTER USER u@'10.%' ACCOUNT LOCK")
    assert found(root, "u", "10.2.0.1") is None
    assert found(root, "U") is None


def test_a_session_never_gains_the_rights_of_a_later_account_of_its_name(root, app):
    root("RENAME USER app TO old", "CREATE USER app", "GRANT ALL ON *.* TO app")
    assert app("SELECT CURRENT_USER(), id FROM shop.orders") == [("old@%", 1)]
    assert app.code("SELECT * FROM shop.secrets") == 1142
    root("DROP USER old", "RENAME USER app TO old")
    assert app.code("SELECT * FROM shop.orders") == 1142


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE USER u IDENTIFIED BY hunter2",
        "CREATE USER u IDENTIFED BY 'hunter2'",
        "ALTER USER app IDENTIFIED BY 'hunter2",
        "CRATE USER u IDENTIFIED BY 'hunter2'",
        "SET PASSWORD = PASSWORD('hunter2')",
        "GRANT ALL ON *.* TO app IDENTIFIED BY 'hunter2'",
        "PREPARE s FROM 'SET PASSWORD = hunter2'",
    ],
)
def test_a_syntax_error_does_not_quote_a_password(root, statement):
    error = root.failure(statement)
    assert error.code == 1064
    assert "hunter2" not in str(error)


def test_processlist_does_not_show_a_password(root, app):
    app.session.frame.sql = b"ALTER USER app IDENTIFIED BY 'hunter2'"
    assert root("SELECT info FROM information_schema.processlist WHERE user = 'app'") == [
        ("ALTER USER app IDENTIFIED <secret>",)
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT nothing FROM {}",
        "SELECT * FROM shop.orders JOIN {} USING (nothing)",
        "SELECT * FROM {} GROUP BY RAND()",
        "INSERT INTO {} (nothing) VALUES (1)",
        "UPDATE {} SET nothing = 1",
        "DELETE FROM {} WHERE nothing",
        "EXPLAIN SELECT nothing FROM {}",
        "PREPARE probe FROM 'SELECT nothing FROM {}'",
    ],
)
def test_errors_do_not_tell_which_tables_and_columns_exist(app, statement):
    for table in "shop.secrets", "shop.absent", "absent.absent":
        assert app.code(statement.format(table)) == 1142
