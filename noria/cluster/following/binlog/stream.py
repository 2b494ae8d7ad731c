"""The upstream's transactions, in order, from a point that is proved to be in its history."""

from collections import deque
from typing import NamedTuple

from noria.cluster.following.binlog.events import Assembler, Transaction, fingerprint
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.link import UpstreamLink
from noria.errors.following import HISTORY_LOST, UPSTREAM_LOST


class Checkpoint(NamedTuple):
    """A position, and the transaction that led to it. The positions are never changed.

    A server that is reset, restored or replaced gives old GTIDs to new transactions. So a stream
    starts one transaction early, and goes on only if that is the same one as before.
    """

    before: Position
    position: Position
    fingerprint: int | None
    """None if the transaction has not been seen."""


class Stream:
    def __init__(self, link: UpstreamLink, flavor: Flavor, start: Checkpoint) -> None:
        self.link, self.checkpoint = link, start
        """After the transactions that have been taken."""
        self._assembler = Assembler()
        self._received: deque[Transaction] = deque()
        flavor.start_stream(link, start.before)
        self._verify(start)

    def take(self, until: Position | None = None) -> list[Transaction]:
        """The next transactions, stopping if they reach `until`. A heartbeat gives none."""
        received = self._received
        if not received:
            received += self._receive()
        position, taken = self.checkpoint.position.copy(), []
        while received and not (until is not None and position.covers(until)):
            taken.append(transaction := received.popleft())
            if until is not None or not received:
                before = position.copy()
            if not position.add(transaction[0]):
                raise HISTORY_LOST("it has given one GTID to two transactions")
        if taken:
            self.checkpoint = Checkpoint(before, position, fingerprint(taken[-1]))
        return taken

    def _verify(self, start: Checkpoint) -> None:
        reached, found = start.before.copy(), None
        arrived = deque(self._receive())
        while not reached.covers(start.position):
            if not arrived:
                arrived += self._receive()
                continue
            transaction = arrived.popleft()
            reached.add(transaction[0])
            if start.position.has(transaction[0]):
                found = fingerprint(transaction)
            else:
                self._received.append(transaction)  # a replica may log two sources in any order
        if start.fingerprint not in (None, found):
            raise HISTORY_LOST(f"{self.link.address} has another history than the copy")
        self._received += arrived
        self.checkpoint = start._replace(fingerprint=found)

    def _receive(self) -> list[Transaction]:
        try:
            return self._assembler.feed(self.link.packets())
        except EOFError:
            raise UPSTREAM_LOST(self.link.address, "it ended its binlog") from None
