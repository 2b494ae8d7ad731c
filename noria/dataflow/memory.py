"""The memory budget, and what is evicted to meet it."""

from collections import deque
from collections.abc import Callable, Sequence
from sys import getsizeof

from msgspec import Struct

from noria.values.rows import picker
from noria.values.types import Kind, Row, SqlType

_PROBATION_SHARE = 0.1
_MOST_USES = 3
_ALWAYS_FITS = 16_384
_FIXED_BYTES = {
    Kind.INTEGER: 28,
    Kind.DECIMAL: 104,
    Kind.DOUBLE: 24,
    Kind.DATE: 32,
    Kind.DATETIME: 48,
    Kind.TIME: 40,
}


def row_bytes(row: Row) -> int:
    return sum(map(getsizeof, row), getsizeof(row))


def row_sizer(types: Sequence[SqlType]) -> Callable[[Row], int]:
    """As `row_bytes`, for rows of these types. It measures only values whose size varies."""
    varying = [place for place, type in enumerate(types) if type.kind not in _FIXED_BYTES]
    fixed = getsizeof((0,) * len(types)) + sum(_FIXED_BYTES.get(type.kind, 0) for type in types)
    match varying:
        case []:
            return lambda row: fixed
        case [place]:
            return lambda row: fixed + row[place].__sizeof__()
        case [first, second]:
            return lambda row: fixed + row[first].__sizeof__() + row[second].__sizeof__()
    pick = picker(varying)
    return lambda row: sum(map(getsizeof, pick(row)), fixed)


class Evictable(Struct, eq=False, gc=False, kw_only=True):
    """Something stored. A hit costs eviction nothing but `uses += 1`.

    The cycle collector does not see these, or it would spend longer on each pass as the cache
    grew. So they are freed only by being evicted, as all are when their database closes.
    """

    key: Row = ()
    size: int = 0
    """Its bytes; 0 once it is gone."""
    uses: int = 0

    def evict(self) -> None:
        raise NotImplementedError

    def is_needed(self) -> bool:
        """Evicting it would evict something below, which has its own place in the queue."""
        return False


class Memory:
    """Evicts by S3-FIFO: a new entry is on probation, and is kept only if it is read again.

    A one-off scan therefore passes through the probation queue and leaves the main one alone.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.used = 0
        """By entries, answers and replies."""
        self.plans = 0
        """The bytes of nodes and templates."""
        self._borrowed = 0
        self.limit = budget
        """What plans leave for `used`."""
        self.evictions = 0
        self._probation: deque[Evictable] = deque()
        self._main: deque[Evictable] = deque()
        self._tidy_at = 1024
        # One byte of the hash of each key lately refused, so that its return is recognised.
        self._ghosts = bytearray(min(budget // 1024, 1 << 22) + 1)

    def enqueue(self, entry: Evictable) -> None:
        queue = self._probation
        if self.evictions:
            slot, mark = self._ghost(entry)
            queue = self._main if self._ghosts[slot] == mark else queue
        queue.append(entry)
        if len(self._probation) + len(self._main) > self._tidy_at:
            self.tidy()

    def has_room_for(self, size: int) -> bool:
        """One entry may not push out most of the others."""
        return size < _ALWAYS_FITS or size < self.budget // 8

    def add_plan(self, size: int) -> None:
        self.plans += size
        self.limit = self.budget + self._borrowed - min(self.plans, self.budget // 2)

    @property
    def unused(self) -> int:
        """Of its own budget. It is negative while it uses what it has borrowed."""
        return self.limit - self._borrowed - self.used

    def borrow(self, size: int) -> None:
        """Until the next call, it may go so far past its budget, as other processes have room."""
        self.limit += size - self._borrowed
        self._borrowed = size

    def resize(self, entry: Evictable, size: int) -> None:
        self.used += size - entry.size
        entry.size = size

    def shrink(self) -> None:
        """Evict until the budget is met. Steps are small because this follows every step."""
        probation, main = self._probation, self._main
        spared = 0
        while self.used > self.limit and (probation or main):
            on_probation = len(probation) > len(main) * _PROBATION_SHARE
            entry = (probation if on_probation else main).popleft()
            if not entry.size:
                continue
            if entry.uses or (spared <= len(main) and entry.is_needed()):
                spared += not entry.uses
                entry.uses = 0 if on_probation else max(min(entry.uses, _MOST_USES) - 1, 0)
                main.append(entry)
                continue
            if on_probation:
                slot, self._ghosts[slot] = self._ghost(entry)
            entry.evict()
            self.evictions += 1

    def tidy(self) -> None:
        """Forget the entries that went by other ways than eviction."""
        for queue in self._probation, self._main:
            live = [entry for entry in queue if entry.size]
            queue.clear()
            queue.extend(live)
        self._tidy_at = 2 * (len(self._probation) + len(self._main)) + 1024

    def _ghost(self, entry: Evictable) -> tuple[int, int]:
        code = hash((entry.key, type(entry)))
        return (code >> 8) % len(self._ghosts), code & 255 or 1
