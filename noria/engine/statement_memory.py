"""The memory that running statements hold, and its bound.

Counting rows would slow every operator. Only one session runs at a time, so a statement is instead
charged what the process grows by during its own turns, from one pause to the next. Large strings
can fill the memory within one turn, so making one counts as the end of a turn.
"""

import resource
from contextlib import suppress
from functools import cache
from pathlib import Path
from sys import maxsize
from time import monotonic

import psutil

from noria.dataflow.memory import Memory
from noria.engine.variables.scopes import GlobalVariables
from noria.errors.reads import OUT_OF_MEMORY

SHARE_OF_MACHINE = 1 / 4
LEAST_DEFAULT = 512 << 20
"""A plain scan is charged for filling the storage's caches, which must not pass the limit."""
SAMPLE_SECONDS = 0.01
UNMETERED_SHARE = 1 / 16
"""Of the limit. Until the process has grown by this, a statement only samples its size."""
HARD_LIMIT = 1.5
"""The largest holder may be waiting, where it cannot fail. Past this much of the limit, any may."""


def cgroup_limit(root: Path = Path("/")) -> int:
    """The least limit on the process's control group and those above it, in either version."""
    limits, mount = [maxsize], root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            file = "memory.limit_in_bytes" if controller else "memory.max"
            group = Path(name.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # it is absent, or says "max"
                    limits.append(int((mount / controller / folder / file).read_text()))
    return min(limits)


@cache
def default_limit() -> int:
    machine = min(psutil.virtual_memory().total, cgroup_limit())
    return max(int(machine * SHARE_OF_MACHINE), LEAST_DEFAULT)


def _own_faults() -> int:
    """This thread's page faults, without which it takes no memory. 0 where they are not counted."""
    thread = getattr(resource, "RUSAGE_THREAD", None)
    return 0 if thread is None else resource.getrusage(thread).ru_minflt


class MemoryMeter:
    """Measures the growth of the process, for all of a database's statements."""

    def __init__(self, variables: GlobalVariables, cached: Memory) -> None:
        self._variables, self._cached, self._process = variables, cached, psutil.Process()
        self.size = self._faults = 0
        self.footprints: set[Footprint] = set()
        """Those of the running statements that are large enough to be metered."""

    @property
    def limit(self) -> int:
        return self._variables.get("noria_statement_memory") or default_limit()

    def read(self) -> int:
        """The growth since anyone last read it. Cached state has its own budget and is left out."""
        size, faults = self.size, self._faults
        self.size = int(self._process.memory_info().rss) - self._cached.used
        self._faults = _own_faults()
        by_other_threads = 0 < faults == self._faults
        return min(self.size - size, 0) if by_other_threads else self.size - size


class Footprint:
    """The memory that one statement holds, from its first pause on."""

    def __init__(self, meter: MemoryMeter, started: float) -> None:
        self._meter = meter
        self._next_sample = started + SAMPLE_SECONDS
        self._is_metered = False
        self._least_size = maxsize
        self.held = 0

    def begin_turn(self) -> None:
        if self._is_metered:
            self._meter.read()

    def end_turn(self) -> None:
        meter = self._meter
        if not self._is_metered and monotonic() < self._next_sample:
            return
        growth = meter.read()
        self._least_size = min(self._least_size, meter.size)
        grown = meter.size - self._least_size
        if self._is_metered:
            # What it allocates may be freed outside its turns, as rows that have been sent are.
            self.held = min(max(self.held + growth, 0), grown)
        elif grown > meter.limit * UNMETERED_SHARE:
            self._is_metered = True
            meter.footprints.add(self)
        else:
            self._next_sample = monotonic() + SAMPLE_SECONDS

    def check(self) -> None:
        if self.held:
            holdings, limit = [each.held for each in self._meter.footprints], self._meter.limit
            if sum(holdings) > limit * (1 if self.held == max(holdings) else HARD_LIMIT):
                raise OUT_OF_MEMORY(self.held >> 20, limit >> 20)
