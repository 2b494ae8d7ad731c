"""The writer's database, and what it knows of the readers."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from mysql_adapter.group_commit import GroupCommit
from noria.cluster.workers.board import DEFINED, LOCKED, MOVED, PUBLISHED, Board
from noria.cluster.workers.guests import Guest, Lodging
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.messages import CONTROL, Report, RollCall, Run, Word
from noria.engine.catalog.accounts import moves_in
from noria.engine.database import Database
from noria.engine.maintenance import Maintenance
from noria.engine.scheduling import Scheduler, Signal
from noria.engine.state import SessionState
from noria.errors import INTERNAL
from noria.storage.store import Changes
from noria.values.types import Value

ROLL_CALL_SECONDS = 30.0
_WRITER_SHARE = 8


class WriterDatabase(Database):
    def __init__(self, path: Path, memory: int, board: Board) -> None:
        # The writer keeps plans, and views only for the transactions that have moved to it.
        self.reader_memory = (memory - memory // _WRITER_SHARE) // board.readers
        super().__init__(path, memory - self.reader_memory * board.readers)
        self.board, self._slots = board, board.slots
        self._slots[PUBLISHED] = self.store.published
        self.store.on_publish = partial(self._slots.__setitem__, PUBLISHED)
        self.locks.on_change = lambda: self._slots.__setitem__(LOCKED, bool(self.locks.for_writing))
        self._session_ids = count(-1, -1)  # The readers give out the positive ones.
        self.readers: list[ReaderProcess] = []
        self._serials = count(1)

    def commit(
        self, changes: Changes, user: str, metadata: dict[str, bytes | None] | None = None
    ) -> int:
        if metadata:
            self._slots[DEFINED] = self.store.last_commit + 1
            if moves_in(metadata):
                self._slots[MOVED] = self._slots[DEFINED]
        return super().commit(changes, user, metadata)

    def status(self) -> dict[str, Value]:
        """With the readers' counters as they last reported them."""
        # Each session here stands for one that a reader counts.
        status = super().status() | {"Threads_connected": 0, "Threads_running": 0}
        totals: Counter[str] = Counter()
        for reader in self.readers:
            totals.update(reader.counters)
        summed = {name: status.get(name, 0) + total for name, total in totals.items()}
        return status | summed | {"Noria_workers": sum(r.ready.is_set() for r in self.readers)}

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        maintenance = super().maintenance(scheduler)
        maintenance.used_elsewhere = lambda: {
            i for reader in self.readers for i in reader.used_indexes
        }
        return maintenance

    def lodging(self, commits: GroupCommit) -> Lodging:
        return Lodging(self._contexts, commits, self, {})

    def new_call(self, flush_caches: bool = False, flush_status: bool = False) -> RollCall:
        return RollCall(next(self._serials), self.variables.values, flush_caches, flush_status)

    def roll_call(
        self, session: SessionState, flush_caches: bool = False, flush_status: bool = False
    ) -> None:
        call = self.new_call(flush_caches, flush_status)
        for answered in [reader.ask(call) for reader in self.readers]:
            if not session.wait(answered, ROLL_CALL_SECONDS):
                raise INTERNAL(f"A worker has not answered for {ROLL_CALL_SECONDS:.0f} seconds")

    @contextmanager
    def census(self, session: SessionState) -> Iterator[None]:
        self.roll_call(session)
        posing = [guest for reader in self.readers for guest in reader.pose()]
        try:
            yield
        finally:
            for guest in posing:
                guest.stop_posing()


class ReaderProcess:
    """One reader process, from its start to its end."""

    def __init__(self, database: WriterDatabase, lodging: Lodging) -> None:
        self._database, self._lodging = database, lodging
        self.link = WorkerLink(self._receive)
        self.ready = asyncio.Event()
        self.counters: dict[str, int] = {}
        self.used_indexes: set[int] = set()
        self._guests: dict[int, Guest] = {}
        self._pin_uses: dict[tuple[str, float], int] = {}
        self._roll: Report | None = None
        self._asked: dict[int, Signal] = {}
        self._held = database.store.last_commit
        database.store.hold(self._held)

    def enrol(self) -> None:
        """Call this once the link is connected."""
        self._database.readers.append(self)
        self.ask(self._database.new_call())

    def ask(self, call: RollCall) -> Signal:
        self.link.send(CONTROL, call)
        answered = Signal()
        if self.ready.is_set():
            self._asked[call.serial] = answered
        else:
            answered.set()
        return answered

    def pose(self) -> Iterator[Guest]:
        for presence in self._roll.sessions if self._roll else ():
            if (guest := self._guests.get(presence.id)) is not None:
                guest.pose(presence)
                yield guest

    def bury(self) -> None:
        """Roll back what its sessions had begun, and stop waiting for it."""
        if self in self._database.readers:
            self._database.readers.remove(self)
        self._database.store.release(self._held)
        for answered in self._asked.values():
            answered.set()
        while self._guests:
            self._guests.popitem()[1].receive(Word.CLOSE)

    def _receive(self, session_id: int, message: Any) -> None:
        if session_id == CONTROL:
            self._note(message)
        elif isinstance(message, Run):
            self._guest(session_id, message.host).receive(message)
        elif (guest := self._guests.get(session_id)) is not None:
            if message is Word.CLOSE:
                del self._guests[session_id]
            guest.receive(message)

    def _guest(self, session_id: int, host: str) -> Guest:
        guest = self._guests.get(session_id)
        if guest is None:
            guest = self._guests[session_id] = Guest(self._lodging, self.link, session_id, host)
        return guest

    def _note(self, report: Report) -> None:
        store, statistics = self._database.store, self._database.statistics
        self.counters, self.used_indexes = report.counters, report.used_indexes
        statistics.wanted_indexes.update(dict.fromkeys(report.wanted_indexes))
        before, self._held = self._held, max(report.oldest_commit, store.log.floor)
        store.hold(self._held)
        store.release(before)
        for (key, created), uses in report.pin_uses.items():
            pin = self._database.pins.by_key.get(key)
            if pin is not None and pin.definition.created == created:
                pin.earlier_uses += uses - self._pin_uses.get((key, created), 0)
        self._pin_uses = report.pin_uses
        if report.serial:
            self._roll = report
            for presence in report.sessions:
                self._guest(presence.id, presence.host)
            self.ready.set()
            if (answered := self._asked.pop(report.serial, None)) is not None:
                answered.set()
