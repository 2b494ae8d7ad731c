"""The writer of a follower with workers."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

from mysql_adapter.group_commit import GroupCommit
from noria.cluster.following.binlog.follower import BinlogFollower
from noria.cluster.following.follower import Follower
from noria.cluster.following.workers.messages import Fresh, Hurry
from noria.cluster.following.workers.reader import BinlogReader, NoriaReader, ReaderSettings
from noria.cluster.sharding.network import PeerSettings
from noria.cluster.workers.board import Board
from noria.cluster.workers.messages import CONTROL, PackedResult, Run
from noria.cluster.workers.proxies import ProxySession
from noria.cluster.workers.reader import NewReader
from noria.cluster.workers.writer import ReaderProcess, WriterRole
from noria.engine.results import Result
from noria.engine.router import RoutedStatement
from noria.errors import SqlError
from noria.schema import SessionRelations
from noria.values.types import Value


class FollowingWriter(WriterRole):
    def __init__(self, follower: Follower, board: Board) -> None:
        super().__init__(follower.database, board)
        self.follower = follower
        follower.on_change = self._tell_readers
        self._told: WeakKeyDictionary[ReaderProcess, Fresh] = WeakKeyDictionary()
        self._awaited: WeakKeyDictionary[ReaderProcess, float] = WeakKeyDictionary()
        """The time of each reader's last `Hurry`."""

    def reader_role(self, peers: PeerSettings | None) -> NewReader:
        follower = self.follower
        settings = ReaderSettings(follower.address.database, follower.freshness.max_lag, peers)
        if isinstance(follower, BinlogFollower):
            return partial(BinlogReader, follower.flavor, settings)
        return partial(NoriaReader, settings)

    def new_proxy(
        self, commits: GroupCommit, send: Callable[[object], None], id: int
    ) -> ProxySession:
        return _FollowerProxy(self, commits, send, id)

    def add_reader(self, reader: ReaderProcess) -> None:
        self._tell(reader)
        super().add_reader(reader)

    def receive(self, reader: ReaderProcess, message: object) -> None:
        if isinstance(message, Hurry):
            self._awaited[reader] = message.since
            self.follower.freshness.hurry(message.since)
            self._tell_readers()
        elif isinstance(self.follower, BinlogFollower):
            self.follower.forget_rights()

    def status(self, own: dict[str, Value]) -> dict[str, Value]:
        peers = min((reader.other_servers for reader in self.readers), default=0)
        return super().status(own) | {"Noria_peers": peers}

    def _tell_readers(self) -> None:
        """While some sessions write, probes follow each other closely. Only their readers care."""
        as_of, interval = self.follower.freshness.as_of, self.follower.probe_seconds / 2
        for reader in self.readers:
            told, address = self._told[reader]
            is_awaited = told < min(as_of, self._awaited.get(reader, told))
            if is_awaited or abs(as_of - told) > interval or address is not self.follower.address:
                self._tell(reader)

    def _tell(self, reader: ReaderProcess) -> None:
        self._told[reader] = Fresh(self.follower.freshness.as_of, self.follower.address)
        reader.link.send(CONTROL, self._told[reader])


class _FollowerProxy(ProxySession):
    """It has a follower's router, to check rights and freshness, and no transaction."""

    def __init__(
        self, writer: FollowingWriter, commits: GroupCommit, send: Callable[[object], None], id: int
    ) -> None:
        super().__init__(writer, commits, send, id)
        self._router = writer.follower.router(self._session)
        self._router.start_afresh()

    def execute(self, statement: RoutedStatement) -> Result:
        run_here = partial(self._run_with_readers, statement)
        return self._router.execute(statement._replace(run_here=run_here))

    def catch_up(self) -> bool:
        return self._router.catch_up()

    def start(self, run: Run) -> None:
        assert run.news is not None
        self._router.continue_session(*run.news[3:])
        super().start(run)

    def _finish(self, result: PackedResult | SqlError, relations: SessionRelations) -> None:
        self._router.close()
        self._router.transaction.mirror(False)
        self._router.is_pinned = False
        super()._finish(result, relations)
