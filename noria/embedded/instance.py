"""A database that is open in this process: its lock, its syncs, its maintenance and its end."""

from __future__ import annotations

import atexit
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread, current_thread
from time import monotonic
from typing import ClassVar, Protocol

from noria.embedded.scheduling import EngineLock
from noria.engine.database import Database
from noria.errors import INTERRUPTED

log = logging.getLogger(__name__)

RECURSION_LIMIT = 10_000
_MAINTENANCE_SECONDS = 0.05


class Closable(Protocol):
    def close(self) -> None: ...


class Instance:
    """All of a process's connections to one directory share one. The last to leave closes it."""

    _open: ClassVar[dict[object, Instance]] = {}
    _opening: ClassVar[Lock] = Lock()

    def __init__(self, path: Path | None, memory: int) -> None:
        # Parsing and planning recurse: Python's default stops at a few dozen nested brackets.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self.path = path
        self.database = Database(path, memory)
        self.database.accounts.stand_in_for_root()
        self.lock = EngineLock()
        self.closed = False
        self._users = 0
        self._syncing = Lock()
        self._abandoned: SimpleQueue[Closable | None] = SimpleQueue()
        self._maintenance = self.database.maintenance(_UntilClosed(self))
        self._thread = Thread(target=self._run_maintenance, name="noria-maintenance", daemon=True)
        self._thread.start()

    @classmethod
    def acquire(cls, path: Path | None, memory: int) -> Instance:
        with cls._opening:
            instance = cls._open.get(path)
            if instance is None:
                instance = cls(path, memory)
                cls._open[path or instance] = instance
            instance._users += 1
            return instance

    def retain(self) -> None:
        with self._opening:
            self._users += 1

    def release(self) -> None:
        with self._opening:
            self._users -= 1
            if self._users or self.closed:
                return
            self.closed = True
            del self._open[self.path or self]
            self._abandoned.put(None)
            self._join_maintenance()
            with self.lock, self._syncing:
                self.database.close()

    def abandon(self, session: Closable) -> None:
        """End a session whose connection was collected. That can happen under any lock."""
        self._abandoned.put(session)

    def sync(self, commit: int) -> None:
        """Return once the commit is on disk. Those who wait here meanwhile share the next sync."""
        store = self.database.store
        with self._syncing:
            if store.synced < commit:
                store.timed_sync()

    def _join_maintenance(self) -> None:
        if current_thread() is not self._thread:
            self._thread.join()

    def _run_maintenance(self) -> None:
        while not self.closed:
            try:
                with suppress(Empty):
                    if session := self._abandoned.get(timeout=_MAINTENANCE_SECONDS):
                        self._end(session)
                if self._maintenance.is_due(now := monotonic()):
                    with self.lock:
                        if not self.closed:
                            self._maintenance.run(now)
            except Exception:
                log.exception("Background work failed, and will start again")

    def _end(self, session: Closable) -> None:
        with self.lock:
            session.close()
        self.release()

    @classmethod
    def _stop_all(cls) -> None:
        """At exit, no thread may be left inside RocksDB."""
        with cls._opening:
            instances = list(cls._open.values())
            for instance in instances:
                instance.closed = True
        for instance in instances:
            instance._abandoned.put(None)
            instance._join_maintenance()
            # The lock is kept, so that a daemon thread's statement stays where it paused.
            instance.lock.__enter__()
            with instance._syncing:
                instance.database.close()

    @classmethod
    def _disown_all(cls) -> None:
        """A forked child has none of the threads, and must leave its parent's files alone."""
        for instance in cls._open.values():
            instance.closed = True
            _INHERITED.append(instance)
        cls._open, cls._opening = {}, Lock()


class _UntilClosed:
    """The maintenance's Scheduler: closing the database does not wait for an index to be built."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self.wait = instance.lock.wait

    def pause(self) -> None:
        self._instance.lock.pause()
        if self._instance.closed:
            raise INTERRUPTED()


_INHERITED: list[Instance] = []
"""Kept from the collector, which would close them."""

atexit.register(Instance._stop_all)
os.register_at_fork(after_in_child=Instance._disown_all)
