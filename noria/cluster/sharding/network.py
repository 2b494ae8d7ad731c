"""Peers over TCP. Each dials all the others, and asks only on the connections that it dialled.

All share one certificate and its key, and each side of a connection must prove that it has them.
"""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic
from typing import NamedTuple
from weakref import WeakSet

from noria.cluster.sharding.peer import Peer
from noria.cluster.sharding.shards import Shards

log = logging.getLogger(__name__)

REDIAL_SECONDS = 1.0
_CONNECT_SECONDS = 5.0
_LONGEST_SILENCE = 10.0
"""Then the connection is given up, and the peer's keys go to the others."""


class Network(NamedTuple):
    listener: socket.socket
    addresses: Sequence[tuple[str, int]]
    server_tls: ssl.SSLContext
    client_tls: ssl.SSLContext


def tls_contexts(key: Path) -> tuple[ssl.SSLContext, ssl.SSLContext]:
    """The server's and the client's, from a file that has a certificate and its private key."""
    contexts = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for context in contexts:
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname, context.verify_mode = False, ssl.CERT_REQUIRED
        context.load_cert_chain(key, password="")
        context.load_verify_locations(key)
    return contexts


@asynccontextmanager
async def connected(shards: Shards, network: Network) -> AsyncIterator[None]:
    links: WeakSet[Peer] = WeakSet()

    def accept() -> Peer:
        links.add(link := shards.new_link(may_ask=False))
        return link

    # Accepted sockets inherit it. A peer that was cut off never closes its connection.
    network.listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    server = await asyncio.get_running_loop().create_server(
        accept,
        sock=network.listener.dup(),
        ssl=network.server_tls,
        ssl_handshake_timeout=_CONNECT_SECONDS,
    )
    dialling = [asyncio.create_task(_dial(shards, network, *each)) for each in network.addresses]
    try:
        yield
    finally:
        server.close()
        for task in dialling:
            task.cancel()
        for link in links:
            link.close()
        await asyncio.gather(*dialling, return_exceptions=True)
        shards.close()


async def _dial(shards: Shards, network: Network, host: str, port: int) -> None:
    loop, reported = asyncio.get_running_loop(), ""
    while True:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                dialled = loop.create_connection(
                    shards.new_link, host, port, ssl=network.client_tls
                )
                _, peer = await dialled
            problem = await _watch(peer)
        except (OSError, UnicodeError) as error:
            problem = str(error) or "it does not answer"
        if problem != reported:
            log.warning("The peer at %s port %d is not used: %s", host, port, reported := problem)
        await asyncio.sleep(REDIAL_SECONDS)


async def _watch(peer: Peer) -> str:
    """Gives the reason why the connection has ended."""
    try:
        while not peer.lost.done():
            if monotonic() - peer.silent_since > _LONGEST_SILENCE:
                return "it has stopped answering"
            await asyncio.wait([peer.lost], timeout=REDIAL_SECONDS)
    finally:
        peer.close()
    return "it has closed the connection" if peer.name else "it runs another release of Noria"
