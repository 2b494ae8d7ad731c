"""The writer's role, and what it knows of the readers."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, TypeVar

from mysql_adapter.group_commit import GroupCommit
from noria.cluster.workers.board import DEFINED, LOCKED, MOVED, PUBLISHED, WRITER, Board
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.messages import (
    CONTROL,
    Job,
    JobEnded,
    Notice,
    Poll,
    Report,
    Run,
)
from noria.cluster.workers.proxies import ProxySession
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.caches.inspection import Inspection, Subject, inspect_digest
from noria.engine.catalog.accounts import UNCHECKED, moves_in
from noria.engine.cluster_role import ClusterRole
from noria.engine.database import Database
from noria.engine.maintenance import Maintenance
from noria.engine.scheduling import Signal
from noria.engine.session import Session
from noria.engine.state import SessionState
from noria.errors import INTERNAL, SqlError
from noria.values.types import Value

T = TypeVar("T")

ANSWER_SECONDS = 30.0
_WRITER_SHARE = 32
_INSPECTION_SECONDS = 1.0


def writers_share(memory: int) -> int:
    """The writer keeps plans, and views only for the transactions that have moved to it."""
    return memory // _WRITER_SHARE


class WriterRole(ClusterRole):
    def __init__(self, database: Database, board: Board) -> None:
        """It takes the place of the role that the database would have on its own."""
        self.database, self.board, self._slots = database, board, board.slots
        self._alone, database.role = database.role, self
        database.session_ids = count(-1, -1)  # the readers give out the positive ones
        self.readers: list[ReaderProcess] = []
        self._serials = count(1)
        store, locks = database.store, database.locks
        self._slots[PUBLISHED] = store.published
        store.on_publish = partial(self._slots.__setitem__, PUBLISHED)
        store.log.on_append = board.feed.add
        locks.on_change = lambda: self._slots.__setitem__(LOCKED, bool(locks.for_writing))

    def new_proxy(
        self, commits: GroupCommit, send: Callable[[object], None], id: int
    ) -> ProxySession:
        return ProxySession(self, commits, send, id)

    def add_reader(self, reader: "ReaderProcess") -> None:
        """Call this once its link is connected."""
        self.readers.append(reader)
        reader.ask(self.new_poll())

    def receive(self, reader: "ReaderProcess", message: object) -> None:
        """A message that concerns no session, and that only a subclass knows."""
        raise NotImplementedError

    def replica_status(self) -> dict[str, Value] | None:
        return self._alone.replica_status()

    def before_defining(self, metadata: Mapping[str, bytes | None]) -> None:
        self._slots[DEFINED] = self.database.store.last_commit + 1
        if moves_in(metadata):
            self._slots[MOVED] = self._slots[DEFINED]

    def status(self, own: dict[str, Value]) -> dict[str, Value]:
        """With the readers' counters as they last reported them."""
        # Each session here stands for one that a reader counts.
        status = self._alone.status(own) | {"Threads_connected": 0, "Threads_running": 0}
        totals: Counter[str] = Counter()
        for reader in self.readers:
            totals.update(reader.counters)
        summed = {name: status.get(name, 0) + total for name, total in totals.items()}
        return status | summed | {"Noria_workers": sum(r.ready.is_set() for r in self.readers)}

    def maintenance(self, session: Session, caches: CacheMaintenance) -> Maintenance:
        def used_by_readers() -> set[int]:
            return {index for reader in self.readers for index in reader.used_indexes}

        maintenance = self._alone.maintenance(session, caches)
        maintenance.used_elsewhere = used_by_readers
        return maintenance

    async def ask_workers(self, subject: Subject | None = None) -> list[Inspection]:
        found = await self.run_on_workers(partial(_inspect, subject), UNCHECKED)
        return [inspection for inspection in found if inspection is not None]

    async def run_on_workers(self, job: Callable[[Session], T], account: str) -> list[T]:
        started = self._start_everywhere(job, account)
        if started:
            await asyncio.wait(started, timeout=_INSPECTION_SECONDS)
        return _results(started)

    def wait_for_workers(self, job: Callable[[Session], T], session: Session) -> list[T]:
        started, ended = self._start_everywhere(job, session.account), Signal()
        asyncio.gather(*started).add_done_callback(lambda _: ended.set())
        _wait_for_answer(session, ended)
        return _results(started)

    def _start_everywhere(
        self, job: Callable[[Session], object], account: str
    ) -> list[asyncio.Future[JobEnded | None]]:
        ready = [reader for reader in self.readers if reader.ready.is_set()]
        rights = self.database.accounts.rights_of(account)
        return [reader.start(Job(next(self._serials), job, account, rights)) for reader in ready]

    def new_poll(self, flush_caches: bool = False, flush_status: bool = False) -> Poll:
        return Poll(
            next(self._serials), {**self.database.variables.values}, flush_caches, flush_status
        )

    def poll(
        self, session: SessionState, flush_caches: bool = False, flush_status: bool = False
    ) -> None:
        poll = self.new_poll(flush_caches, flush_status)
        for answered in [reader.ask(poll) for reader in self.readers]:
            _wait_for_answer(session, answered)

    @contextmanager
    def whole_server(self, session: SessionState) -> Iterator[None]:
        self.poll(session)
        proxies = [proxy for reader in self.readers for proxy in reader.mirror_sessions()]
        try:
            yield
        finally:
            for proxy in proxies:
                proxy.stop_mirroring()


