"""A database: its store, its graph and its sessions."""

from collections.abc import Mapping
from importlib import import_module
from itertools import count
from pathlib import Path
from time import monotonic

from noria.engine.admin.information_schema import TABLES
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.caches.pins import Pins
from noria.engine.catalog.accounts import ROOT, moves_in
from noria.engine.clients import NO_CLIENT, Client
from noria.engine.contexts import Contexts
from noria.engine.maintenance import Maintenance
from noria.engine.reads.view_registry import Views
from noria.engine.scheduling import Scheduler, Signal
from noria.engine.session import Session
from noria.engine.state import Shared
from noria.engine.status import ZEROS, with_questions
from noria.storage.store import Changes, Store
from noria.values.types import Value

for _handlers in (
    "admin.commands",
    "caches.commands",
    "ddl.commands",
    "caches.explain",
    "graphs.procedures",
    "history.purging",
    "history.subscriptions",
    "history.replication",
    "programs.definitions",
    "programs.show",
    "transaction_commands",
    "writes.load_data",
):
    import_module(f"noria.engine.{_handlers}")

DEFAULT_MEMORY = 1 << 30
_MAINTENANCE_SECONDS = 0.05


class Database(Shared):
    def __init__(
        self, path: Path | None, memory: int = DEFAULT_MEMORY, store: Store | None = None
    ) -> None:
        store = store or Store(path)
        try:
            super().__init__(store, memory)
            store.sweep(self.catalog.tables())
        except BaseException:
            store.close()
            raise
        self.catalog.virtual = TABLES
        self.views = Views(self.graph, store)
        self.pins = Pins(self.views, store.metadata())
        self.cache_maintenance = CacheMaintenance(self, self.pins)
        self._contexts = Contexts(self, self.views)
        self._session_ids = count(1)

    def connect(
        self,
        scheduler: Scheduler,
        account: str = ROOT,
        host: str = "localhost",
        client: Client = NO_CLIENT,
    ) -> Session:
        return Session(self._contexts, next(self._session_ids), scheduler, account, host, client)

    def commit(
        self, changes: Changes, user: str, metadata: dict[str, bytes | None] | None = None
    ) -> int:
        if metadata:
            metadata = self.schema_history.annotate(metadata)
        commit = self.store.commit(changes, user, metadata)
        self.follow(commit, changes, metadata)
        return commit

    def follow(
        self,
        commit: int,
        changes: Changes,
        metadata: Mapping[str, bytes | None] | None = None,
        first: int = 0,
    ) -> None:
        """Bring the catalog and the graph up to a commit that the store has just taken.

        With `first`, the changes are those of all the commits from that one on.
        """
        if metadata:
            self._adopt(metadata)
            self._move_sessions(metadata)
        self.graph.propagate(changes, first or commit, commit)
        for observer in self.observers:
            observer(commit, changes)

    def _adopt(self, metadata: Mapping[str, bytes | None]) -> None:
        before = self.catalog.tables()
        names = self.catalog.apply(metadata)
        self.accounts.apply(metadata)
        self.schema_history.apply(metadata)
        for table in before:
            if (now := self.catalog.table(table.id)) is not table:
                if now is None:
                    self.renamed_at.pop(table.id, None)
                elif (now.database, now.name) != (table.database, table.name):
                    self.renamed_at[table.id] = self.schema_history.last
                self.graph.redefine(table.id, now)
        self.views.forget_dropped()
        if self.pins.apply(metadata):
            # A template may be waiting to be seen again, or for its view to be allowed again.
            self._contexts.forget(lambda t: t.read is not None and self.pins.wants(t.read.origin))
        if any(key.startswith("account/") for key in metadata):
            self._contexts.forget(lambda template: True)
        elif names:
            self._contexts.forget(lambda template: not names.isdisjoint(template.bound.names))

    def _move_sessions(self, metadata: Mapping[str, bytes | None]) -> None:
        for old, new in moves_in(metadata):
            for session in self.sessions.values():
                session.invokers[:] = [new if each == old else each for each in session.invokers]
                if session.account == old:
                    session.account = new
                    session.change_settings(session.settings)
            self._contexts.retire(old)

    def set_root_password(self, password: str) -> None:
        self.commit({}, ROOT, self.accounts.root_metadata(password))

    def activity(self) -> dict[str, int]:
        """The counters that add up over a server's processes."""
        counters = self.totals.copy()
        counters.update(self.counts)  # `+` would drop those that are zero
        for session in self.sessions.values():
            counters.update(session.traffic())
        return with_questions(counters)

    def status(self) -> dict[str, Value]:
        graph = self.graph
        return {
            "Noria_uncached_reads": 0,
            "Noria_upqueries": self.views.upqueries,
            **ZEROS,
            **self.activity(),
            "Noria_view_hits": self.views.hits,
            "Noria_view_misses": self.views.misses,
            "Noria_evictions": graph.memory.evictions,
            "Noria_resets": graph.propagation.resets,
            "Noria_state_bytes": graph.memory.used + graph.memory.plans,
            "Noria_memory_budget": graph.memory.budget,
            "Noria_nodes": len(graph.nodes),
            "Noria_views": len(graph.views),
            "Noria_last_commit": self.store.last_commit,
            "Open_tables": len(self.catalog.tables()),
            "Threads_connected": len(self.sessions),
            "Threads_running": sum(s.running is not None for s in self.sessions.values()),
            "Uptime": int(monotonic() - self.started),
        }

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        session = self.connect(scheduler)
        del self.sessions[session.id]
        return Maintenance(session, self.cache_maintenance)

    def background(self, scheduler: Scheduler) -> None:
        """Do the maintenance for ever."""
        maintenance = self.maintenance(scheduler)
        while True:
            scheduler.wait(Signal(), _MAINTENANCE_SECONDS)
            if maintenance.is_due(now := monotonic()):
                maintenance.run(now)

    def close(self) -> None:
        for session in list(self.sessions.values()):
            session.transaction.close()
        self.cache_maintenance.save()
        self.store.close()
