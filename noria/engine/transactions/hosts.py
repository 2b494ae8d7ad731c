"""What a transaction needs of the session that it belongs to."""

from collections import Counter
from typing import Protocol

from noria.dataflow.graph import Graph
from noria.engine.catalog.relations import Catalog
from noria.engine.scheduling import Signal
from noria.engine.transactions.fills import Fills
from noria.engine.transactions.locks import Locks
from noria.engine.variables.scopes import Variables
from noria.storage.store import Changes, Store
from noria.values.evaluation import Condition


class HostDatabase(Protocol):
    store: Store
    catalog: Catalog
    graph: Graph
    locks: Locks
    fills: Fills
    totals: Counter[str]


class Host(Protocol):
    as_of: int | None
    last_commit: int
    variables: Variables

    @property
    def shared(self) -> HostDatabase: ...

    @property
    def running(self) -> bytes | None: ...

    @property
    def warnings(self) -> list[Condition]: ...

    def commit(self, changes: Changes) -> None: ...

    def depend_on(self, commit: int) -> None: ...

    def note_lock_wait(self, seconds: float) -> None: ...

    def tick(self) -> None: ...

    def wait(self, signal: Signal, timeout: float | None = None) -> bool: ...
