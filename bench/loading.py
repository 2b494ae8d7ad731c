"""Restoring a dump of a million rows, against MariaDB."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.harness import servers
from bench.harness.contenders import DATABASE, connected
from bench.harness.report import Section, at_most, duration, table, times
from bench.harness.rounds import BenchmarkError, Effort, timed
from bench.workloads import sales
from tests.servers import HOST, Server

PROGRAMS = ["mariadbd", "mariadb", "mariadb-dump"]
WANTED = 1.5
CHECK = "SELECT COUNT(*), SUM(amount), MAX(note) FROM sales"


def run(effort: Effort) -> Section:
    size = effort.pick(1_000_000, 5000)
    with TemporaryDirectory() as scratch, servers.noria() as noria, servers.mariadb() as mariadb:
        dump = Path(scratch, "dump.sql")
        with connected(mariadb, "source") as source:
            source.query(sales.TABLE)
            for sql in sales.inserts(size):
                source.query(sql)
            expected = source.query(CHECK)
            _client("mariadb-dump", mariadb, f"--result-file={dump}", "source")
            source.query("DROP DATABASE source")
        theirs, their_cpu = _restore(mariadb, dump)
        ours, our_cpu = _restore(noria, dump)
        if list(noria.run(CHECK, database=DATABASE)) != expected:
            raise BenchmarkError("the restored rows differ from the dumped ones")
    ratio = ours / theirs
    rows = [
        ["Noria", duration(ours), duration(our_cpu), times(ratio), at_most(ratio, WANTED)],
        ["MariaDB", duration(theirs), duration(their_cpu), "", ""],
    ]
    method = f"""`mariadb-dump` writes a table of {size:,} rows, with four columns and a secondary
        index. The `mariadb` client restores it once into each server."""
    return Section(method, [table(["", "Time", "Server CPU", "Ratio", "Target"], rows)])


def _restore(server: Server, dump: Path) -> tuple[float, float]:
    server.run(f"CREATE DATABASE {DATABASE}")
    before = servers.cpu_seconds(server)
    seconds = timed(_client, "mariadb", server, f"--execute=source {dump}", DATABASE)
    return seconds, servers.cpu_seconds(server) - before


def _client(program: str, server: Server, *arguments: str) -> None:
    address = f"--host={HOST}", f"--port={server.port}", "--user=root", "--skip-ssl"
    subprocess.run([program, "--no-defaults", *address, *arguments], check=True)
