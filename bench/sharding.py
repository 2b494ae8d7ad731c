"""How many costly keys workers and peers hold between them, and what a lost peer costs."""

import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import pymysql

from bench.harness.namespaces import Machine, machines
from bench.harness.report import Section, duration, table, target
from bench.harness.rounds import BenchmarkError, Effort
from mysql_adapter.tls import self_signed_certificate
from tests import servers
from tests.cluster import costly
from tests.cluster.clients import Client

MOST_MISSED = 0.05
JUST_FIT, PEERS_HOLD = 0.97, 2.5
_PASSWORD = "bench"
_ROUNDS = 4

Connection = Any


def run(effort: Effort) -> Section:
    memory = effort.pick(8, 2)
    with servers.noria(f"--memory={memory}M") as single:
        single.run("CREATE DATABASE shop", "USE shop", *costly.schema(rows := memory * 300))
        clients = [single.connect("shop")]
        costly.read_all(clients[0], range(rows))
        keys = int(JUST_FIT * Client(single)("SHOW CACHES")[0][2])
        single.run("FLUSH CACHES")
        alone = _missed(clients, keys, clients)
    with servers.noria(f"--memory={memory}M", "--workers=2") as split:
        split.run("CREATE DATABASE shop", "USE shop", *costly.schema(keys))
        clients = [each.connection for each in Client.on_each_worker(split, "shop")]
        shared = _missed(clients, keys, clients[:1])
    fit = target(f"at most {MOST_MISSED:.0%} more", shared <= alone + MOST_MISSED)
    results = [
        ["One process", f"{memory} MiB", keys, f"{alone:.1%}", ""],
        ["Two workers", f"{memory} MiB between them", keys, f"{shared:.1%}", fit],
    ]
    method = f"""Each key is slower to compute than to fetch, and takes about 5 KB. The keys are
        read in a random order, through each process, and misses are counted in the last of
        {_ROUNDS} rounds. The first two rows have {JUST_FIT:.0%} of what one process can hold."""
    with machines(4) as network:
        if network:
            held = int(PEERS_HOLD * keys / JUST_FIT)
            missed, longest = _peers(network, memory, held)
            fit = target(f"{MOST_MISSED:.0%} or less", missed <= MOST_MISSED)
            results.append(["Three peers", f"{memory} MiB each", held, f"{missed:.1%}", fit])
            method += f""" The peers are followers in network namespaces, with {PEERS_HOLD:g} times
                what one can hold. One was then killed, one was cut off, and every row was changed:
                the third gave only right answers, the slowest in {duration(longest)}."""
    return Section(method, [table(["Set-up", "Memory", "Keys", "Reads missed", "Target"], results)])


def _missed(clients: Sequence[Connection], keys: int, counting: Sequence[Connection]) -> float:
    """`counting` has a connection to each server."""
    chance = random.Random(1)
    for _ in range(_ROUNDS):
        before = _status(counting, "Noria_view_misses")
        for client in clients:
            ids = chance.sample(range(keys), keys)
            if costly.read_all(client, ids) != ids:
                raise BenchmarkError("a wrong answer")
    return (_status(counting, "Noria_view_misses") - before) / (keys * len(clients))


def _peers(network: Sequence[Machine], memory: int, keys: int) -> tuple[float, float]:
    """The share of reads that missed, and the slowest read once two peers are lost."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        (key := Path(folder, "peers.pem")).write_bytes(b"".join(self_signed_certificate()))
        first, *others = network
        connect, _ = stack.enter_context(_serving(first, folder, f"--host={first.address}"))
        upstream = connect().cursor()
        for statement in "CREATE DATABASE shop", "USE shop", *costly.schema(keys):
            upstream.execute(statement)
        flags = [f"--follow=mysql://root:{_PASSWORD}@{first.address}", f"--memory={memory}M"]
        flags += [f"--peer-key={key}", *(f"--peer={each.address}:3307" for each in others)]
        started = [
            stack.enter_context(
                _serving(each, folder, f"--peer-listen={each.address}:3307", *flags)
            )
            for each in others
        ]
        clients = [connect(database="shop") for connect, _ in started]
        servers.wait_until(lambda: _status(clients, "Noria_peers") == 6)
        missed = _missed(clients, keys, clients)

        started[1][1].kill()
        others[2].unplug()
        upstream.execute("UPDATE item SET n = -id")
        survivor, longest = started[0][0](database="shop"), 0.0
        for id in range(keys):
            began = perf_counter()
            if costly.read(survivor, id) != -id:
                raise BenchmarkError("a stale answer")
            longest = max(longest, perf_counter() - began)
        return missed, longest


@contextmanager
def _serving(
    machine: Machine, folder: str, *flags: str
) -> Iterator[tuple[Callable[..., Connection], subprocess.Popen[bytes]]]:
    """Clients come by a Unix socket, which reaches into any namespace."""
    home = Path(folder, machine.address)
    socket, log = Path(f"{home}.socket"), Path(f"{home}.log")
    command = [*machine.prefix, *servers.NORIA, "serve", f"--data-dir={home}", f"--socket={socket}"]

    def connect(**options: str) -> Connection:
        login: dict[str, Any] = {"user": "root", "password": _PASSWORD, **options}
        return pymysql.connect(unix_socket=str(socket), autocommit=True, **login)

    with log.open("wb") as output:
        environment = servers.environment(_PASSWORD)
        process = subprocess.Popen(
            [*command, *flags], env=environment, stdout=output, stderr=output
        )
    try:
        servers.wait_until(lambda: "Connect with" in log.read_text() or process.poll() is not None)
        if process.poll() is not None:
            raise BenchmarkError(log.read_text())
        yield connect, process
    finally:
        process.kill()
        process.wait()


def _status(connections: Sequence[Connection], name: str) -> int:
    total = 0
    for connection in connections:
        with connection.cursor() as cursor:
            cursor.execute("SHOW GLOBAL STATUS LIKE %s", [name])
            total += int(cursor.fetchone()[1])
    return total
