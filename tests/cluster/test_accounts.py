"""An open connection never gains the rights of a later account with its name."""

import pymysql
import pytest

from tests import servers

SECRET = "SELECT n FROM shop.secrets"


@pytest.fixture(scope="module", params=[(), ("--workers=1",)], ids=["alone", "workers"])
def running(request):
    with servers.noria(*request.param) as server:
        server.run("CREATE DATABASE shop", "CREATE TABLE shop.secrets AS SELECT 42 AS n")
        yield server


def read(connection, sql=SECRET):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def assert_only_a_new_login_reads(server, old, user):
    with server.connect(user=user) as new:
        for _ in range(4):
            assert read(new) == ((42,),)
        for sql in (SECRET, SECRET + " FOR SHARE"):
            with pytest.raises(pymysql.MySQLError, match="1142"):
                read(old, sql)


@pytest.mark.parametrize(
    ("user", "removal"), [("ann", "DROP USER ann"), ("bob", "RENAME USER bob TO robert")]
)
def test_a_name_that_is_used_again(running, user, removal):
    running.run(f"CREATE USER {user}")
    with running.connect(user=user) as old:
        running.run(removal, f"CREATE USER {user}", f"GRANT SELECT ON shop.* TO {user}")
        assert_only_a_new_login_reads(running, old, user)


def test_a_session_that_swaps_its_own_name(running):
    running.run(
        "CREATE USER cy, di", "GRANT CREATE USER ON *.* TO cy", "GRANT SELECT ON shop.* TO di"
    )
    with running.connect(user="cy") as old:
        read(old, "RENAME USER cy TO spare, di TO cy, spare TO di")
        assert_only_a_new_login_reads(running, old, "cy")
        assert read(old, "SELECT CURRENT_USER()") == (("di@%",),)


def test_a_write_is_not_sent_on_under_a_name_that_has_passed_to_another(running):
    running.run("CREATE USER eve")
    with running.connect(user="eve") as old, running.connect() as root:
        # While it holds a table lock, no statement of this session makes its reader catch up.
        for sql in ("LOCK TABLES shop.secrets READ", "DROP USER eve", "CREATE USER eve"):
            read(root, sql)
        read(root, "GRANT ALL ON shop.* TO eve")
        read(root, "UNLOCK TABLES")
        with pytest.raises(pymysql.MySQLError, match="1142"):
            read(old, "DELETE FROM shop.secrets")


def test_a_repeated_login_is_refused_once_its_account_is_locked(running):
    running.run("CREATE USER fay IDENTIFIED BY 'pw'")
    login = {"user": "fay", "password": "pw", "ssl_disabled": True}
    with running.connect() as root:
        for _ in range(3):
            running.connect(**login).close()
        read(root, "ALTER USER fay ACCOUNT LOCK")
        with pytest.raises(pymysql.OperationalError):
            running.connect(**login)
