"""A reader process of `serve --workers`. Only the writer starts one."""

import asyncio
import pickle
import signal
import socket
import sys

import uvloop

from noria.cli import process
from noria.cli.options import load_certificate
from noria.cli.workers import SharedArguments
from noria.cluster.workers.board import Board
from noria.cluster.workers.reader import start_reader
from noria.cluster.workers.supervisor import ReaderArguments


async def _serve(shared: SharedArguments, own: ReaderArguments) -> None:
    tls, board = load_certificate(*shared.certificate), Board(own.board, shared.readers)
    reader = shared.role(shared.directory, shared.memory, board, own.number, shared.server)
    process.calm_collector()
    sockets = socket.socket(fileno=own.channel), socket.socket(fileno=own.handoff)
    server = await start_reader(reader, *sockets, tls)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, server.stop)
    await server.run()
    reader.database.cache_maintenance.save()


if __name__ == "__main__":
    process.prepare()
    uvloop.run(_serve(pickle.load(sys.stdin.buffer), ReaderArguments(*map(int, sys.argv[1:]))))
