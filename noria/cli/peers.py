"""`noria serve --follow --peer`: followers that divide the costly keys among them."""

import secrets
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from noria.cli.options import Refusal, port
from noria.cluster.sharding.network import Network, connected, tls_contexts
from noria.cluster.sharding.shards import Shards

if TYPE_CHECKING:
    from noria.cluster.following.follower import Follower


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
) -> Iterator[Network | None]:
    given = options.peer, options.peer_listen, options.peer_key
    if not any(given):
        yield None
        return
    if not (all(given) and options.follow):
        raise Refusal("--peer, --peer-listen and --peer-key must be given together, with --follow")
    try:
        contexts = tls_contexts(options.peer_key)
    except OSError as error:
        message = f"{options.peer_key} must hold a certificate and its key: {error.strerror}"
        raise Refusal(message) from None
    host, number = options.peer_listen
    with listen(host, number, "--peer-listen") as listener:
        yield Network(listener, options.peer, *contexts)


@asynccontextmanager
async def joined(follower: "Follower", network: Network | None) -> AsyncIterator[None]:
    if network is None:
        yield
        return
    follower.shards = Shards(follower.database, follower, secrets.token_bytes(16))
    async with connected(follower.shards, network):
        yield


def _address(text: str) -> tuple[str, int]:
    host, _, number = text.rpartition(":")
    if not host:
        raise ArgumentTypeError(f"{text!r} is not HOST:PORT")
    return host.removeprefix("[").removesuffix("]"), port(number)
