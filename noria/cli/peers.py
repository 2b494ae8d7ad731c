"""`noria serve --follow --peer`: followers that divide the costly keys among them."""

import asyncio
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from noria.cli.options import Refusal, port
from noria.cluster.sharding.network import PeerSettings, accept_peers, tls_contexts


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("peers").add_argument
    add(
        "--peer",
        type=_address,
        action="append",
        metavar="HOST:PORT",
        help="another follower of the same upstream, to divide keys with; repeat it for each",
    )
    add("--peer-listen", type=_address, metavar="HOST:PORT", help="where the peers reach this one")
    add(
        "--peer-key",
        type=Path,
        metavar="PEM",
        help="a certificate and its private key, which all the peers share and no one else has",
    )


@contextmanager
def listening(
    options: Namespace, listen: Callable[[str, int, str], socket.socket]
) -> Iterator[socket.socket | None]:
    given = options.peer, options.peer_listen, options.peer_key
    if not any(given):
        yield None
        return
    if not (all(given) and options.follow):
        raise Refusal("--peer, --peer-listen and --peer-key must be given together, with --follow")
    try:
        tls_contexts(options.peer_key)
    except OSError as error:
        message = f"{options.peer_key} must hold a certificate and its key: {error.strerror}"
        raise Refusal(message) from None
    host, number = options.peer_listen
    with listen(host, number, "--peer-listen") as listener:
        yield listener


def settings_of(options: Namespace) -> PeerSettings | None:
    return PeerSettings(options.peer_key, options.peer) if options.peer else None


@contextmanager
def accepting(
    listener: socket.socket | None, take: Callable[[socket.socket, int], None]
) -> Iterator[None]:
    task = None if listener is None else asyncio.create_task(accept_peers(listener, take))
    try:
        yield
    finally:
        if task is not None:
            task.cancel()


def _address(text: str) -> tuple[str, int]:
    host, _, number = text.rpartition(":")
    if not host:
        raise ArgumentTypeError(f"{text!r} is not HOST:PORT")
    return host.removeprefix("[").removesuffix("]"), port(number)
