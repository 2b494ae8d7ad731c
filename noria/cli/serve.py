"""Serve a data directory to MySQL clients."""

import asyncio
import errno
import shlex
import signal
import socket
import ssl
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

import uvloop

from mysql_adapter.listeners import listen, listen_at
from mysql_adapter.server import Server
from noria.cli import follow, peers, process, retention, workers
from noria.cli.options import DEFAULT_DATA_DIRECTORY, Refusal, load_certificate, port, size
from noria.cluster.workers.supervisor import Supervisor
from noria.cluster.workers.writer import WriterRole
from noria.embedded import credentials
from noria.engine.database import Database
from noria.insight import web


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--data-dir",
        type=Path,
        default=DEFAULT_DATA_DIRECTORY,
        metavar="DIR",
        help="where the data lives; created if absent (default: %(default)s)",
    )
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=port, default=3306, help="0 picks a free one (default: %(default)s)")
    add("--socket", type=Path, metavar="PATH", help="also listen on a Unix socket at this path")
    add(
        "--memory",
        type=size,
        default="1G",
        metavar="SIZE",
        help="the budget for cached state, such as 512M (default: %(default)s)",
    )
    add("--http-port", type=port, metavar="PORT", help="serve a status page and Prometheus metrics")
    add(
        "--http-host",
        default="127.0.0.1",
        metavar="HOST",
        help="the address for --http-port, which asks for no password (default: %(default)s)",
    )
    add(
        "--workers",
        type=workers.worker_count,
        default=0,
        metavar="N",
        help="serve reads from N processes, beside one that writes; `auto` suits the cores",
    )
    add("--tls-cert", type=Path, metavar="PEM", help="a certificate, in place of a generated one")
    add("--tls-key", type=Path, metavar="PEM", help="the certificate's private key")
    follow.configure(parser)
    peers.configure(parser)
    retention.configure(parser)


def run(options: Namespace) -> None:
    directory: Path = options.data_dir
    if (options.tls_cert is None) != (options.tls_key is None):
        raise Refusal("--tls-cert and --tls-key must be given together")
    tls = options.tls_cert and load_certificate(options.tls_cert, options.tls_key)
    upstreams = follow.addresses_of(options) if options.follow else []
    process.prepare()
    with (
        _listen_for_clients(options) as listeners,
        _listen_for_http(options) as http,
        peers.listening(options, _listen) as peer_listener,
    ):
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"cannot use {directory} as a directory: {error.strerror}") from None
        if upstreams:
            tls = tls or load_certificate(*credentials.own_certificate(directory))
            uvloop.run(follow.serve(options, upstreams, listeners, http, tls, peer_listener))
            return
        with _open(options) as database, retention.applied(database, options):
            tls = tls or load_certificate(*credentials.own_certificate(directory))
            credentials.set_up_root(database, directory, listeners[0], None)
            work = _serve(database, options, listeners, tls)
            if http is not None:
                work = web.serve_during(work, database, http, options.http_host, listeners[0])
                print(f"The status page is at {web.url_of(http)}")
            uvloop.run(work)


@contextmanager
def _open(options: Namespace) -> Iterator[Database]:
    with ExitStack() as stack:
        database = Database(options.data_dir, workers.own_memory(options))
        stack.callback(database.close)
        if options.workers:
            WriterRole(database, stack.enter_context(workers.new_board(options)))
        yield database


async def _serve(
    database: Database, options: Namespace, listeners: list[socket.socket], tls: ssl.SSLContext
) -> None:
    directory: Path = options.data_dir
    server: Server | Supervisor
    if isinstance(database.role, WriterRole):
        server = await workers.start_readers(database.role, listeners, options)
    else:
        server = Server(database, listeners, tls=tls)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, server.stop)
    process.calm_collector()
    host, number = listeners[0].getsockname()[:2]
    client_file = shlex.quote(str((directory / credentials.CLIENT_FILE).resolve()))
    print(f"Noria is serving {directory} on {host} port {number}. Connect with:")
    print(f"  mysql --defaults-file={client_file}", flush=True)
    await server.run()


@contextmanager
def _listen_for_clients(options: Namespace) -> Iterator[list[socket.socket]]:
    """The TCP port comes first."""
    with ExitStack() as stack:
        listeners = [stack.enter_context(_listen(options.host, options.port))]
        if (path := options.socket) is not None:
            try:
                listeners.append(stack.enter_context(listen_at(path)))
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    raise Refusal(f"{path} is in use; choose another path with --socket") from None
                raise Refusal(f"cannot listen at {path}: {error.strerror or error}") from None
        yield listeners


def _listen_for_http(options: Namespace) -> AbstractContextManager[socket.socket | None]:
    if options.http_port is None:
        return nullcontext()
    return _listen(options.http_host, options.http_port, "--http-port")


def _listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    try:
        return listen(host, port)
    except UnicodeError:
        raise Refusal(f"{host!r} is not a host name") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(f"port {port} on {host} is in use; choose another with {flag}") from None
        raise Refusal(f"cannot listen on {host} port {port}: {error.strerror}") from None
