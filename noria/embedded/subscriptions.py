"""`view.subscribe`: an iterator over a query's rows, and then each commit's changes to them."""

from __future__ import annotations

from collections.abc import Generator
from threading import Lock
from typing import Any, Self
from weakref import finalize

from noria.embedded.arguments import adapt_all
from noria.embedded.columns import row_class, row_printer
from noria.embedded.exceptions import CLIENT_ERROR, ProgrammingError, translated
from noria.embedded.instance import Instance
from noria.embedded.link import Link
from noria.engine.clients import Client
from noria.engine.history import subscriptions
from noria.engine.history.subscriptions import ChangeBatch
from noria.engine.session import Session
from noria.errors import SqlError
from noria.storage.store import Store
from noria.values.evaluation import enter


class _Feed(Client):
    """A session of its own, so that the connection stays free. Use it under the engine's lock."""

    def __init__(self, like: Session, instance: Instance) -> None:
        session = instance.database.connect(instance.lock, like.account, like.host, self)
        self.session, self._instance = session, instance
        session.change_settings(like.settings)
        session.variables.user = dict(like.variables.user)
        self.batches: Generator[ChangeBatch, None, None] | None = None

    def wait_for_sync(self, store: Store, commit: int) -> None:
        with self._instance.lock.released():
            self._instance.sync(commit)

    def close(self) -> None:
        if self.batches is not None:
            self.batches.close()
        self.session.close()


class Subscription:
    """Each step blocks until a commit changes the result, or a few seconds pass without one."""

    def __init__(
        self,
        link: Link,
        sql: str,
        named_rows: bool,
        *arguments: Any,
        after: int | None = None,
        after_commit: int | None = None,
    ) -> None:
        if [type(start) for start in (after, after_commit) if start is not None] not in ([], [int]):
            message = "give after a position, or after_commit a commit's number, and not both"
            raise ProgrammingError(CLIENT_ERROR, message)
        values = adapt_all(arguments, link.session.settings.time_zone)
        link.check_open()
        self._instance = instance = link.instance
        self._busy = Lock()
        self._closing = False
        instance.retain()
        with instance.lock:
            self._feed = feed = _Feed(link.session, instance)
        self._finalizer = finalize(self, instance.abandon, feed)
        self._finalizer.atexit = False
        try:
            with instance.lock:
                feed.session.begin_statement(b"SUBSCRIBE " + sql.encode())
                source = subscriptions.ChangeStream(feed.session, sql, values, after, after_commit)
                feed.batches = source.batches()
        except BaseException as error:
            self.close()
            raise (translated(error) if isinstance(error, SqlError) else error) from None
        self._row = row_class(source.columns) if named_rows else tuple
        self._printed = row_printer(source.columns) or tuple
        link.dependents.add(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ChangeBatch:
        try:
            with self._busy:
                if self._closing or self._instance.closed:
                    raise StopIteration
                with self._instance.lock:
                    assert self._feed.batches is not None
                    enter(self._feed.session.frame)
                    commit, changes = next(self._feed.batches)
        except BaseException as error:
            was_closed = self._closing
            self.close()
            if isinstance(error, SqlError):
                raise (StopIteration() if was_closed else translated(error)) from None
            raise
        return ChangeBatch(
            commit, [(self._row(self._printed(row)), weight) for row, weight in changes]
        )

    def close(self) -> None:
        """Any thread may call this. One that is waiting for the next batch stops iterating."""
        self._closing, instance = True, self._instance
        if instance.closed or self._finalizer.detach() is None:
            return
        with instance.lock:
            self._feed.session.interrupt()
        with self._busy, instance.lock:
            self._feed.close()
        instance.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
