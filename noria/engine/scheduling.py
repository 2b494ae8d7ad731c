"""How a statement lets others run.

The engine is plain blocking code, and only one session runs at a time. Others run only inside
`pause` and `wait`: the server switches greenlets there, and the embedded API releases its lock.
"""

from collections.abc import Callable
from typing import Protocol


class Replan(Exception):
    """A table's definition changed while the statement waited: run it again from its text."""


class Signal:
    """Something that happens once, and that sessions can wait for."""

    __slots__ = ("is_set", "listeners")

    def __init__(self) -> None:
        self.is_set = False
        self.listeners: list[Callable[[], object]] = []

    def set(self) -> None:
        self.is_set = True
        listeners, self.listeners = self.listeners, []
        for listener in listeners:
            listener()


class Scheduler(Protocol):
    def pause(self) -> None:
        """Let the other sessions run, then go on."""

    def wait(self, signal: Signal, timeout: float | None) -> None:
        """Let the other sessions run until the signal is set or the seconds have passed."""
