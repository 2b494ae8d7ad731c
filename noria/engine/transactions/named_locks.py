"""The advisory locks of GET_LOCK. They belong to a session, and outlive its transactions."""

from __future__ import annotations

from collections.abc import Mapping
from time import monotonic
from typing import Protocol

from noria.engine.scheduling import Signal
from noria.errors import admin

MAX_NAME_LENGTH = 64


class _Sessions(Protocol):
    @property
    def sessions(self) -> Mapping[int, _Session]: ...


class _Session(Protocol):
    id: int
    named_locks: NamedLocks

    @property
    def shared(self) -> _Sessions: ...

    def wait(self, signal: Signal, timeout: float | None = None) -> bool: ...


class NamedLocks:
    def __init__(self, holders: dict[str, tuple[int, int]], session: _Session) -> None:
        self._holders = holders
        """For each name that is held: the session's id, and how many times it took the lock."""
        self._session = session
        self._releases: dict[str, Signal] = {}
        """For each name that this session holds, what others wait on."""
        self._awaited: str | None = None

    def get(self, name: str | None, timeout: float | None) -> int:
        """1 when the lock is taken, 0 if the time ran out. A negative timeout never does."""
        key, session = _key(name), self._session
        timeout = float(timeout or 0)
        deadline = monotonic() + timeout
        while (holder := self._holder_of(key)) not in (None, self):
            left = None if timeout < 0 else deadline - monotonic()
            if left is not None and left <= 0:
                return 0
            self._refuse_deadlock(holder)
            self._awaited = key
            try:
                session.wait(holder._releases[key], left)
            finally:
                self._awaited = None
        _, count = self._holders.get(key, (0, 0))
        self._holders[key] = (session.id, count + 1)
        self._releases.setdefault(key, Signal())
        return 1

    def release(self, name: str | None) -> int | None:
        """1 if it was this session's, 0 if it is another's, None if nobody holds it."""
        key = _key(name)
        if key not in self._releases:
            return 0 if key in self._holders else None
        holder, count = self._holders[key]
        if count > 1:
            self._holders[key] = (holder, count - 1)
        else:
            self._free(key)
        return 1

    def holder(self, name: str | None) -> int | None:
        held = self._holders.get(_key(name))
        return held[0] if held else None

    def others_hold_any(self) -> bool:
        return len(self._holders) > len(self._releases)

    def release_all(self) -> int:
        return sum([self._free(key) for key in list(self._releases)])

    def _free(self, key: str) -> int:
        _, count = self._holders.pop(key)
        self._releases.pop(key).set()
        return count

    def _holder_of(self, key: str | None) -> NamedLocks | None:
        if key is None or key not in self._holders:
            return None
        return self._session.shared.sessions[self._holders[key][0]].named_locks

    def _refuse_deadlock(self, holder: NamedLocks | None) -> None:
        while holder is not None:
            if holder is self:
                raise admin.NAMED_LOCK_DEADLOCK()
            holder = self._holder_of(holder._awaited)


def _key(name: str | None) -> str:
    if not name or len(name) > MAX_NAME_LENGTH:
        raise admin.WRONG_LOCK_NAME("NULL" if name is None else name[:200])
    return name.lower()
