"""`serve --workers`: the writer's process, and how it starts a reader's."""

import os
import pickle
import socket
import subprocess
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from noria.cluster.sharding.shards import server_name
from noria.cluster.workers.board import Board
from noria.cluster.workers.reader import NewReader, ReaderRole
from noria.cluster.workers.supervisor import ReaderArguments, Supervisor
from noria.cluster.workers.writer import WriterRole, writers_share
from noria.embedded import credentials

MOST_WORKERS = 256


class SharedArguments(NamedTuple):
    """What every reader process is given."""

    role: NewReader
    directory: Path
    certificate: tuple[Path, Path]
    memory: int
    readers: int
    server: bytes


def worker_count(text: str) -> int:
    if text == "auto":
        # On two cores, one process does as much as a writer and one reader.
        return min(cores - 1, MOST_WORKERS) if (cores := usable_cores()) > 2 else 0
    if not text.isdecimal() or int(text) > MOST_WORKERS:
        raise ArgumentTypeError(f"{text!r} is not `auto` or a number from 0 to {MOST_WORKERS}")
    return int(text)


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """A container may see all of a machine's cores, and be allowed the time of only a few."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # it is absent, or says "max"
        quota, period = map(int, quota_file.read_text().split())
        return min(cores, ceil(quota / period))
    return cores


def own_memory(options: Namespace) -> int:
    """The budget of the process that the user started."""
    memory: int = options.memory
    return writers_share(memory) if options.workers else memory


@contextmanager
def new_board(options: Namespace) -> Iterator[Board]:
    with TemporaryFile(dir=options.data_dir) as file:
        yield Board(file.fileno(), options.workers)


async def start_readers(
    writer: WriterRole,
    listeners: Sequence[socket.socket],
    options: Namespace,
    role: NewReader = ReaderRole,
) -> Supervisor:
    pair = options.tls_cert, options.tls_key
    certificate = pair if options.tls_cert else credentials.own_certificate(options.data_dir)
    memory = (options.memory - own_memory(options)) // options.workers
    directory = writer.database.store.path
    assert directory is not None
    shared = SharedArguments(role, directory, certificate, memory, options.workers, server_name())
    supervisor = Supervisor(writer, listeners, partial(_spawn, shared))
    await supervisor.start()
    return supervisor


def _spawn(shared: SharedArguments, own: ReaderArguments) -> subprocess.Popen[bytes]:
    # A reader imports what the writer did, and nothing from the current directory besides.
    reader = subprocess.Popen(
        [sys.executable, "-P", "-m", "noria.cli.reader", *map(str, own)],
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        pass_fds=(own.board, own.channel, own.handoff),
        # Ctrl-C reaches the writer alone, which stops the readers in order.
        process_group=0,
    )
    assert reader.stdin is not None
    with reader.stdin:
        pickle.dump(shared, reader.stdin)
    return reader
