"""A reader of a follower with workers."""

import socket
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from msgspec.msgpack import decode

from noria.cluster.following.addresses import Address
from noria.cluster.following.binlog.copy_state import CopyState
from noria.cluster.following.binlog.defaults import Defaults, read_defaults
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.follower import RIGHTS_KEY
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.binlog.rights import UpstreamRights
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.freshness import Freshness
from noria.cluster.following.replaying import LogHistory
from noria.cluster.following.workers.messages import Fresh, Hurry, RightLost
from noria.cluster.following.workers.router import (
    BinlogReaderRouter,
    FollowingReaderRouter,
    NoriaReaderRouter,
)
from noria.cluster.sharding.history import History
from noria.cluster.sharding.network import Network, PeerSettings
from noria.cluster.workers.board import Board
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.messages import CONTROL, PEER_SOCKET, Job
from noria.cluster.workers.reader import ReaderRole
from noria.cluster.workers.replica import SYNC_POLL_SECONDS, Replica
from noria.engine.catalog.accounts import UNCHECKED
from noria.engine.database import Database
from noria.engine.session import Session
from noria.storage.log import CHECKPOINT_KEY, Body

_Start = tuple[Path, int, Board, int, bytes]


class ReaderSettings(NamedTuple):
    database: str
    max_lag: float
    peers: PeerSettings | None


class _RelayedFreshness(Freshness):
    """The writer makes the probes. What it says of the copy holds here at its published commit."""

    def __init__(self, max_lag: float, link: WorkerLink, replica: Replica) -> None:
        super().__init__(max_lag)
        self._link, self._replica, self._asked_for = link, replica, -inf

    def covers(self, since: float) -> bool:
        return super().covers(since) and self._replica.advance_at_once()

    def wait_for(self, since: float, session: Session) -> bool:
        is_fresh = super().wait_for(since, session)
        self._replica.catch_up_definitions(session)
        return is_fresh

    def hurry(self, since: float) -> None:
        if since > self._asked_for:
            self._asked_for = since
            self._link.send(CONTROL, Hurry(since))


class _FollowingReader(ReaderRole):
    address: Address
    """The writer sends it before any client."""

    def __init__(self, settings: ReaderSettings, *start: *_Start) -> None:
        super().__init__(*start)
        self.freshness: Freshness = _RelayedFreshness(settings.max_lag, self.link, self.replica)
        self._peers = settings.peers

    @abstractmethod
    def _new_router(self, session: Session) -> FollowingReaderRouter: ...

    def _dial_peers(self, history: History) -> None:
        if self._peers is not None:
            self._network = Network(self.shards, history, self._peers)

    def router(self, session: Session) -> FollowingReaderRouter:
        router = self._new_router(session)
        router.connect(self.link, self.replica)
        router.shards = self.shards
        return router

    def take_peer(self, kind: bytes, peer: socket.socket) -> None:
        if kind == PEER_SOCKET:
            with peer:
                self._network.welcome(peer)
        else:
            super().take_peer(kind, peer)

    def _obey(self, message: Any) -> None:
        if isinstance(message, Fresh):
            self.address = message.address
            self.freshness.move_to(message.as_of)
        else:
            super()._obey(message)


class NoriaReader(_FollowingReader):
    def __init__(self, settings: ReaderSettings, *start: *_Start) -> None:
        super().__init__(settings, *start)
        self._dial_peers(LogHistory(self.database.store.log))

    def _new_router(self, session: Session) -> FollowingReaderRouter:
        return NoriaReaderRouter(session, self.freshness, lambda: self.address)


class _RelayedCopy(CopyState):
    def __init__(self, local: Database, database: str, flavor: Flavor, replica: Replica) -> None:
        super().__init__(local, database, flavor)
        self._replica = replica
        self.unreadable_ids: set[int] = set()

    def unreadable(self) -> set[int]:
        return self.unreadable_ids

    def wait_for(self, position: Position, session: Session, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not self.covers(position) and monotonic() < deadline:
            self._replica.advance(session)
            if not self.covers(position):
                session.sleep(SYNC_POLL_SECONDS)
        return self.covers(position)


class BinlogReader(_FollowingReader):
    """It asks the upstream for its sessions' rights, and forgets them when the writer does."""

    def __init__(self, flavor: Flavor, settings: ReaderSettings, *start: *_Start) -> None:
        super().__init__(settings, *start)
        database, self.flavor = self.database, flavor
        self.copy = _RelayedCopy(database, settings.database, flavor, self.replica)
        self.rights = UpstreamRights(
            database, self.copy, settings.max_lag, lambda: self.link.send(CONTROL, RightLost())
        )
        self._forget_rights(database.store.metadata()[RIGHTS_KEY])
        self.replica.on_commits = self._follow
        self._dial_peers(self.copy)

    def require_defaults(self, client: Forwarder) -> None:
        """A client may log in before the writer has read the upstream's settings."""
        if not self._has_defaults:
            with closing(client.log_in()) as link:
                self._adopt_defaults(read_defaults(link))

    def _new_router(self, session: Session) -> FollowingReaderRouter:
        return BinlogReaderRouter(session, self)

    def _run_job(self, job: Job, session: Session) -> object:
        """This reader knows the rights of an account only while it serves that account."""
        if job.account == UNCHECKED:
            return super()._run_job(job, session)
        accounts, name = self.database.accounts.by_name, f"job {job.serial}"
        accounts[name] = job.rights
        try:
            return super()._run_job(job._replace(account=name), session)
        finally:
            del accounts[name]

    def _follow(self, bodies: Sequence[Body]) -> None:
        for body in bodies:
            metadata = body.metadata or {}
            if CHECKPOINT_KEY in metadata:
                self.copy.reach(metadata[CHECKPOINT_KEY], body.commit)
            if news := metadata.get(RIGHTS_KEY):
                self._forget_rights(news)

    def _forget_rights(self, news: bytes) -> None:
        self.copy.unreadable_ids, defaults = decode(news, type=tuple[set[int], Defaults | None])
        self._has_defaults = defaults is not None
        if defaults is not None:
            self._adopt_defaults(defaults)
        self.rights.forget()

    def _adopt_defaults(self, defaults: Defaults) -> None:
        self.database.variables.update(defaults.variables)
        self.copy.ignores_case = defaults.ignores_case