def _inspect(subject: Subject | None, session: Session) -> Inspection | None:
    return subject and inspect_digest(session.shared, session.contexts.views, subject)


def _wait_for_answer(session: SessionState, answered: Signal) -> None:
    if not session.wait(answered, ANSWER_SECONDS):
        raise INTERNAL(f"A worker has not answered for {ANSWER_SECONDS:.0f} seconds")


def _results(jobs: list[asyncio.Future[JobEnded | None]]) -> list[Any]:
    results = [ended.result for job in jobs if job.done() and (ended := job.result())]
    if error := next((each for each in results if isinstance(each, SqlError)), None):
        raise error
    return results


class ReaderProcess:
    """One reader process, from its start to its end."""

    def __init__(self, writer: WriterRole, commits: GroupCommit) -> None:
        self._writer, self._database, self._commits = writer, writer.database, commits
        self.link = WorkerLink(self._receive)
        self.ready = asyncio.Event()
        self.counters: dict[str, int] = {}
        self.used_indexes: set[int] = set()
        self.other_servers = 0
        self._proxies: dict[int, ProxySession] = {}
        self._pin_uses: dict[tuple[str, float], int] = {}
        self._last_answer: Report | None = None
        self._jobs: dict[int, asyncio.Future[JobEnded | None]] = {}
        self._asked: dict[int, Signal] = {}
        self._held = self._database.store.last_commit
        self._database.store.hold(self._held)

    def ask(self, poll: Poll) -> Signal:
        self.link.send(CONTROL, poll)
        answered = Signal()
        if self.ready.is_set():
            self._asked[poll.serial] = answered
        else:
            answered.set()
        return answered

    def start(self, job: Job) -> asyncio.Future[JobEnded | None]:
        """Its result is None if the reader dies first."""
        self.link.send(CONTROL, job)
        ended = self._jobs[job.serial] = asyncio.get_running_loop().create_future()
        return ended

    def mirror_sessions(self) -> Iterator[ProxySession]:
        for info in self._last_answer.sessions if self._last_answer else ():
            if (proxy := self._proxies.get(info.id)) is not None:
                proxy.mirror(info)
                yield proxy

    def reap(self) -> None:
        """Roll back what its sessions had begun, and stop waiting for it."""
        if self in self._writer.readers:
            self._writer.readers.remove(self)
        self._database.store.release(self._held)
        for answered in self._asked.values():
            answered.set()
        while self._jobs:
            self._jobs.popitem()[1].set_result(None)
        while self._proxies:
            self._proxies.popitem()[1].receive(Notice.CLOSE)

    def _receive(self, session_id: int, message: Any) -> None:
        if type(message) is tuple:
            self._proxy(session_id).start(Run._make(message))
        elif isinstance(message, JobEnded):
            self._jobs.pop(message.serial).set_result(message)
        elif isinstance(message, Report):
            self._note(message)
        elif session_id == CONTROL:
            self._writer.receive(self, message)
        elif (proxy := self._proxies.get(session_id)) is not None:
            if message is Notice.CLOSE:
                del self._proxies[session_id]
            proxy.receive(message)

    def _proxy(self, session_id: int) -> ProxySession:
        proxy = self._proxies.get(session_id)
        if proxy is None:
            send = partial(self.link.send, session_id)
            proxy = self._writer.new_proxy(self._commits, send, session_id)
            self._proxies[session_id] = proxy
        return proxy

    def _note(self, report: Report) -> None:
        store, statistics = self._database.store, self._database.statistics
        self.counters, self.used_indexes = report.counters, report.used_indexes
        self.other_servers = report.other_servers
        self._writer.board.offer_memory(WRITER, self._database.graph.memory.unused)
        self._database.digests.add(report.digests)
        for table_id, slots in report.wanted_indexes:
            statistics.ask_for_index(table_id, slots)
        before, self._held = self._held, max(report.oldest_commit, store.log.floor)
        store.hold(self._held)
        store.release(before)
        for (key, created), uses in report.pin_uses.items():
            pin = self._database.pins.by_key.get(key)
            if pin is not None and pin.definition.created == created:
                pin.earlier_uses += uses - self._pin_uses.get((key, created), 0)
        self._pin_uses = report.pin_uses
        if report.serial:
            self._last_answer = report
            for info in report.sessions:
                self._proxy(info.id)
            self.ready.set()
            if (answered := self._asked.pop(report.serial, None)) is not None:
                answered.set()
