"""`serve --workers`: the writer's process, and how it starts a reader's."""

import os
import socket
import subprocess
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from noria.cluster.workers.board import Board
from noria.cluster.workers.supervisor import Inheritance, Supervisor
from noria.cluster.workers.writer import WriterDatabase
from noria.embedded import credentials

MOST_WORKERS = 256


def worker_count(text: str) -> int:
    if not text.isdecimal() or int(text) > MOST_WORKERS:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {MOST_WORKERS}")
    return int(text)


@contextmanager
def open_writer(options: Namespace) -> Iterator[WriterDatabase]:
    with TemporaryFile(dir=options.data_dir) as file:
        board = Board(file.fileno(), options.workers)
        with closing(WriterDatabase(options.data_dir, options.memory, board)) as database:
            yield database


async def start_readers(
    database: WriterDatabase, listeners: Sequence[socket.socket], options: Namespace
) -> Supervisor:
    directory: Path = options.data_dir
    pair = options.tls_cert, options.tls_key
    certificate, key = pair if options.tls_cert else credentials.own_certificate(directory)
    shared = [directory, certificate, key, database.reader_memory, options.workers]
    supervisor = Supervisor(database, listeners, partial(_spawn, shared))
    await supervisor.start()
    return supervisor


def _spawn(shared: list[object], inheritance: Inheritance) -> subprocess.Popen[bytes]:
    # A reader imports what the writer did, and nothing from the current directory besides.
    command = [sys.executable, "-P", "-m", "noria.cli.reader", *map(str, (*shared, *inheritance))]
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        pass_fds=(inheritance.board, inheritance.channel, inheritance.door),
        # Ctrl-C reaches the writer alone, which stops the readers in order.
        process_group=0,
    )
