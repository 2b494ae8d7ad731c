"""A connection's session: its lock, its transaction's start, its open stream and its end."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import islice
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakSet, finalize, ref

from noria.embedded.exceptions import (
    CLOSED,
    GONE,
    Error,
    InterfaceError,
    OperationalError,
    translated,
)
from noria.embedded.instance import Closable, Instance
from noria.engine.clients import Client
from noria.engine.replies import NO_REPLIES
from noria.errors import ErrorKind, SqlError
from noria.storage.store import Store
from noria.values.evaluation import enter
from noria.values.types import Row

T = TypeVar("T")

CANNOT_READ_FILE = ErrorKind(29, "HY000", "Can't read the file '{}': {}")
_BATCH = 500
_FILE_CHUNK = 1 << 16


class Link:
    def __init__(self, instance: Instance, autocommit: bool, local_infile: bool) -> None:
        self.instance, self.autocommit = instance, autocommit
        self.store, self.locks = instance.database.store, instance.database.locks
        self.replies = NO_REPLIES
        """The cached replies that may be returned with no lock and no further check but their
        stamp. It is empty unless the session is between transactions and reads the present."""
        self.closed = self.killed = self._in_step = False
        self.dependents: WeakSet[Closable] = WeakSet()
        """Subscriptions and past graphs. Each has its own session, which ends with this one."""
        self._busy = Lock()
        """Threads that share the connection take turns, also while a statement pauses."""
        self._stream: tuple[ref[StreamedRows], Generator[Row, None, None]] | None = None
        with instance.lock:
            client = _LinkClient(self, local_infile)
            self.session = instance.database.connect(instance.lock, client=client)
            self.session.transaction.autocommit = True
        self._finalizer = finalize(self, instance.abandon, self.session)
        self._finalizer.atexit = False
        _LINKS.add(self)

    def call(self, step: Callable[..., T], *arguments: Any, streaming: bool = False) -> T:
        """Run a step in the engine. What it commits is on disk when this returns."""
        self.check_open()
        with self._busy:
            try:
                with self.instance.lock:
                    return self._step(step, arguments, streaming)
            except SqlError as error:
                raise translated(error) from None
            finally:
                self._sync()  # a statement that failed may have committed first, as DDL does

    def check_open(self) -> None:
        if self.closed or self.instance.closed:
            raise InterfaceError(CLOSED, "The connection is closed", "08003")
        if self.killed:
            raise OperationalError(GONE, "The connection was killed", "08S01")

    def open_stream(self, rows: Iterable[Row]) -> StreamedRows:
        """Call this in the step that ran the statement: its first row holds the snapshot."""
        source = cast("Generator[Row, None, None]", rows)
        stream = StreamedRows(self, list(islice(source, _BATCH)))
        self._stream = ref(stream), source
        return stream

    def advance(self, stream: StreamedRows) -> None:
        if self._stream is not None and self._stream[0]() is stream:
            stream.take(self._stream[1], _BATCH)
            if stream.ended:
                self._stream = None

    def give_up(self, stream: StreamedRows) -> None:
        if self._stream is not None and self._stream[0]() is stream:
            self._close_stream()

    def close(self) -> None:
        for dependent in list(self.dependents):
            dependent.close()
        if self.instance.closed:
            self.closed, self.replies = True, NO_REPLIES
            return
        with self._busy:
            if self._finalizer.detach() is None:
                return
            with self.instance.lock:
                self.closed, self.replies = True, NO_REPLIES
                self._end_session()
        try:
            self.instance.release()
        except SqlError as error:
            raise translated(error) from None

    def kill(self) -> None:
        """Another session calls this, with the engine's lock."""
        self.killed, self.replies = True, NO_REPLIES
        if self._in_step:
            self.session.interrupt()
        else:
            self._end_session()

    def _step(self, step: Callable[..., T], arguments: tuple[Any, ...], streaming: bool) -> T:
        self.check_open()
        self.replies, self._in_step = NO_REPLIES, True
        try:
            if self._stream is not None and not streaming:
                self._set_stream_aside()
            return step(*arguments)
        except BaseException as error:
            if not isinstance(error, Exception):
                # Ctrl-C can strike between a commit and the end of its propagation.
                self.instance.database.graph.flush()
            raise
        finally:
            self._in_step = False
            if self.killed:
                self._end_session()

    def _sync(self) -> None:
        try:
            self.session.sync()
        except SqlError as error:
            raise translated(error) from None

    def _end_session(self) -> None:
        self.replies = NO_REPLIES
        self._close_stream()
        self.session.close()

    def _set_stream_aside(self) -> None:
        """A session runs one statement at a time, so the open cursor gets the rest of its rows."""
        assert self._stream is not None
        if (stream := self._stream[0]()) is not None:
            stream.take(self._stream[1], None)
        self._close_stream()

    def _close_stream(self) -> None:
        if self._stream is not None:
            (_, source), self._stream = self._stream, None
            source.close()


class StreamedRows:
    """The rows of a large result, fetched from the engine as they are asked for."""

    def __init__(self, link: Link, first: list[Row]) -> None:
        self._link, self._batch = link, first
        self.count = len(first)
        self.ended = False
        self._failure: Error | None = None

    def __iter__(self) -> Iterator[Row]:
        while self._batch or not self.ended:
            if not self._batch:
                self._link.call(self._link.advance, self, streaming=True)
            batch, self._batch = self._batch, []
            yield from batch
        if self._failure is not None:
            raise self._failure

    def take(self, source: Iterator[Row], most: int | None) -> None:
        batch = self._batch
        before = len(batch)
        # What the application allocates between batches is not the statement's.
        frame = self._link.session.frame
        frame.begin_turn()
        enter(frame)  # this thread may have run other statements since
        try:
            batch.extend(islice(source, most))
        except SqlError as error:
            self._failure = translated(error)
        except BaseException:
            self._failure = OperationalError(GONE, "The result was interrupted before its end")
            raise
        finally:
            frame.end_turn()
            self.count += len(batch) - before
            self.ended = self._failure is not None or len(batch) - before != most

    def close(self) -> None:
        link = self._link
        if not (self.ended or link.closed or link.killed or link.instance.closed):
            link.call(link.give_up, self, streaming=True)


class _LinkClient(Client):
    """The database keeps its sessions' clients, so this must not keep the link from collection."""

    def __init__(self, link: Link, sends_files: bool) -> None:
        self._link, self._instance, self.sends_files = ref(link), link.instance, sends_files

    def disconnect(self) -> None:
        if (link := self._link()) is not None:
            link.kill()

    def wait_for_sync(self, store: Store, commit: int) -> None:
        self._instance.sync(commit)

    def read_file(self, name: str) -> Iterator[bytes]:
        try:
            with open(name, "rb") as file:
                yield from iter(partial(file.read, _FILE_CHUNK), b"")
        except (OSError, ValueError) as error:
            raise CANNOT_READ_FILE(name, error) from None


def _close_inherited() -> None:
    for link in _LINKS:
        link.closed, link.replies = True, NO_REPLIES


_LINKS: WeakSet[Link] = WeakSet()
os.register_at_fork(after_in_child=_close_inherited)
