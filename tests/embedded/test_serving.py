import gc
import socket
import weakref
from contextlib import closing

import pymysql
import pytest

import noria


@pytest.fixture(autouse=True)
def no_password_from_the_environment(monkeypatch):
    monkeypatch.delenv("NORIA_ROOT_PASSWORD", raising=False)


def client(server, password):
    return pymysql.connect(
        host=server.host,
        port=server.port,
        user="root",
        password=password,
        database="main",
        autocommit=True,
    )


def test_clients_and_the_application_see_each_others_writes(db, story_sql):
    story = db.view(story_sql)
    with db.serve(port=0) as server, client(server, server.password) as remote:
        cursor = remote.cursor()
        for user in range(3, 13, 2):
            cursor.execute("INSERT INTO votes VALUES (%s, 1)", (user,))
            assert story(1) == (("one", user),)
            db.execute("INSERT INTO votes VALUES (?, 1)", (user + 1,))
            cursor.execute(story_sql.replace("?", "1"))
            assert cursor.fetchall() == (("one", user + 1),)


def test_a_directory_with_no_root_serves_the_application_and_no_client_as_root(tmp_path):
    with closing(noria.connect(tmp_path)) as db:
        db.execute("DROP USER root")
    with closing(noria.connect(tmp_path)) as db, db.serve(port=0) as server:
        db.execute("CREATE TABLE t (id INT PRIMARY KEY)")
        assert server.password is None
        with pytest.raises(pymysql.OperationalError, match="1045"):
            client(server, "")


def test_the_defaults_are_loopback_and_a_password(db):
    with db.serve(port=0) as server:
        assert server.host == "127.0.0.1"
        assert server.client_file.stat().st_mode & 0o777 == 0o600
        with pytest.raises(pymysql.OperationalError, match="1045"):
            client(server, "")


def test_a_directory_keeps_its_password_and_closing_frees_the_port(tmp_path):
    with closing(noria.connect(tmp_path)) as db:
        first = db.serve(port=0)
    with closing(noria.connect(tmp_path)) as db:
        second = db.serve(port=first.port)
        assert second.password == first.password
        client(second, first.password).close()


def test_a_port_in_use_is_refused(db):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(noria.OperationalError, match="in use"),
    ):
        db.serve(port=taken.getsockname()[1])


def test_a_database_that_has_served_is_freed_when_it_closes():
    with closing(noria.connect(":memory:")) as db, db.serve(port=0) as server:
        database = weakref.ref(db._link.instance.database)
        client(server, server.password).close()
    with closing(noria.connect(":memory:")) as db, db.serve(port=0) as server:
        db.execute("SELECT 1")  # a thread remembers its last statement
    for _ in range(3):
        gc.collect()
    assert database() is None
