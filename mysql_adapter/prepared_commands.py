"""The commands that prepare a statement, execute it, fetch from its cursor and close it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import cast

from mysql_adapter.channel import Channel
from mysql_adapter.packets import (
    AFTER_COMMAND,
    CURSOR_EXISTS,
    LAST_ROW_SENT,
    Fields,
)
from mysql_adapter.prepared import AFTER_ID, ClientStatement, ClientStatements, Preparation
from mysql_adapter.responder import ReplyCaches, Responder
from mysql_adapter.result_sets import RowStream
from noria.engine.history.subscriptions import is_subscription
from noria.engine.results import ResultSet
from noria.engine.router import Found
from noria.engine.session import Session
from noria.engine.session_statements import (
    SessionCommand,
    as_session_statement,
)
from noria.errors import SqlError
from noria.errors.protocol import NO_OPEN_CURSOR
from noria.values.types import Value

_NO_ARGUMENTS = b"\x0a\0\0\0%b\0\1\0\0\0"
"""The packet that executes a statement with no parameters and no cursor."""
_WANTS_CURSOR = 1
_MOST_PREPARATIONS = 512


class PreparedCommands:
    def __init__(self, channel: Channel, session: Session, responder: Responder) -> None:
        self._channel, self._session, self._responder = channel, session, responder
        self._statements = ClientStatements(channel.limits.packet_bytes)
        self.found: Found | None = None
        """The template and parameters of the next execution, if those have been looked up."""

    def prepare(self, packet: bytes) -> None:
        session, responder, sql = self._session, self._responder, packet[AFTER_COMMAND:]
        prepared, status = session.prepare(sql), responder.observe()
        is_shared = session.context.has_described(sql) and status == responder.caches.status
        known = responder.caches.preparations if is_shared else {}
        if (preparation := known.get(packet)) is None:
            layout = responder.layouts.find(prepared.columns, responder.charset, binary=True)
            preparation = Preparation(packet, prepared, layout, status, self._channel.sequence)
            if is_shared and not prepared.parameter_count:
                preparation.command = self._as_session_command(sql)
            if len(known) >= _MOST_PREPARATIONS:
                known.clear()
            known[packet] = preparation
        self._channel.send(self._add(preparation))

    def _add(self, preparation: Preparation) -> bytes:
        limit = self._session.shared.variables.get("max_prepared_stmt_count")
        return self._statements.add(preparation, limit)

    def _as_session_command(self, sql: bytes) -> SessionCommand | None:
        session, statement = self._session, None
        if session.context.templates.kind_of(sql) == "command":
            with suppress(SqlError):  # the statement will meet it again, and record it
                if session.router.runs_at_once(found := session.look_up(sql)):
                    statement = as_session_statement(found[0], session.settings)
        return statement if isinstance(statement, SessionCommand) else None

    def repeat_preparation(self, preparation: Preparation) -> bytes | None:
        """This and `repeat_execution` need no fiber. They give None for what they cannot do."""
        session = self._session
        if not (session.transaction.active or session.transaction.autocommit):
            return None  # the reply says that a transaction is open
        try:
            return self._add(preparation)
        except SqlError:
            return None

    def repeat_execution(self, packet: bytes, caches: ReplyCaches) -> bytes | SessionCommand | None:
        """For a statement that has no reply cache yet: a reply, or the command to repeat."""
        statement = self._statements.get(packet)
        if statement is None or statement.types or self.plain_statement(packet) is None:
            return None
        known, session = statement.preparation, self._session
        if known.command is not None:
            is_plain = packet == _NO_ARGUMENTS % statement.execute_prefix
            is_same = known.prepared.settings == session.settings
            return known.command if is_plain and is_same else None
        if caches.preparations.get(known.request) is not known:
            return None
        reply = known.replies.get(packet[AFTER_ID:])
        if reply is None or (known.types and not packet[known.nulls_end]):  # it must name them
            return None
        statement.types, caches.executes[statement.execute_prefix] = known.types, known.replies
        return cast(bytes, reply.payload) if session.admit(reply) else None

    def execute(self, packet: bytes) -> None:
        session, responder = self._session, self._responder
        found, self.found = self.found, None
        statement = self._statements.find(packet, "EXECUTE")
        request = packet[AFTER_ID:]
        cache = responder.caches.executes.get(statement.execute_prefix)
        if cache is not None and (known := cache.serve(session, request)) is not None:
            responder.answer(known, True, 0, cache, request)
        elif self.plain_statement(packet) is None:
            self._execute_uncached(statement, packet)
        else:
            arguments = self.arguments(statement, packet)
            cache = responder.caches.executes.get(statement.execute_prefix)
            result = session.run(statement.prepared, arguments, found)
            responder.answer(result, True, 0, cache, request)

    def plain_statement(self, packet: bytes) -> ClientStatement | None:
        """The one that a packet executes, unless it has long data or a cursor."""
        statement = self._statements.get(packet)
        if statement is None or statement.long_data or statement.long_data_error:
            return None
        wants_cursor = len(packet) > AFTER_ID and packet[AFTER_ID] & _WANTS_CURSOR
        return None if statement.cursor or wants_cursor else statement

    def look_up_execution(self, statement: ClientStatement, packet: bytes) -> Found | None:
        return self._session.look_up_prepared(statement.prepared, self.arguments(statement, packet))

    def arguments(self, statement: ClientStatement, packet: bytes) -> Sequence[Value]:
        """It also gives the statement the reply cache that suits their types."""
        responder, types, prepared = self._responder, statement.types, statement.prepared
        try:
            arguments = statement.arguments(packet, responder.string_codec)
        finally:
            if statement.types is not types:
                responder.forget_executes(statement.execute_prefix)
        caches = responder.caches
        if prepared.columns and statement.execute_prefix not in caches.executes:
            tag = responder.charset, caches.status, prepared.settings, prepared.sql, statement.types
            cache = caches.executes[statement.execute_prefix] = self._session.context.replies(tag)
            if caches.preparations.get((known := statement.preparation).request) is known:
                known.types, known.replies = statement.types, cache
        return arguments

    def _execute_uncached(self, statement: ClientStatement, packet: bytes) -> None:
        responder, channel = self._responder, self._channel
        responder.forget_executes(statement.execute_prefix)
        try:
            if statement.long_data_error is not None:
                raise statement.long_data_error
            arguments = statement.arguments(packet, responder.string_codec)
        finally:
            self._statements.reset(statement)
        result = self._session.run(statement.prepared, arguments)
        wants_cursor = packet[AFTER_ID] & _WANTS_CURSOR and not is_subscription(result)
        if not (isinstance(result, ResultSet) and wants_cursor and result.following is None):
            responder.answer(result, binary=True)
            return
        # As in MySQL, a cursor holds its whole result, so other statements can run meanwhile.
        rows = list(result.rows)
        responder.settle()
        status = responder.observe() | CURSOR_EXISTS
        layout = responder.layouts.find(result.columns, responder.charset, binary=True)
        statement.cursor = layout, iter(rows), len(rows)
        channel.send(layout.head(status, channel.sequence)[0])

    def fetch(self, packet: bytes) -> None:
        statement = self._statements.find(packet, "FETCH")
        wanted = Fields(packet, AFTER_ID).integer(4)
        if statement.cursor is None:
            raise NO_OPEN_CURSOR(int.from_bytes(statement.id, "little"))
        layout, rows, left = statement.cursor
        # Only a fetch that comes up short closes the cursor.
        statement.cursor = (layout, rows, left - wanted) if wanted <= left else None
        stream = RowStream(self._channel, layout, b"", self._channel.sequence)
        stream.add_stored(islice(rows, wanted))
        flag = CURSOR_EXISTS if statement.cursor else LAST_ROW_SENT
        self._channel.send(stream.finish(self._responder.observe() | flag, 0))

    def send_long_data(self, packet: bytes) -> None:
        if statement := self._statements.get(packet):
            self._responder.forget_executes(statement.execute_prefix)
            self._statements.append_long_data(statement, packet)

    def reset(self, packet: bytes) -> None:
        self._statements.reset(self._statements.find(packet, "RESET"))
        self._responder.acknowledge()

    def close(self, packet: bytes) -> None:
        if statement := self._statements.get(packet):
            self._responder.forget_executes(statement.execute_prefix)
            self._statements.close(statement)

    def close_all(self) -> None:
        self._statements.close_all()
        self._responder.forget_caches()
