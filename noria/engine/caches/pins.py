"""Pins: the shapes of queries whose views are kept whatever they cost."""

from collections.abc import Mapping
from dataclasses import dataclass
from time import time
from weakref import WeakKeyDictionary

import msgspec

from noria.dataflow.views import View
from noria.engine.caches.shapes import Shape, shape_of, tables_of
from noria.engine.reads.view_registry import ViewOrigin, Views

MOST_PINS = 1000
MOST_VIEWS_PER_PIN = 16
_PREFIX = "cache/"


@dataclass(frozen=True)
class PinDefinition:
    """A metadata entry, in JSON."""

    name: str
    query: str
    """As it was written, with its literals. It is never shown."""
    origin: ViewOrigin
    created: float
    ttl_seconds: int | None = None
    uses: int | None = None


def metadata_key(name: str) -> str:
    return _PREFIX + name.lower()


def reads_of(view: View) -> int:
    return view.hits + view.misses


class Pin:
    def __init__(self, definition: PinDefinition) -> None:
        self.definition, self.shape = definition, shape_of(definition.origin)
        self.views: dict[View, int] = {}
        """Each with the reads that it had before it was pinned."""
        self.earlier_uses = 0
        """Of views that it no longer has, and from before a restart."""

    @property
    def used(self) -> int:
        views = list(self.views.items())  # the embedded maintenance asks with no lock
        return self.earlier_uses + sum(reads_of(view) - before for view, before in views)

    def seconds_left(self, now: float) -> float | None:
        ttl = self.definition.ttl_seconds
        return None if ttl is None else self.definition.created + ttl - now

    def uses_left(self) -> int | None:
        return None if self.definition.uses is None else self.definition.uses - self.used

    def is_over(self, now: float) -> bool:
        limits = self.seconds_left(now), self.uses_left()
        return any(left is not None and left <= 0 for left in limits)


class Pins:
    """Reads do nothing for a pin: its uses are worked out from its views' own counters."""

    def __init__(self, views: Views, metadata: Mapping[str, bytes]) -> None:
        self.views = views
        self.by_key: dict[str, Pin] = {}
        self.origins: WeakKeyDictionary[View, ViewOrigin] = WeakKeyDictionary()
        """The last query to be planned as each view."""
        self._by_tables: dict[frozenset[tuple[str, str]], dict[Shape, list[Pin]]] = {}
        self._limited: list[Pin] = []
        self.may_end = True
        """False in a process that leaves it to the one that commits."""
        self.apply(metadata)
        views.pin_policy = self

    def wants(self, origin: ViewOrigin) -> bool:
        return bool(self._matching(origin))

    def notice(self, view: View, origin: ViewOrigin) -> None:
        self.origins[view] = origin
        for pin in self._matching(origin):
            self._hold(pin, view)

    def apply(self, metadata: Mapping[str, bytes | None]) -> bool:
        """Adopt committed metadata. True if that made a pin."""
        entries = {key: value for key, value in metadata.items() if key.startswith(_PREFIX)}
        if not entries:
            return False
        ended = [self.by_key.pop(key) for key in entries if key in self.by_key]
        made = {
            key: Pin(msgspec.json.decode(value, type=PinDefinition))
            for key, value in entries.items()
            if value is not None
        }
        self.by_key |= made
        self._index()
        for view, origin in list(self.origins.items()):
            if made and view.alive:
                self.notice(view, origin)
        for pin in ended:
            for view in list(pin.views):
                if not self._release(pin, view) and view.alive and not view.subscribers:
                    self.views.drop(view, "its pin ended")
        return bool(made)

    @property
    def has_limits(self) -> bool:
        """Some pin ends by itself."""
        return bool(self._limited)

    def over(self) -> list[Pin]:
        now = time()
        return [pin for pin in self._limited if self.may_end and pin.is_over(now)]

    def _index(self) -> None:
        self._by_tables, self._limited = {}, []
        for pin in self.by_key.values():
            self._by_tables.setdefault(pin.shape.tables, {}).setdefault(pin.shape, []).append(pin)
            if pin.definition.ttl_seconds or pin.definition.uses:
                self._limited.append(pin)

    def _matching(self, origin: ViewOrigin) -> list[Pin]:
        shapes = self._by_tables and self._by_tables.get(tables_of(origin))
        return shapes.get(shape_of(origin), []) if shapes else []

    def _hold(self, pin: Pin, view: View) -> None:
        pin.views.setdefault(view, reads_of(view))
        self.views.pinned.add(view)
        # Each value of a literal such as ROUND's digits has a view, so there could be no end.
        if len(pin.views) > MOST_VIEWS_PER_PIN:
            others = (other for other in pin.views if other is not view)
            self._release(pin, min(others, key=lambda other: (other.alive, reads_of(other))))

    def _release(self, pin: Pin, view: View) -> bool:
        """Whether another pin still holds the view."""
        pin.earlier_uses += reads_of(view) - pin.views.pop(view)
        is_held = any(view in other.views for other in self.by_key.values())
        if not is_held:
            self.views.pinned.discard(view)
        return is_held
