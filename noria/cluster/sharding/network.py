"""Peers over TCP. Each dials all the others, and asks only on the connections that it dialled.

All share one certificate and its key, and each side of a connection must prove that it has them.
A server's workers share one port, so before TLS the caller sends a byte: the number of a worker.
"""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple, TypeAlias
from weakref import WeakSet

from mysql_adapter.listeners import accept_clients
from noria.cluster.sharding.history import History
from noria.cluster.sharding.messages import Hello
from noria.cluster.sharding.peer import Peer
from noria.cluster.sharding.shards import Shards

log = logging.getLogger(__name__)

REDIAL_SECONDS = 1.0
_CONNECT_SECONDS = 5.0
_LONGEST_SILENCE = 10.0
"""Then the connection is given up, and the peer's keys go to the others."""

PeerAddress: TypeAlias = tuple[str, int]


class PeerSettings(NamedTuple):
    key: Path
    addresses: Sequence[PeerAddress]


def tls_contexts(key: Path) -> tuple[ssl.SSLContext, ssl.SSLContext]:
    """The server's and the client's, from a file that has a certificate and its private key."""
    contexts = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for context in contexts:
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname, context.verify_mode = False, ssl.CERT_REQUIRED
        context.load_cert_chain(key, password="")
        context.load_verify_locations(key)
    return contexts


async def accept_peers(listener: socket.socket, take: Callable[[socket.socket, int], None]) -> None:
    """Lend `take` each caller's socket, with the worker that it wants, until cancelled."""

    async def read_number(caller: socket.socket) -> None:
        with caller, suppress(OSError):
            async with asyncio.timeout(_CONNECT_SECONDS):
                number = await asyncio.get_running_loop().sock_recv(caller, 1)
            if number:
                take(caller, number[0])

    async def start_reading(caller: socket.socket) -> None:
        group.create_task(read_number(caller))

    async with asyncio.TaskGroup() as group:
        await accept_clients([listener], start_reading)


class Network:
    """One process's connections to the other servers."""

    def __init__(self, shards: Shards, history: History, settings: PeerSettings) -> None:
        """Create it on the event loop. It starts to dial."""
        self._shards, self._history, self._loop = shards, history, asyncio.get_running_loop()
        self._server_tls, self._client_tls = tls_contexts(settings.key)
        self._tasks: set[asyncio.Task[None]] = set()
        self._accepted: WeakSet[Peer] = WeakSet()
        self._processes: dict[PeerAddress, int] = {}
        """How many each server has, as it last said."""
        self._dialled: set[tuple[PeerAddress, int]] = set()
        for address in settings.addresses:
            self._dial_each(address, 1)

    def welcome(self, caller: socket.socket) -> None:
        self._start(self._accept(caller.dup()))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for link in self._accepted:
            link.close()
        self._shards.close()

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _accept(self, caller: socket.socket) -> None:
        self._accepted.add(link := self._shards.new_link(self._history, lambda *_: None))
        with suppress(OSError):  # the caller reports it
            await self._loop.connect_accepted_socket(
                lambda: link, caller, ssl=self._server_tls, ssl_handshake_timeout=_CONNECT_SECONDS
            )

    def _dial_each(self, address: PeerAddress, processes: int) -> None:
        self._processes[address] = processes
        for number in range(processes):
            if (address, number) not in self._dialled:
                self._dialled.add((address, number))
                self._start(self._keep_dialling(address, number))

    def _join(self, address: PeerAddress, peer: Peer, hello: Hello) -> None:
        if hello.server != self._shards.hello.server:  # a list of all the peers includes this one
            self._shards.join(peer, hello)
            self._dial_each(address, hello.processes)

    async def _keep_dialling(self, address: PeerAddress, number: int) -> None:
        reported = ""
        while number < self._processes[address]:
            try:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    peer = await self._dial(address, number)
                problem = await _watch(peer)
            except (OSError, UnicodeError) as error:
                problem = str(error) or "it does not answer"
            if problem != reported and not (number or self._shards.hello.number):
                log.warning("The peer at %s port %d is not used: %s", *address, reported := problem)
            await asyncio.sleep(REDIAL_SECONDS)
        self._dialled.remove((address, number))

    async def _dial(self, address: PeerAddress, number: int) -> Peer:
        plain, _ = await self._loop.create_connection(asyncio.Protocol, *address)
        connected = plain.get_extra_info("socket").dup()
        plain.close()
        connected.send(bytes([number]))
        link = self._shards.new_link(self._history, partial(self._join, address))
        await self._loop.create_connection(
            lambda: link, sock=connected, ssl=self._client_tls, server_hostname=""
        )
        return link


async def _watch(peer: Peer) -> str:
    """Gives the reason why the connection has ended."""
    try:
        while not peer.lost.done():
            if monotonic() - peer.silent_since > _LONGEST_SILENCE:
                return "it has stopped answering"
            await asyncio.wait([peer.lost], timeout=REDIAL_SECONDS)
    finally:
        peer.close()
    return "it has closed the connection" if peer.hello else "it runs another release of Noria"
