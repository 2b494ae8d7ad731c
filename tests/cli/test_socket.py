import socket
import stat
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import mysql.connector
import pymysql
import pytest

from noria.cli.main import main
from tests import servers


@pytest.fixture
def path():
    """pytest's own folders have names that are too long for a socket."""
    with TemporaryDirectory() as folder:
        yield Path(folder, "noria.sock")


def connect(path, **options):
    return pymysql.connect(unix_socket=str(path), ssl_disabled=True, autocommit=True, **options)


@pytest.mark.parametrize("flags", [[], ["--workers=1"]], ids=["alone", "workers"])
def test_a_client_of_the_socket_logs_in_from_localhost(path, flags):
    with servers.noria(f"--socket={path}", *flags) as server:
        server.run("CREATE USER app@localhost IDENTIFIED BY 'secret'")
        assert path.stat().st_mode & stat.S_IWOTH
        with connect(path, user="app", password="secret") as connection:
            cursor = connection.cursor()
            cursor.execute("SELECT USER(), @@socket, @@port")
            assert cursor.fetchall() == (("app@localhost", str(path), server.port),)
        with pytest.raises(pymysql.OperationalError, match="1045"):
            connect(path, user="app", password="wrong")
        with mysql.connector.connect(
            unix_socket=str(path),
            user="app",
            password="secret",
            auth_plugin="caching_sha2_password",
            ssl_disabled=True,
        ) as connection:
            assert connection.is_connected()
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert not path.exists()


def test_the_socket_of_a_killed_server_is_replaced(path):
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind(str(path))
    with servers.noria(f"--socket={path}"):
        client = [servers.program("mariadb"), "--no-defaults", f"--socket={path}", "-uroot"]
        assert subprocess.check_output([*client, "-Ne", "SELECT 1"]) == b"1\n"


def refusal(path, capsys):
    assert main(["serve", f"--data-dir={path.parent}/data", "--port=0", f"--socket={path}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.fixture(autouse=True)
def leave_this_process_as_it_is(monkeypatch):
    monkeypatch.setattr("noria.cli.process.prepare", lambda: None)


def test_another_servers_socket_is_left_alone(path, capsys):
    with socket.socket(socket.AF_UNIX) as other, socket.socket(socket.AF_UNIX) as client:
        other.bind(str(path))
        other.listen()
        assert "in use" in refusal(path, capsys)
        client.connect(str(path))


def test_a_path_that_cannot_be_a_socket_gets_one_line(path, capsys):
    path.write_text("notes")
    assert "not a socket" in refusal(path, capsys)
    assert path.read_text() == "notes"
    assert "too long" in refusal(path.with_name("x" * 200), capsys)
    assert "No such file" in refusal(path.parent / "absent" / "noria.sock", capsys)
