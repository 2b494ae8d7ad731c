"""Turns a session's results into replies, and keeps track of which cached replies apply."""

from dataclasses import dataclass

from mysql_adapter.channel import Channel
from mysql_adapter.packets import (
    AUTOCOMMIT,
    IN_TRANSACTION,
    MORE_RESULTS,
    NO_BACKSLASH_ESCAPES,
    OUT_PARAMETERS,
    error_payload,
    ok_packet,
)
from mysql_adapter.prepared import Preparation
from mysql_adapter.result_sets import Layouts, RowStream
from noria.engine.contexts import Context
from noria.engine.replies import NO_REPLIES, Reply, ReplyCache, ViewResult
from noria.engine.results import STORED, Done, OutParameters, Result, ResultSet, unchain
from noria.engine.session import Session
from noria.engine.session_statements import SessionStatement
from noria.errors import SqlError
from noria.values.text.collations import CHARSETS

FEW_ROWS = 256
LONGEST_CACHED_REQUEST = 64 << 10


@dataclass(slots=True)
class ReplyCaches:
    """Those whose replies are right for a connection in one state."""

    status: int
    """The status flags after a read."""
    queries: ReplyCache
    session_statements: dict[bytes, SessionStatement]
    preparations: dict[bytes, Preparation]
    """These three are found by the whole packet."""
    executes: dict[bytes, ReplyCache]
    """By a statement's `execute_prefix`, then by the rest of the packet."""


NO_CACHES = ReplyCaches(0, NO_REPLIES, {}, {}, {})


class Responder:
    def __init__(self, channel: Channel, session: Session, layouts: Layouts) -> None:
        self._channel, self._session = channel, session
        self.layouts = layouts
        self._caches_by_status: dict[int, ReplyCaches] = {}
        self.caches = NO_CACHES
        self.context: Context | None = None
        """The one that the other fields go with. None until the first `observe`."""

    def observe(self) -> int:
        """Bring `caches` up to date with the session, and give its status flags."""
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
        caches = self._caches_by_status.get(after_read)
        if caches is None:
            shared = session.context.text_replies((self.charset, after_read))
            caches = self._caches_by_status[after_read] = ReplyCaches(after_read, *shared, {})
        self.caches = caches
        return status

    def forget_caches(self) -> None:
        self._caches_by_status.clear()

    def forget_executes(self, prefix: bytes) -> None:
        for caches in self._caches_by_status.values():
            caches.executes.pop(prefix, None)

    def answer(
        self,
        result: Result | Reply,
        binary: bool,
        flags: int = 0,
        cache: ReplyCache | None = None,
        request: bytes = b"",
    ) -> None:
        """Send a result. `cache`, which is one of `caches`, may keep its reply for the request."""
        if isinstance(result, Reply):
            self._channel.send(result.payload)
            return
        channel, session, caches = self._channel, self._session, self.caches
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
            self._answer_call(result, binary, flags)
            return
        layout = self.layouts.find(result.columns, self.charset, binary)
        rows = result.rows
        if is_short:
            assert isinstance(rows, STORED)
            frames, sequence = layout.whole(rows, status, len(session.frame.warnings), sequence)
        else:
            stream = RowStream(channel, layout, *layout.head(status, sequence))
            if isinstance(rows, STORED):
                stream.add_stored(rows)
            else:
                stream.add_computed(rows)
                self.settle()
            frames = stream.finish(self.observe() | flags, len(session.frame.warnings))
            if not stream.is_whole:
                cache = None
        if (
            cache is not None
            and isinstance(result, ViewResult)
            and caches is self.caches
            and status == caches.status
            and len(request) <= LONGEST_CACHED_REQUEST
        ):
            cache.keep(session, request, frames, result)
        if is_short:
            # It waits only now, since a reply is not kept if other commits come first.
            session.sync()
            channel.sequence = (sequence + 1) & 255
        channel.send(frames)

    def acknowledge(self) -> None:
        self.answer(Done(), binary=False)

    def _answer_call(self, first: ResultSet, binary: bool, flags: int) -> None:
        results, end = unchain(first)
        for result in results:
            kind = OUT_PARAMETERS if isinstance(result, OutParameters) else 0
            self.answer(result, binary, MORE_RESULTS | kind)
        if isinstance(end, SqlError):
            raise end
        self.answer(end, binary, flags)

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
        self._caches_by_status.clear()
        self.charset: str | None = session.variables.get("character_set_results")
        self.codec = session.context.codec
        self.string_codec = None if settings.client_charset == "binary" else self.codec
        """Of string arguments, which a client that says `binary` sends as bytes."""
        # Drivers escape strings by this flag.
        no_escapes = "NO_BACKSLASH_ESCAPES" in settings.sql_mode
        self._mode_flags = NO_BACKSLASH_ESCAPES if no_escapes else 0
