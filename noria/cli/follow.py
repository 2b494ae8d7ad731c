"""`noria serve --follow`: serve a copy of another server."""

import asyncio
import logging
import math
import os
import signal
import socket
import ssl
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mysql_adapter.server import Server
from noria.cli import peers, process, retention, workers
from noria.cli.options import Refusal
from noria.cluster.following.addresses import Address, parse_address
from noria.cluster.sharding.network import Network
from noria.cluster.sharding.shards import Shards, server_name
from noria.cluster.workers.supervisor import Supervisor
from noria.insight import web

if TYPE_CHECKING:
    from noria.cluster.following.follower import Follower

log = logging.getLogger(__name__)

PASSWORD_VARIABLE = "NORIA_FOLLOW_PASSWORD"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("following").add_argument
    add(
        "--follow",
        type=_address,
        action="append",
        metavar="URL",
        help="serve a copy of mysql://user:password@host:port/database; repeat it for failover",
    )
    add(
        "--follow-password-file",
        type=Path,
        metavar="FILE",
        help=f"for URLs that have no password (default: ${PASSWORD_VARIABLE})",
    )
    add(
        "--max-lag",
        type=_seconds,
        default=5.0,
        metavar="SECONDS",
        help="send reads upstream while the copy may be older than this (default: %(default)s)",
    )


def addresses_of(options: Namespace) -> list[Address]:
    if options.backup_to:
        raise Refusal("--follow cannot be used with --backup-to; back up the upstream instead")
    if len({address.database for address in options.follow}) > 1:
        raise Refusal("every --follow must name the same database")
    password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
    if (file := options.follow_password_file) is not None:
        try:
            password = file.read_bytes().removesuffix(b"\n")
        except OSError as error:
            raise Refusal(f"cannot read {file}: {error.strerror}") from None
    return [replace(a, password=password) if a.password is None else a for a in options.follow]


async def serve(
    options: Namespace,
    addresses: list[Address],
    listeners: list[socket.socket],
    http: socket.socket | None,
    tls: ssl.SSLContext,
    peer_listener: socket.socket | None,
) -> None:
    """A copy of Noria that the log can no longer update is replaced, and then served again."""
    from noria.cluster.following.opening import open_follower  # only a follower pays to load it

    loop, outdated = asyncio.get_running_loop(), False
    while True:
        opening = open_follower(
            options.data_dir, workers.own_memory(options), addresses, options.max_lag, outdated
        )
        with closing(await opening) as follower, ExitStack() as stack:
            stack.enter_context(retention.applied(follower.database, options))
            own = [each.dup() for each in listeners]
            server = await _start(follower, options, own, tls, peer_listener, stack)
            follower.on_outdated, stopped = server.stop, asyncio.Event()
            for number in (signal.SIGTERM, signal.SIGINT):
                loop.add_signal_handler(number, _stop, server, stopped)
            if not outdated:
                process.calm_collector()
                _announce(addresses[0], listeners[0], http)
            follower.start()
            work = server.run()
            if http is not None:
                work = web.serve_during(
                    work, follower.database, http.dup(), options.http_host, listeners[0]
                )
            await work
        if stopped.is_set():
            return
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.remove_signal_handler(number)
        log.warning("Starting again from a new checkpoint")
        outdated = True


async def _start(
    follower: "Follower",
    options: Namespace,
    listeners: list[socket.socket],
    tls: ssl.SSLContext,
    peer_listener: socket.socket | None,
    stack: ExitStack,
) -> Server | Supervisor:
    from noria.cluster.following.workers.writer import FollowingWriter

    settings = peers.settings_of(options)
    if options.workers:
        writer = FollowingWriter(follower, stack.enter_context(workers.new_board(options)))
        role = writer.reader_role(settings)
        supervisor = await workers.start_readers(writer, listeners, options, role)
        stack.enter_context(peers.accepting(peer_listener, supervisor.hand_over_peer))
        return supervisor
    if settings is not None:
        follower.shards = Shards(follower.database, server_name())
        network = stack.enter_context(closing(Network(follower.shards, follower.history, settings)))
        stack.enter_context(peers.accepting(peer_listener, lambda peer, _: network.welcome(peer)))
    return Server(follower.database, listeners, tls=tls)


def _stop(server: Server | Supervisor, stopped: asyncio.Event) -> None:
    stopped.set()
    server.stop()


def _announce(upstream: Address, listener: socket.socket, http: socket.socket | None) -> None:
    host, port = listener.getsockname()[:2]
    if http is not None:
        print(f"The status page is at {web.url_of(http)}")
    print(f"Noria is following {upstream} on {host} port {port}. Connect with an upstream account:")
    print(f"  mysql --host={host} --port={port} --user=NAME --password", flush=True)


def _address(text: str) -> Address:
    try:
        return parse_address(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _seconds(text: str) -> float:
    seconds = float(text) if text.replace(".", "", 1).isdecimal() else 0
    if not 0.01 <= seconds < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds, from 0.01")
    return seconds
