"""What sessions and peers need to know of the copy. Workers learn all of it from its commits."""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence

from msgspec.msgpack import decode, encode

from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.binlog.stream import Checkpoint
from noria.cluster.sharding.history import History
from noria.engine.database import Database
from noria.engine.session import Session
from noria.schema import Table
from noria.storage.log import CHECKPOINT_KEY

_MOST_PASSED = 256


def encode_checkpoint(checkpoint: Checkpoint) -> bytes:
    return encode((str(checkpoint.before), str(checkpoint.position), checkpoint.fingerprint))


class CopyState(History):
    def __init__(self, local: Database, database: str, flavor: Flavor) -> None:
        self._shared, self.database, self._flavor = local, database, flavor
        self.ignores_case = False
        """The upstream does, in the names of databases and tables."""
        self._passed: deque[tuple[bytes, int]] = deque(maxlen=_MOST_PASSED)
        """Recent checkpoints, each with the local commit that reached it."""
        self.reach(local.store.metadata().get(CHECKPOINT_KEY), local.store.last_commit)

    @abstractmethod
    def unreadable(self) -> set[int]:
        """The ids of tables that are in the catalog, and must be read upstream for now."""

    @abstractmethod
    def wait_for(self, position: Position, session: Session, seconds: float) -> bool: ...

    def readable_tables(self) -> list[Table]:
        unreadable = self.unreadable()
        return [table for table in self._shared.catalog.tables() if table.id not in unreadable]

    def reach(self, stored: bytes | None, commit: int, decoded: Checkpoint | None = None) -> None:
        self._stored, self._decoded = stored, decoded
        if stored is not None:
            self._passed.append((stored, commit))

    @property
    def checkpoint(self) -> Checkpoint | None:
        """Of the last commit."""
        if self._decoded is None and self._stored is not None:
            *positions, fingerprint = decode(self._stored)
            before, position = map(self._flavor.position, positions)
            self._decoded = Checkpoint(before, position, fingerprint)
        return self._decoded

    def covers(self, position: Position) -> bool:
        checkpoint = self.checkpoint
        return checkpoint is not None and checkpoint.position.covers(position)

    def position_of(self, commit: int) -> str | None:
        is_last = commit == self._shared.store.last_commit
        return _name(self._stored) if self._stored and is_last else None

    def commit_at(self, position: str) -> int | None:
        if self._stored and _name(self._stored) == position:
            return self._shared.store.last_commit
        return next((at for each, at in reversed(self._passed) if _name(each) == position), None)

    def can_read(self, tables: Sequence[Table]) -> bool:
        return self.unreadable().isdisjoint(table.id for table in tables)


def _name(stored: bytes) -> str | None:
    """The same on any follower that is at this point of this history."""
    _, position, fingerprint = decode(stored)
    return None if fingerprint is None else f"{position} {fingerprint}"
