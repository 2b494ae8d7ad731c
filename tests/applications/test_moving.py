"""The commands of docs/moving.md, from a MariaDB that has an application's database."""

import os
import shlex
import subprocess

import pytest

from tests import manual, servers
from tests.cluster.following.followers import BINLOG

_, BY_DUMP, BEHIND_A_FOLLOWER = manual.blocks("docs/moving.md", "sh")
SHOP = {"user": "shop", "password": "secret"}


@pytest.fixture(scope="module")
def old():
    with servers.mariadb(*BINLOG, "--server-id=1") as server:
        server.run(
            "DELETE FROM mysql.global_priv WHERE user = ''",
            "FLUSH PRIVILEGES",
            "CREATE DATABASE shop",
            "CREATE TABLE shop.item (id INT PRIMARY KEY AUTO_INCREMENT, name TEXT)",
            "INSERT INTO shop.item (name) VALUES ('Café')",
            "CREATE USER shop IDENTIFIED BY 'secret'",
            "GRANT ALL ON shop.* TO shop",
        )
        yield server


def run(script, folder, old, **variables):
    for name, program in ("mysql", "mariadb"), ("mysqldump", "mariadb-dump"):
        script = f'{name}() {{ {shlex.quote(servers.program(program))} "$@"; }}\n{script}'
    variables["OLD"] = f"--no-defaults --host={servers.HOST} --port={old.port} --user=root"
    subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | variables, check=True)


def add_an_item(server):
    with server.connect("shop", **SHOP) as connection, connection.cursor() as cursor:
        cursor.execute("INSERT INTO item (name) VALUES ('Tea')")
        cursor.execute("SELECT * FROM item")
        return cursor.fetchall()


def test_a_dump_moves_the_rows_and_the_application_logs_in(old, tmp_path):
    before = old.run("SELECT * FROM shop.item")
    with servers.noria() as new:
        options = f"--defaults-file={new.directory}/client.cnf"
        run(BY_DUMP, tmp_path, old, NEW=options, SHOP_PASSWORD=SHOP["password"])
        assert add_an_item(new) == (*before, (len(before) + 1, "Tea"))


def test_a_follower_copies_the_rows_and_passes_writes_on(old, tmp_path, monkeypatch):
    monkeypatch.setenv("NORIA_FOLLOW_PASSWORD", "copy")
    script, flags = BEHIND_A_FOLLOWER.split("noria serve")
    run(script, tmp_path, old)
    with servers.noria(*flags.replace("db1", f"{servers.HOST}:{old.port}").split()) as follower:
        assert add_an_item(follower) == old.run("SELECT * FROM shop.item")
        servers.wait_until(lambda: follower.counter("Noria_follower_local_tables") == 1)
