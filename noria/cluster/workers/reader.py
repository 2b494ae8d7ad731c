"""A reader process: a database over the writer's files, serving the clients that it is handed."""

import asyncio
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from math import inf
from pathlib import Path
from time import sleep
from typing import Any, TypeAlias

from mysql_adapter.scheduling import Fiber
from mysql_adapter.server import Server
from noria.cluster.routing import ReplicaRouter
from noria.cluster.sharding.shards import Shards
from noria.cluster.workers.board import PUBLISHED, Board
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.messages import (
    CLIENT_SOCKET,
    CONTROL,
    READER_SOCKET,
    Job,
    JobEnded,
    Notice,
    Poll,
    Report,
    SessionInfo,
)
from noria.cluster.workers.proxies import plain_error
from noria.cluster.workers.replica import SYNC_POLL_SECONDS, Replica
from noria.cluster.workers.router import ReaderRouter
from noria.engine.admin.server_records import MAX_STATEMENT_SHOWN
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.cluster_role import ClusterRole
from noria.engine.database import Database
from noria.engine.maintenance import POLL_SECONDS, Maintenance, indexes_in_use
from noria.engine.session import Session
from noria.storage.secondary import SecondaryStore

REPORT_SECONDS = 1.0
NOTES_FOLDER = "workers"
_SUMMED = (
    "Noria_view_hits",
    "Noria_view_misses",
    "Noria_evictions",
    "Noria_resets",
    "Noria_state_bytes",
    "Noria_memory_budget",
    "Noria_nodes",
    "Noria_views",
    "Threads_connected",
    "Threads_running",
)


