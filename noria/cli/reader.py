"""A reader process of `serve --workers`. Only the writer starts one."""

import asyncio
import signal
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import uvloop

from noria.cli import process
from noria.cli.options import load_certificate
from noria.cluster.workers.board import Board
from noria.cluster.workers.reader import ReaderRole, start_reader


async def _serve(arguments: Sequence[str]) -> None:
    directory, certificate, key = map(Path, arguments[:3])
    memory, readers, number, board, channel, handoff = map(int, arguments[3:])
    tls = load_certificate(certificate, key)
    reader = ReaderRole(directory, memory, Board(board, readers), number)
    process.calm_collector()
    sockets = socket.socket(fileno=channel), socket.socket(fileno=handoff)
    server = await start_reader(reader, *sockets, tls)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, server.stop)
    await server.run()
    reader.database.cache_maintenance.save()


if __name__ == "__main__":
    process.prepare()
    uvloop.run(_serve(sys.argv[1:]))
