"""A reader process: a database over the writer's files, serving the clients that it is handed."""

import asyncio
import logging
import os
import socket
import ssl
from functools import partial
from math import inf
from pathlib import Path
from time import sleep
from typing import Any, cast

from mysql_adapter.server import Server
from noria.cluster.workers.board import PUBLISHED, Board
from noria.cluster.workers.forwarding import ReaderSession
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.messages import CONTROL, Presence, Report, RollCall, Word
from noria.engine.admin.server_records import MAX_STATEMENT_SHOWN
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.catalog.accounts import ROOT
from noria.engine.clients import NO_CLIENT, Client
from noria.engine.database import Database
from noria.engine.maintenance import Maintenance, indexes_in_use
from noria.engine.scheduling import Scheduler
from noria.storage.log import Metadata, Record
from noria.storage.secondary import SecondaryStore, net_changes

log = logging.getLogger(__name__)

REPORT_SECONDS = 1.0
SYNC_POLL_SECONDS = 0.001
NOTES_FOLDER = "workers"
_LONGEST_HOST = 256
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


class ReaderDatabase(Database):
    store: SecondaryStore

    def __init__(self, path: Path, memory: int, board: Board, number: int) -> None:
        """Create it on the event loop."""
        notes = path / NOTES_FOLDER / str(number)
        super().__init__(path, memory, SecondaryStore(path, notes))
        while board.slots[PUBLISHED] < self.store.last_commit:
            sleep(SYNC_POLL_SECONDS)
        self.store.sync_seconds = inf  # only the writer can wait for one
        self.pins.may_end = False
        self.cache_maintenance = CacheMaintenance(self, self.pins, notes)
        for pin in self.pins.by_key.values():
            pin.earlier_uses = 0  # The writer has counted them.
        self._board, self._ids = board, board.session_ids(number)
        self.note_departure = partial(board.note_departure, number)
        self.link = WorkerLink(self._receive)
        self.briefed = asyncio.Event()
        """Set once it has the global variables."""

    def connect(
        self,
        scheduler: Scheduler,
        account: str = ROOT,
        host: str = "localhost",
        client: Client = NO_CLIENT,
    ) -> ReaderSession:
        return self._session(next(self._ids), scheduler, account, host, client)

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        session = self._session(CONTROL, scheduler, ROOT, "localhost", NO_CLIENT)
        del self.sessions[session.id]
        return _ReaderMaintenance(session, self)

    def report(self, serial: int = 0) -> None:
        presences = []
        for session in self._sessions().values() if serial else ():
            session.upstream.is_known = True
            running = session.running and session.running[:MAX_STATEMENT_SHOWN]
            who = session.id, session.account, session.host, session.settings.database
            presences.append(Presence(*who, running, session.frame.started))
        status = self.status()
        counters = {name: status[name] for name in (*_SUMMED, *self.activity())}
        oldest = min([self.store.published, *self.store.log.holds])
        wanted = self.statistics.wanted_indexes
        used = indexes_in_use(self.graph)
        pins = self.pins.by_key.items()
        uses = {(key, pin.definition.created): pin.used for key, pin in pins}
        self.link.send(CONTROL, Report(serial, presences, counters, oldest, used, [*wanted], uses))
        wanted.clear()

    def _session(
        self, id: int, scheduler: Scheduler, account: str, host: str, client: Client
    ) -> ReaderSession:
        return ReaderSession(
            self._contexts,
            id,
            scheduler,
            account,
            host,
            client,
            self.link,
            self._board,
            self._advance,
        )

    def _sessions(self) -> dict[int, ReaderSession]:
        return cast(dict[int, ReaderSession], self.sessions)

    def _advance(self) -> None:
        try:
            self._follow_writer()
        except Exception:
            # Storage has moved and the views have not. Only a fresh start is sure to be right.
            log.exception("A reader could not follow the writer, and will start again")
            os._exit(1)

    def _follow_writer(self) -> None:
        """Storage moves to the writer's last commit, which may not be published yet.

        Reads may come to see any commit from the published one on, so those go in one by one.
        """
        store, slots = self.store, self._board.slots
        records = store.advance(slots[PUBLISHED]) if slots[PUBLISHED] > store.last_commit else []
        while any(record.metadata and record.commit > slots[PUBLISHED] for record in records):
            sleep(SYNC_POLL_SECONDS)  # the catalog has one version only
        published = slots[PUBLISHED]
        self._apply([record for record in records if record.commit <= published])
        for record in records:
            if record.commit > published:
                self._apply([record])
        store.published = min(published, store.last_commit)

    def _apply(self, records: list[Record]) -> None:
        if not records:
            return
        metadata: Metadata = {}
        changed: set[int] = set()
        for record in records:
            metadata |= record.metadata
            self._move_sessions(record.metadata)
            changed.update(record.body.tables)
        if metadata:
            before = self.catalog.tables()
            self._adopt(metadata)
            for gone in before:
                if self.catalog.table(gone.id) is None:
                    self.store.drop_rows(gone)
        tables = filter(None, map(self.catalog.table, filter(self.graph.reads, changed)))
        changes = {table: net_changes(records, table) for table in tables}
        self.follow(records[-1].commit, changes, first=records[0].commit)

    def _receive(self, session_id: int, message: Any) -> None:
        if session_id == CONTROL:
            self._answer(message)
        elif (session := self._sessions().get(session_id)) is None:
            return
        elif message is Word.INTERRUPT:
            session.interrupt()
        elif message is Word.DISCONNECT:
            session.client.disconnect()
        else:
            session.upstream.mailbox.put(message)

    def _answer(self, call: RollCall) -> None:
        self.variables.values.update(call.variables)
        if call.flush_caches:
            self.graph.flush()
        if call.flush_status:
            self.counts.clear()
        self.briefed.set()
        self.report(call.serial)


class _ReaderMaintenance(Maintenance):
    """It keeps the backlog short when no client reads, and leaves indexes to the writer."""

    def __init__(self, session: ReaderSession, database: ReaderDatabase) -> None:
        super().__init__(session, database.cache_maintenance)
        self._reader, self._database = session, database
        self._reported = 0.0

    def is_due(self, now: float) -> bool:
        return True

    def run(self, now: float) -> None:
        if not self._reader.is_current():
            self._reader.catch_up()
        if now - self._reported >= REPORT_SECONDS:
            self._reported = now
            self._database.report()
        super().run(now)

    def _build_indexes(self) -> None:
        if self._database.statistics.wanted_indexes:
            self._database.report()

    def _drop_unused_indexes(self, now: float) -> None:
        pass


async def start_reader(
    database: ReaderDatabase, channel: socket.socket, door: socket.socket, tls: ssl.SSLContext
) -> Server:
    """A server that takes its clients from `door`. The process ends at once if the writer does."""
    loop = asyncio.get_running_loop()
    database.link.lost.add_done_callback(lambda _: os._exit(1))
    await loop.create_unix_connection(lambda: database.link, sock=channel)
    await database.briefed.wait()
    server = Server(database, (), tls=tls, on_departure=database.note_departure)

    def take_client() -> None:
        host, descriptors, _, _ = socket.recv_fds(door, _LONGEST_HOST, 1)
        if not descriptors:  # this process has too many files open
            database.note_departure()
            return
        client = socket.socket(fileno=descriptors[0])
        client.setblocking(False)
        server.welcome(client, host.decode())

    loop.add_reader(door, take_client)
    return server
