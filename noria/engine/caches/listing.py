"""Each view's figures, as SHOW CACHES and the status page give them."""

from collections.abc import Callable, Iterator
from math import ceil
from time import time
from typing import NamedTuple

from noria.dataflow.views import View
from noria.engine.caches.pins import Pin, Pins
from noria.engine.caches.shapes import shape_of, shown
from noria.engine.reads.view_registry import ViewOrigin


class Listed(NamedTuple):
    name: str
    query: str
    pin: str
    keys: int = 0
    bytes: int = 0
    hits: int = 0
    misses: int = 0
    miss_seconds: float = 0.0
    write_seconds: float = 0.0

    @property
    def hit_rate(self) -> float | None:
        return self.hits / (self.hits + self.misses) if self.hits or self.misses else None


def list_caches(
    pins: Pins, may_see: Callable[[ViewOrigin, View | None], bool] = lambda origin, view: True
) -> Iterator[Listed]:
    """Pins first, even those with no view yet. The caller may pause between items."""
    for _, pin in sorted(pins.by_key.items()):
        origin = pin.definition.origin
        heading = Listed(pin.definition.name, shown(origin.text), _terms(pin))
        views = [view for view in pin.views if view.alive and may_see(origin, view)]
        yield from (_with_figures(heading, view, pins) for view in views if view.alive)
        if not views and may_see(origin, None):
            yield heading
    for view, origin in list(pins.origins.items()):
        if view.alive and view not in pins.views.pinned and may_see(origin, view):
            heading = Listed(shape_of(origin).name, shown(origin.text), "automatic")
            yield _with_figures(heading, view, pins)


def _with_figures(heading: Listed, view: View, pins: Pins) -> Listed:
    return heading._replace(
        keys=len(view.answers),
        bytes=view.bytes,
        hits=view.hits,
        misses=view.misses,
        miss_seconds=view.miss_seconds,
        write_seconds=pins.views.write_seconds(view),
    )


def _terms(pin: Pin) -> str:
    limits = (pin.seconds_left(time()), "second"), (pin.uses_left(), "use")
    counts = [(max(ceil(left), 0), unit) for left, unit in limits if left is not None]
    terms = [f"{count} {unit}{'' if count == 1 else 's'} left" for count, unit in counts]
    return ", ".join(["pinned", *terms])
