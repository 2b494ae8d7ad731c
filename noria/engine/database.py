"""A database: its store, its graph and its sessions."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any

from noria.engine.admin.information_schema import TABLES
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.caches.pins import Pins
from noria.engine.catalog.accounts import ROOT, moves_in
from noria.engine.clients import NO_CLIENT, Client
from noria.engine.cluster_role import STANDALONE, ClusterRole
from noria.engine.contexts import Contexts
from noria.engine.maintenance import Maintenance
from noria.engine.reads.view_registry import Views
from noria.engine.scheduling import Scheduler, Signal
from noria.engine.session import Session
from noria.engine.state import Shared
from noria.engine.status import ZEROS, with_questions
from noria.schema import Table
from noria.storage.store import Change, Changes, Store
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


class Database(Shared):
    def __init__(
        self,
        path: Path | None,
        memory: int = DEFAULT_MEMORY,
        store: Store | None = None,
        role: ClusterRole = STANDALONE,
        session_ids: Iterator[int] | None = None,
        cache_folder: Path | None = None,
    ) -> None:
        """The hottest keys are saved in `cache_folder`, or else with the store."""
        store = store or Store(path)
        try:
            super().__init__(store, memory)
            store.sweep(self.catalog.tables())
        except BaseException:
            store.close()
            raise
        self.catalog.virtual = TABLES
        self.views = Views(self.graph, store, self.digests)
        self.pins = Pins(self.views, store.metadata())
        self._has_maintenance = Signal()
        self.statistics.on_index_wanted = self._wake_maintenance
        self.graph.propagation.on_allowance_used = self._wake_maintenance
        self.cache_maintenance = CacheMaintenance(self, self.pins, cache_folder)
        self.contexts = Contexts(self, self.views)
        self._group: list[Changes] | None = None
        self.role, self.session_ids = role, session_ids or count(1)

    def connect(
        self,
        scheduler: Scheduler,
        account: str = ROOT,
        host: str = "localhost",
        client: Client = NO_CLIENT,
    ) -> Session:
        session = self.new_session(scheduler, account, host, client)
        session.open(self.role.router(session))
        return session

    def new_session(
        self,
        scheduler: Scheduler,
        account: str = ROOT,
        host: str = "localhost",
        client: Client = NO_CLIENT,
    ) -> Session:
        """Until it is opened, it runs everything here, and clients do not see it."""
        return Session(self.contexts, next(self.session_ids), scheduler, account, host, client)

    def commit(
        self, changes: Changes, user: str, metadata: dict[str, bytes | None] | None = None
    ) -> int:
        if metadata:
            self.role.before_defining(metadata)
            metadata = self.schema_history.annotate(metadata)
        commit = self.store.commit(changes, user, metadata)
        if self._group is None:
            self.follow(commit, changes, metadata)
        else:
            self._group.append(changes)
        return commit

    def begin_group(self) -> None:
        """The commits until `end_group` share one pass through the graph.

        Meanwhile the graph is behind, so nothing may run but writes that never pause or read it.
        """
        if not self.observers:  # they are told of each commit by itself
            self._group = []
            self.store.begin_group()

    def end_group(self) -> None:
        if (group := self._group) is None:
            return
        together: dict[Table, list[Change]] = {}
        for changes in group:
            for table, rows in changes.items():
                together.setdefault(table, []).extend(rows)
        self._group, last = None, self.store.last_commit
        self.store.end_group()
        self.graph.propagate(together, last + 1 - len(group), last)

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
            self.adopt(metadata)
            self.move_sessions(metadata)
        self.graph.propagate(changes, first or commit, commit)
        for observer in self.observers:
            observer(commit, changes)

    def adopt(self, metadata: Mapping[str, bytes | None]) -> None:
        """Take in the definitions, accounts and pins that a commit has changed."""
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
            self._wake_maintenance()
            # A template may be waiting to be seen again, or for its view to be allowed again.
            self.contexts.forget(lambda t: t.read is not None and self.pins.wants(t.read.origin))
        if any(key.startswith("account/") for key in metadata):
            self.contexts.forget(lambda template: True)
        elif names:
            self.contexts.forget(lambda template: not names.isdisjoint(template.bound.names))

    def move_sessions(self, metadata: Mapping[str, bytes | None]) -> None:
        """Sessions follow an account that is renamed or dropped."""
        for old, new in moves_in(metadata):
            for session in self.sessions.values():
                session.invokers[:] = [new if each == old else each for each in session.invokers]
                if session.account == old:
                    session.account = new
                    session.change_settings(session.settings)
            self.contexts.retire(old)

    def set_root_password(self, password: str) -> None:
        self.commit({}, ROOT, self.accounts.root_metadata(password))

    def activity(self) -> dict[str, int]:
        """The counters that add up over a server's processes."""
        self.collect_digests()
        counters = self.totals.copy()
        counters.update(self.counts)  # `+` would drop those that are zero
        for session in self.sessions.values():
            counters.update(session.traffic())
        return with_questions(counters)

    def status(self) -> dict[str, Value]:
        graph = self.graph
        own = {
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
        return self.role.status(own)

    def replica_status(self) -> dict[str, Value] | None:
        return self.role.replica_status()

    def wait_for_workers(self, job: Callable[[Session], Any], session: Session) -> list[Any]:
        return self.role.wait_for_workers(job, session)

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        return self.role.maintenance(self.new_session(scheduler), self.cache_maintenance)

    def background(self, scheduler: Scheduler) -> None:
        """Do the maintenance for ever."""
        maintenance = self.maintenance(scheduler)
        while True:
            self._has_maintenance = Signal()
            scheduler.wait(self._has_maintenance, maintenance.seconds_to_rest(monotonic()))
            if maintenance.is_due(now := monotonic()):
                maintenance.run(now)

    def _wake_maintenance(self) -> None:
        self._has_maintenance.set()

    def close(self) -> None:
        for session in list(self.sessions.values()):
            session.transaction.close()
        self.cache_maintenance.save()
        self.graph.flush()
        self.store.close()