class ReaderRole(ClusterRole):
    def __init__(self, path: Path, memory: int, board: Board, number: int, server: bytes) -> None:
        """Create it on the event loop. `server` is the name by which peers know this server."""
        notes = path / NOTES_FOLDER / str(number)
        self._board, self._store = board, SecondaryStore(path, notes)
        self.database = Database(path, memory, self._store, self, board.session_ids(number), notes)
        writer = os.getppid()
        while board.slots[PUBLISHED] < self._store.last_commit and os.getppid() == writer:
            sleep(SYNC_POLL_SECONDS)
        self._store.sync_seconds = inf  # only the writer can wait for a sync
        self._sessions: dict[int, Any] = self.database.sessions
        """The router of each has a `writer`, which is a `WriterUpstream`."""
        self.replica = Replica(self.database, self._store, board)
        self.shards = Shards(self.database, server, number, board.readers, self.replica.advance)
        self.database.pins.may_end = False
        for pin in self.database.pins.by_key.values():
            pin.earlier_uses = 0  # The writer has counted them.
        self.note_departure = partial(board.note_departure, number)
        self._offer_memory = partial(board.offer_memory, number)
        self.link = WorkerLink(self._receive)
        self.has_variables = asyncio.Event()
        """Set once the writer has sent the global variables."""
        self._connecting: set[asyncio.Task[object]] = set()

    def router(self, session: Session) -> ReplicaRouter:
        router = ReaderRouter(session, self.link, self._board, self.replica)
        router.shards = self.shards if self._board.readers > 1 else None
        return router

    def maintenance(self, session: Session, caches: CacheMaintenance) -> Maintenance:
        return _ReaderMaintenance(session, caches, self)

    def take_peer(self, kind: bytes, peer: socket.socket) -> None:
        assert kind == READER_SOCKET
        loop = asyncio.get_running_loop()
        new_link = partial(self.shards.new_link, self.replica, self.shards.join)
        self._connecting.add(task := loop.create_task(loop.connect_accepted_socket(new_link, peer)))
        task.add_done_callback(self._connecting.discard)

    def report(self, serial: int = 0) -> None:
        database, sessions = self.database, []
        for session in self._sessions.values() if serial else ():
            session.router.writer.is_known = True
            running = session.running and session.running[:MAX_STATEMENT_SHOWN]
            who = session.id, session.account, session.host, session.settings.database
            sessions.append(SessionInfo(*who, running, session.frame.started))
        status = database.status()
        counters = {name: status[name] for name in (*_SUMMED, *database.activity())}
        oldest = min([self._store.published, self._store.stored_commit, *self._store.log.holds])
        used, wanted = indexes_in_use(database.graph), database.statistics.wanted_indexes
        pins = database.pins.by_key.items()
        uses = {(key, pin.definition.created): pin.used for key, pin in pins}
        digests, peers = [*database.digests.summary], self.shards.other_servers()
        report = Report(serial, sessions, counters, oldest, used, [*wanted], uses, digests, peers)
        self.link.send(CONTROL, report)
        database.digests.summary.clear()
        wanted.clear()

    def share_memory(self) -> None:
        """Keys never divide evenly, so a reader may use what the other processes do not."""
        graph = self.database.graph
        unused = graph.memory.unused
        free = self._offer_memory(unused)
        # Every reader may be about to take its part of what is free. A debt is paid back whole.
        graph.memory.borrow(max(min(free, free // self._board.readers) - unused, 0))
        graph.settle()

    def release_files(self) -> None:
        """Until RocksDB catches up, it keeps files open that the writer has deleted."""
        if self._store.stored_commit < self._store.last_commit and not self.database.fills.paused:
            self.replica.catch_up_storage()

    def _receive(self, session_id: int, message: Any) -> None:
        if session_id == CONTROL:
            self._obey(message)
        elif (session := self._sessions.get(session_id)) is None:
            return
        elif message is Notice.INTERRUPT:
            session.interrupt()
        elif message is Notice.DISCONNECT:
            session.client.disconnect()
        else:
            session.router.writer.receive(message)

    def _obey(self, message: Any) -> None:
        if isinstance(message, Job):
            self._start_job(message)
        else:
            self._answer(message)

    def _start_job(self, job: Job) -> None:
        def run() -> None:
            with closing(self.database.new_session(fiber)) as session:
                try:
                    self.replica.catch_up_definitions(session)
                    result = self._run_job(job, session)
                except Exception as error:
                    result = plain_error(error)
            self.report()
            self.link.send(CONTROL, JobEnded(job.serial, result))

        fiber = Fiber(asyncio.get_running_loop(), nullcontext(), run)
        fiber.wake()

    def _run_job(self, job: Job, session: Session) -> object:
        session.account = job.account
        return job.function(session)

    def _answer(self, poll: Poll) -> None:
        self.database.variables.update(poll.variables)
        if poll.flush_caches:
            self.database.graph.flush()
        if poll.flush_status:
            self.database.counts.clear()
        self.has_variables.set()
        self.report(poll.serial)


NewReader: TypeAlias = Callable[[Path, int, Board, int, bytes], ReaderRole]
"""`ReaderRole` or a subclass. The writer pickles it."""


class _ReaderMaintenance(Maintenance):
    """It keeps up with the writer when no client reads, and asks the writer for indexes."""

    def __init__(self, session: Session, caches: CacheMaintenance, reader: ReaderRole) -> None:
        super().__init__(session, caches, owns_indexes=False)
        self._reader, self._advance = reader, partial(reader.replica.advance, session)
        self._reported = 0.0

    def seconds_to_rest(self, now: float) -> float:
        return POLL_SECONDS

    def is_due(self, now: float) -> bool:
        return True

    def run(self, now: float) -> None:
        reader = self._reader
        reader.share_memory()
        self._advance()
        if reader.database.statistics.wanted_indexes or now - self._reported >= REPORT_SECONDS:
            self._reported = now
            reader.release_files()
            reader.report()
        super().run(now)


async def start_reader(
    reader: ReaderRole, channel: socket.socket, handoff: socket.socket, tls: ssl.SSLContext
) -> Server:
    """Clients and peers come through `handoff`. The process ends at once if the writer does."""
    loop = asyncio.get_running_loop()
    reader.link.lost.add_done_callback(lambda _: os._exit(1))
    await loop.create_unix_connection(lambda: reader.link, sock=channel)
    await reader.has_variables.wait()
    server = Server(reader.database, (), tls=tls, on_departure=reader.note_departure)

    def take_socket() -> None:
        kind, descriptors, _, _ = socket.recv_fds(handoff, 1, 1)
        if not descriptors:  # this process has too many files open
            if kind == CLIENT_SOCKET:
                reader.note_departure()
            return
        taken = socket.socket(fileno=descriptors[0])
        taken.setblocking(False)
        if kind == CLIENT_SOCKET:
            server.welcome(taken)
        else:
            reader.take_peer(kind, taken)

    loop.add_reader(handoff, take_socket)
    return server
