"""Turns a session's results into replies, and keeps track of which cached replies apply."""

from dataclasses import dataclass
from typing import TypeAlias

from mysql_adapter.channel import Channel
from mysql_adapter.packets import (
    AUTOCOMMIT,
    IN_TRANSACTION,
    MORE_RESULTS,
    NO_BACKSLASH_ESCAPES,
    eof_packet,
    error_payload,
    ok_packet,
)
from mysql_adapter.result_sets import Layouts, RowStream
from noria.engine.replies import Reply, ViewResult
from noria.engine.results import STORED, Done, Result, ResultSet
from noria.engine.session import Session
from noria.errors import SqlError
from noria.sql.literal_values import client_codec
from noria.values.text.collations import CHARSETS

Replies: TypeAlias = dict[bytes, Reply]

FEW_ROWS = 256
LONGEST_CACHED_REQUEST = 64 << 10


@dataclass(frozen=True, slots=True)
class Shelf:
    """The cached replies that are right for a connection in one state."""

    status: int
    """The status flags after a read."""
    queries: Replies
    """By the whole packet."""
    executes: dict[bytes, Replies]
    """By a statement's `execute_prefix`, then by the rest of the packet."""


class Responder:
    def __init__(self, channel: Channel, session: Session, layouts: Layouts) -> None:
        self._channel, self._session = channel, session
        self.layouts = layouts
        self._shelves: dict[int, Shelf] = {}
        self._adopt_settings()
        self.observe()

    def observe(self) -> int:
        """Bring `shelf` up to date with the session, and give its status flags."""
        session = self._session
        if (
            session.context is not self.context
            or session.variables.get("character_set_results") != self.charset
        ):
            self._adopt_settings()
        transaction = session.transaction
        status = self._mode_flags | IN_TRANSACTION if transaction.active else self._mode_flags
        if transaction.autocommit:
            status = after_read = status | AUTOCOMMIT
        else:
            after_read = status | IN_TRANSACTION
        shelf = self._shelves.get(after_read)
        if shelf is None:
            queries = session.replies((self.charset, after_read))
            shelf = self._shelves[after_read] = Shelf(after_read, queries, {})
        self.shelf = shelf
        return status

    def forget_shelves(self) -> None:
        self._shelves.clear()

    def forget_executes(self, prefix: bytes) -> None:
        for shelf in self._shelves.values():
            shelf.executes.pop(prefix, None)

    def answer(
        self,
        result: Result,
        binary: bool,
        flags: int = 0,
        replies: Replies | None = None,
        request: bytes = b"",
    ) -> None:
        """Send a result. If `replies` is from the shelf, the session may keep the reply there."""
        channel, session, shelf = self._channel, self._session, self.shelf
        is_short = (
            isinstance(result, ResultSet)
            and isinstance(result.rows, STORED)
            and len(result.rows) <= FEW_ROWS
        )
        if not is_short:
            self.settle()
        status = self.observe() | flags
        sequence = channel.sequence
        if isinstance(result, Done):
            channel.sequence = (sequence + 1) & 255
            channel.send(ok_packet(result, status, len(session.frame.warnings), sequence))
            return
        if result.following is not None:
            self.answer(ResultSet(result.columns, result.rows), binary, MORE_RESULTS)
            self.answer(result.following, binary, flags)
            return
        layout = self.layouts.find(result.columns, self.charset, binary)
        head, sequence = layout.head(status, sequence)
        rows = result.rows
        if is_short:
            assert isinstance(rows, STORED)
            body, sequence = layout.encode(rows, sequence)
            frames = b"".join(
                (head, body, eof_packet(status, len(session.frame.warnings), sequence))
            )
        else:
            stream = RowStream(channel, layout, head, sequence)
            if isinstance(rows, STORED):
                stream.add_stored(rows)
            else:
                stream.add_computed(rows)
                self.settle()
            frames = stream.finish(self.observe() | flags, len(session.frame.warnings))
            if not stream.is_whole:
                replies = None
        if (
            replies is not None
            and isinstance(result, ViewResult)
            and shelf is self.shelf
            and status == shelf.status
            and len(request) <= LONGEST_CACHED_REQUEST
        ):
            session.remember(result, replies, request, frames)
        if is_short:
            # It waits only now, since a reply is not kept if other commits come first.
            session.sync()
            channel.sequence = (sequence + 1) & 255
        channel.send(frames)

    def refuse(self, error: SqlError) -> None:
        # A statement that failed may have committed first, as DDL does.
        try:
            self.settle()
        except SqlError as disk_error:
            error = disk_error
        self.observe()
        codec = "utf-8" if self.charset in (None, "binary") else CHARSETS[self.charset].codec
        self._channel.send_packet(error_payload(error, codec))

    def settle(self) -> None:
        """Wait for what must come before a reply: the end of an upload, and the commit's sync."""
        self._channel.finish_upload()
        self._session.sync()

    def _adopt_settings(self) -> None:
        session = self._session
        settings = session.settings
        self.context = session.context
        self.forget_shelves()
        self.charset: str | None = session.variables.get("character_set_results")
        self.codec = client_codec(settings)
        self.string_codec = None if settings.client_charset == "binary" else self.codec
        """Of string arguments, which a client that says `binary` sends as bytes."""
        # Drivers escape strings by this flag.
        no_escapes = "NO_BACKSLASH_ESCAPES" in settings.sql_mode
        self._mode_flags = NO_BACKSLASH_ESCAPES if no_escapes else 0
