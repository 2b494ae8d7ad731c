"""Throw-away servers on loopback: a real `noria serve`, MySQL 8.4 and MariaDB."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql
import pytest

from tests import install_mysql

HOST = "127.0.0.1"
NORIA = [sys.executable, "-m", "noria"]
START_SECONDS = 60
GTIDS = "--gtid-mode=ON", "--enforce-gtid-consistency=ON"


@dataclass
class Server:
    port: int
    password: str = ""
    process: subprocess.Popen | None = None
    directory: Path | None = None
    log: Path | None = None

    @property
    def address(self):
        """Keyword arguments that PyMySQL, mysqlclient and mysql-connector all accept."""
        return {"host": HOST, "port": self.port, "user": "root", "password": self.password}

    def connect(self, database=None, **options):
        defaults = {"autocommit": True, "ssl_disabled": "ssl" not in options, "read_timeout": 60}
        return pymysql.connect(**self.address | defaults | options, database=database)

    def run(self, *statements, database=None):
        """Run the statements on a new connection, and give the last one's rows."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()

    def counter(self, name):
        return int(self.run(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1])

    def kill(self):
        self.process.kill()
        self.process.wait()


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def environment(password):
    """With None, the server chooses root's password or keeps the one it has."""
    variables = {name: value for name, value in os.environ.items() if name != "NORIA_ROOT_PASSWORD"}
    return variables if password is None else variables | {"NORIA_ROOT_PASSWORD": password}


def program(name):
    """The path of a program, such as one of MariaDB's. Skips the test if it is not installed."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def mysql_program(name):
    """The path of MySQL's `mysql`, say, which on the PATH may be MariaDB's under that name."""
    if not install_mysql.EMPTY_DATA.exists():
        pytest.skip("MySQL is not installed; `make mysql` installs it")
    return str(install_mysql.PROGRAMS / name)


def wait_until(condition, seconds=START_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "what the test waited for did not happen"
        time.sleep(0.02)


@contextmanager
def noria(*flags, directory=None, password=""):
    with tempfile.TemporaryDirectory() as scratch:
        directory = directory or Path(scratch, "data")
        server = Server(free_port(), password, directory=directory, log=Path(scratch, "log"))
        command = [*NORIA, "serve", f"--data-dir={directory}", f"--port={server.port}", *flags]
        with _running(server, command, ready="Connect with", env=environment(password)):
            yield server
        assert "failed, and was reset" not in server.log.read_text(), server.log.read_text()


@contextmanager
def mariadb(*flags):
    install, daemon = program("mariadb-install-db"), program("mariadbd")
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(free_port(), directory=Path(scratch, "data"), log=Path(scratch, "log"))
        shared = ["--no-defaults", f"--datadir={server.directory}"]
        subprocess.run(
            [install, *shared, "--auth-root-authentication-method=normal", "--skip-test-db"],
            check=True,
            capture_output=True,
        )
        command = [
            daemon,
            *shared,
            *(["--user=root"] if os.geteuid() == 0 else []),
            f"--socket={scratch}/socket",
            f"--port={server.port}",
            f"--bind-address={HOST}",
            "--character-set-server=utf8mb4",
            *flags,
        ]
        with _running(server, command, ready="ready for connections"):
            yield server


@contextmanager
def mysql(*flags):
    """MySQL 8.4, with a row binlog and GTIDs. It is slow to start: see `mysql_server`."""
    daemon = mysql_program("mysqld")
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(free_port(), directory=Path(scratch, "data"), log=Path(scratch, "log"))
        shutil.copytree(install_mysql.EMPTY_DATA, server.directory)
        command = [
            daemon,
            *install_mysql.SERVER_FLAGS,
            f"--datadir={server.directory}",
            f"--socket={scratch}/socket",
            f"--port={server.port}",
            f"--bind-address={HOST}",
            "--mysqlx=OFF",
            "--performance-schema=OFF",
            "--innodb-doublewrite=OFF",
            "--innodb-flush-log-at-trx-commit=0",
            "--sync-binlog=0",
            *GTIDS,
            *flags,
        ]
        with _running(server, command, ready="ready for connections"):
            yield server


@contextmanager
def _running(server, command, ready, env=None):
    with server.log.open("wb") as log:
        server.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        wait_until(lambda: ready in server.log.read_text() or server.process.poll() is not None)
        assert server.process.poll() is None, server.log.read_text()
        yield
    finally:
        server.kill()
