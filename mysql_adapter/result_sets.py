"""Result sets: what is worked out once for their columns, and how long ones are streamed."""

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import cached_property
from itertools import islice

from mysql_mimic.types import uint_len

from mysql_adapter.channel import Channel
from mysql_adapter.columns import column_definition, results_charset
from mysql_adapter.packets import eof_packet, frame_all
from mysql_adapter.rows import RowEncoder, row_encoder
from mysql_adapter.scheduling import Fiber
from noria.errors import SqlError
from noria.sql.statements import ResultColumn
from noria.values.types import Row, varchar

KEPT_LAYOUTS = 4096
_PLACEHOLDER = ResultColumn("?", varchar(0))
BATCH_ROWS = 1024
BATCH_BYTES = 256 << 10
WHOLE_REPLY_BYTES = 1 << 20
"""Rows that are already in memory go out in one piece, which can be cached, up to this size."""


class ResultLayout:
    """How results with these columns are sent, in one protocol and character set."""

    def __init__(
        self, columns: tuple[ResultColumn, ...], charset: str | None, binary: bool
    ) -> None:
        self._results = results = results_charset(charset)
        self.columns = columns
        self.definitions = [column_definition(column, results) for column in columns]
        self._binary = binary
        self._heads: dict[int, tuple[bytes, int]] = {}

    @cached_property
    def encode(self) -> RowEncoder:
        return row_encoder([column.type for column in self.columns], self._results, self._binary)

    def description(self, parameters: int, status: int, sequence: int) -> bytes:
        """A prepared statement's parameters and columns."""
        frames, placeholder = b"", column_definition(_PLACEHOLDER, self._results)
        for definitions in filter(None, ([placeholder] * parameters, self.definitions)):
            framed, sequence = frame_all(definitions, sequence)
            frames += framed + eof_packet(status, 0, sequence)
            sequence = (sequence + 1) & 255
        return frames

    def head(self, status: int, sequence: int) -> tuple[bytes, int]:
        """The frames that come before the rows, and the next sequence number."""
        if sequence == 1 and status in self._heads:
            return self._heads[status]
        frames, last = frame_all([uint_len(len(self.columns)), *self.definitions], sequence)
        head = frames + eof_packet(status, 0, last), (last + 1) & 255
        if sequence == 1:
            self._heads[status] = head
        return head

    def whole(
        self, rows: Sequence[Row], status: int, warnings: int, sequence: int
    ) -> tuple[bytes, int]:
        """A result set in one piece, and the number of its last frame."""
        head, sequence = (sequence == 1 and self._heads.get(status)) or self.head(status, sequence)
        body, sequence = self.encode(rows, sequence)
        return b"".join((head, body, eof_packet(status, warnings, sequence))), sequence


class Layouts:
    """Layouts by the identity of their columns, which each keeps alive: hashing them is slow."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, str | None, bool], ResultLayout] = {}

    def find(
        self, columns: tuple[ResultColumn, ...], charset: str | None, binary: bool
    ) -> ResultLayout:
        key = id(columns), charset, binary
        layout = self._known.get(key)
        if layout is None:
            if len(self._known) >= KEPT_LAYOUTS:
                self._known.clear()
            layout = self._known[key] = ResultLayout(columns, charset, binary)
        return layout


def stream_batches(
    fiber: Fiber,
    rows: Iterable[Row],
    size: int,
    add: Callable[[list[Row]], int],
    flush: Callable[[], None] = lambda: None,
) -> None:
    """Give `add` the rows in batches. It returns the size that it wants next.

    An iterator may wait for long, so the rows before each wait are added and flushed first.
    """
    batch: list[Row] = []

    def hand_over() -> None:
        nonlocal batch, size
        if batch:
            full, batch = batch, []
            size = add(full)

    def before_waiting() -> None:
        hand_over()
        flush()

    fiber.before_waiting = before_waiting
    try:
        for row in rows:
            batch.append(row)
            if len(batch) >= size:
                hand_over()
        hand_over()
    except SqlError:
        hand_over()
        raise
    finally:
        fiber.before_waiting = None
        if isinstance(rows, Generator):
            rows.close()


class RowStream:
    """Sends rows in batches of bounded size, as fast as the client reads them."""

    def __init__(self, channel: Channel, layout: ResultLayout, head: bytes, sequence: int) -> None:
        self._channel, self._layout = channel, layout
        self._frames, self._size = [head], len(head)
        self._batch_rows = 1
        self.sequence = sequence
        """The number of the frame after those encoded so far."""
        self.is_whole = True
        """Nothing has been sent yet."""

    def add_stored(self, rows: Iterable[Row]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, self._batch_rows)):
            self._encode(batch)
            if self._size > (WHOLE_REPLY_BYTES if self.is_whole else BATCH_BYTES):
                self._flush()
                self._channel.fiber.pause()

    def add_computed(self, rows: Iterable[Row]) -> None:
        def add(batch: list[Row]) -> int:
            self._encode(batch)
            if self._size > BATCH_BYTES:
                self._flush()
                self._channel.fiber.pause()
            return self._batch_rows

        stream_batches(self._channel.fiber, rows, self._batch_rows, add, self._flush)

    def finish(self, status: int, warnings: int) -> bytes:
        """The frames that remain to be sent."""
        self._frames.append(eof_packet(status, warnings, self.sequence))
        self._channel.sequence = (self.sequence + 1) & 255
        return b"".join(self._frames)

    def _encode(self, rows: list[Row]) -> None:
        if rows:
            frames, self.sequence = self._layout.encode(rows, self.sequence)
            self._frames.append(frames)
            self._size += len(frames)
            fitting = BATCH_BYTES * len(rows) // len(frames)
            self._batch_rows = max(1, min(fitting, BATCH_ROWS))

    def _flush(self) -> None:
        frames = b"".join(self._frames)
        self._frames, self._size, self.is_whole = [], 0, False
        self._channel.sequence = self.sequence
        self._channel.send(frames)
