"""The background work for caches: ending pins, saving the hottest keys, and warming them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

from noria.engine.caches import saved, warming
from noria.engine.caches.pins import Pins, metadata_key
from noria.engine.session import Session
from noria.engine.state import Shared

FIRST_SAVE_SECONDS = 5.0
SAVE_SECONDS = 30.0, 300.0
"""Between saves, at first and in the end: the hottest keys change less as a server runs on."""
_WARMING_SECONDS = 0.1
"""Warming gives way to the rest of the maintenance this often, and to statements at every tick."""


def end_finished_pins(pins: Pins, session: Session) -> None:
    ended: dict[str, bytes | None] = {metadata_key(p.definition.name): None for p in pins.over()}
    if ended:
        # They end even if the commit fails, or a full disk would have this tried without rest.
        pins.apply(ended)
        session.commit({}, ended)


class CacheMaintenance:
    def __init__(self, shared: Shared, pins: Pins, directory: Path | None = None) -> None:
        self._shared, self._pins, self._directory = shared, pins, directory or shared.store.path
        self._restored = (
            saved.read(self._directory, shared.store.last_commit) if self._directory else None
        )
        self.is_warming = bool(self._restored or pins.by_key)
        self._steps: Iterator[None] | None = None
        self._save_at = monotonic() + FIRST_SAVE_SECONDS
        self._saved_after = self._activity()
        for key, created, uses in self._restored.pin_uses if self._restored else ():
            if (pin := pins.by_key.get(key)) and pin.definition.created == created:
                pin.earlier_uses = uses

    @property
    def is_busy(self) -> bool:
        return self.is_warming or self._pins.has_limits

    def is_due(self, now: float) -> bool:
        return self.is_warming or now >= self._save_at or bool(self._pins.over())

    def run(self, session: Session, now: float) -> None:
        end_finished_pins(self._pins, session)
        if self.is_warming:
            self._warm(session)
        if now >= self._save_at:
            least, most = SAVE_SECONDS
            self._save_at = now + min(max(now - self._shared.started, least), most)
            self.save(session.tick)

    def save(self, tick: Callable[[], None] = lambda: None) -> None:
        activity = self._activity()
        if self._directory is None or activity == self._saved_after:
            return
        if self._restored:  # the keys that are not warmed yet must not be forgotten
            origins, keys = self._restored.origins, self._restored.keys
        else:
            origins, keys = warming.hottest_keys(self._pins.origins, tick)
        uses = [(key, pin.definition.created, pin.used) for key, pin in self._pins.by_key.items()]
        # A full disk is for writes to report. Without this file, a restart is only colder.
        with suppress(OSError):
            saved.write(
                self._directory, saved.Saved(self._shared.store.synced, origins, keys, uses)
            )
            self._saved_after = activity

    def _warm(self, session: Session) -> None:
        if self._steps is None:
            pinned = [pin.definition for pin in self._pins.by_key.values()]
            self._steps = warming.restore(session, pinned, self._restored)
        until = monotonic() + _WARMING_SECONDS
        for _ in self._steps:
            session.tick()
            if monotonic() > until:
                return
        self.is_warming, self._restored, self._steps = False, None, None

    def _activity(self) -> tuple[int, int]:
        """While this stays the same, the file has nothing to learn."""
        views = self._pins.views
        return views.hits + views.misses, len(views.graph.views)
