"""`serve --workers`: the writer's process, and how it starts a reader's."""

import os
import socket
import subprocess
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

from noria.cluster.workers.board import Board
from noria.cluster.workers.supervisor import ReaderArguments, Supervisor
from noria.cluster.workers.writer import WriterRole
from noria.embedded import credentials
from noria.engine.database import Database

MOST_WORKERS = 256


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


@contextmanager
def open_writer(options: Namespace) -> Iterator[Database]:
    with TemporaryFile(dir=options.data_dir) as file:
        board = Board(file.fileno(), options.workers)
        with closing(WriterRole(options.data_dir, options.memory, board).database) as database:
            yield database


async def start_readers(
    writer: WriterRole, listeners: Sequence[socket.socket], options: Namespace
) -> Supervisor:
    directory: Path = options.data_dir
    pair = options.tls_cert, options.tls_key
    certificate, key = pair if options.tls_cert else credentials.own_certificate(directory)
    shared = [directory, certificate, key, writer.reader_memory, options.workers]
    supervisor = Supervisor(writer, listeners, partial(_spawn, shared))
    await supervisor.start()
    return supervisor


def _spawn(shared: list[object], own: ReaderArguments) -> subprocess.Popen[bytes]:
    # A reader imports what the writer did, and nothing from the current directory besides.
    command = [sys.executable, "-P", "-m", "noria.cli.reader", *map(str, (*shared, *own))]
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        pass_fds=(own.board, own.channel, own.handoff),
        # Ctrl-C reaches the writer alone, which stops the readers in order.
        process_group=0,
    )
