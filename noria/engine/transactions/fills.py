"""Upqueries that take long enough to pause.

Others may read meanwhile, but a commit to one of the upquery's tables waits for it. It therefore
reads one state of its tables, and its result can always be kept.
"""

from collections.abc import Iterable
from time import monotonic
from typing import NamedTuple, Protocol

from noria.dataflow.views import View
from noria.engine.scheduling import Signal
from noria.schema import Table
from noria.values.types import Row


class _Waiter(Protocol):
    def wait(self, signal: Signal, timeout: float | None = None) -> bool: ...


class _Fill(NamedTuple):
    view: View
    key: Row
    done: Signal
    paused_at: float


class Fills:
    def __init__(self) -> None:
        self.paused: dict[object, _Fill] = {}
        self._waiting_writers = 0

    def pause(self, owner: object, view: View, key: Row) -> None:
        if owner not in self.paused:
            self.paused[owner] = _Fill(view, key, Signal(), monotonic())

    def end(self, owner: object) -> None:
        if (fill := self.paused.pop(owner, None)) is not None:
            fill.done.set()

    def before_commit(self, session: _Waiter, tables: Iterable[Table]) -> None:
        ids = {table.id for table in tables}
        self._waiting_writers += 1
        try:
            while fill := next((f for f in self.paused.values() if f.view.table_ids & ids), None):
                session.wait(fill.done)
        finally:
            self._waiting_writers -= 1

    def same_as(self, view: View, key: Row) -> Signal | None:
        """The end of a fill that is already making this answer."""
        return next((f.done for f in self.paused.values() if f.view is view and f.key == key), None)

    @property
    def hold_up_writers(self) -> bool:
        """No fill should begin now, or one after another they could keep the writers out."""
        return bool(self._waiting_writers)
