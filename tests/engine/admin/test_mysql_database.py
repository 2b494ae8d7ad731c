import pytest

from noria.errors import SqlError


@pytest.fixture
def ann(root, log_in):
    root(
        "CREATE TABLE orders (id INT)",
        "CREATE USER ann IDENTIFIED BY 'secret'",
        "CREATE USER bob@localhost ACCOUNT LOCK",
        "GRANT PROCESS ON *.* TO ann",
        "GRANT SELECT, CREATE TEMPORARY TABLES ON shop.* TO ann",
        "GRANT INSERT, SHOW VIEW ON shop.orders TO ann WITH GRANT OPTION",
    )
    return log_in("ann@%")


def code_of(client, statement):
    with pytest.raises(SqlError) as refusal:
        client(statement)
    return refusal.value.code


def test_the_tables_follow_the_account_statements(root, ann):
    users = """SELECT user, host, process_priv, authentication_string, account_locked
        FROM mysql.user WHERE user <> 'root'"""
    assert root(users) == [("ann", "%", "Y", "<secret>", "N"), ("bob", "localhost", "N", "", "Y")]
    assert root("SELECT db, user, insert_priv, create_tmp_table_priv FROM mysql.db") == [
        ("shop", "ann", "N", "Y")
    ]
    assert root("SELECT table_name, table_priv FROM mysql.tables_priv") == [
        ("orders", "Insert,Grant,Show view")
    ]
    root("DROP USER ann", "USE mysql")
    assert len(root(users)) == 1
    assert root.headings("SELECT user FROM user") == ["user"]
    assert root.column("DESCRIBE user")[:3] == ["Host", "User", "Select_priv"]


def test_they_are_listed_only_where_the_database_is_named(root):
    assert {("db",), ("user",)} < set(root("SHOW TABLES FROM mysql"))
    assert root("USE mysql", "SHOW TABLES") == [("general_log",), ("slow_log",)]


def test_reading_them_takes_the_right_to(root, ann):
    assert "mysql" in root.column("SHOW DATABASES")
    assert "mysql" not in ann.column("SHOW DATABASES")
    assert code_of(ann, "USE mysql") == 1044
    assert code_of(ann, "SELECT * FROM mysql.user") == code_of(ann, "DESCRIBE mysql.user") == 1142
    root("GRANT SELECT ON mysql.db TO ann")
    assert ann.column("SELECT db FROM mysql.db") == ["shop"]
    assert code_of(ann, "SELECT * FROM mysql.db WHERE EXISTS (SELECT 1 FROM MySQL.User)") == 1142
    root("REVOKE SELECT ON mysql.db FROM ann")
    assert code_of(ann, "SELECT db FROM mysql.db") == 1142


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("INSERT INTO mysql.user (user) VALUES ('eve')", 1288),
        ("UPDATE mysql.user SET super_priv = 'Y'", 1288),
        ("DELETE FROM mysql.user", 1288),
        ("TRUNCATE mysql.user", 3552),
        ("ALTER TABLE mysql.user ADD n INT", 3552),
        ("CREATE TABLE mysql.user (n INT)", 3552),
        ("CREATE DATABASE mysql", 3552),
        ("DROP DATABASE mysql", 3552),
    ],
)
def test_they_cannot_be_changed(root, statement, code):
    assert code_of(root, statement) == code
