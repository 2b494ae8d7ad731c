"""The requests that are served from the loop, with no switch to the connection's fiber.

Beside hits, those are most misses, most writes of one row, and the commands of short transactions.
`engine/at_once.py` says which.
"""

from collections.abc import Callable
from functools import partial

from mysql_mimic.types import Commands as Code

from mysql_adapter.commands import Commands
from mysql_adapter.packets import AFTER_COMMAND, HEADER, ok_packet
from mysql_adapter.prepared import AFTER_ID
from mysql_adapter.responder import Responder
from noria.dataflow.views import Answer
from noria.engine.at_once import reply_at_once, write_at_once
from noria.engine.replies import ReplyCache
from noria.engine.results import Done
from noria.engine.router import LOCAL, Found
from noria.engine.session import Session
from noria.errors import SqlError
from noria.sql.statements import ResultColumn

_LONGEST_REQUEST = 16 << 10
_QUERY, _EXECUTE = int(Code.COM_QUERY), int(Code.COM_STMT_EXECUTE)
_WRITES = {b"INSERT", b"UPDATE", b"DELETE", b"REPLAC"}
_SELECT = b"%cSELECT" % _QUERY
_read_header = HEADER.unpack_from


class AtOnce:
    def __init__(self, session: Session, commands: Commands, responder: Responder) -> None:
        self._session, self._commands, self._responder = session, commands, responder
        self._prepared = commands.prepared
        self._as_text, self._as_binary = partial(self._encode, False), partial(self._encode, True)

    def commits(self, packet: bytes) -> bool:
        """By its first word alone, since this decides only which queue it waits in."""
        if len(packet) > AFTER_ID and packet[4] == _EXECUTE:
            statement = self._prepared.plain_statement(packet)
            start = statement.prepared.sql[:6] if statement else b""
        else:
            start = packet[AFTER_COMMAND : AFTER_COMMAND + 6]
        if (word := start.upper()) in _WRITES:
            return self._session.transaction.is_idle
        return word == b"COMMIT" and self._session.transaction.writes is not None

    def serve(self, packet: bytes) -> bytes | None:
        """The reply, or None if the fiber must serve the request. It raises a write's errors."""
        if not _is_short(packet):
            return None
        if self._responder.context is not self._session.context:
            return None  # Its account was renamed, and no REVOKE would empty its old reply caches.
        caches = self._responder.caches
        try:
            if packet[4] == _QUERY:
                request, sql, encode = packet, packet[AFTER_COMMAND:], self._as_text
                cache: ReplyCache | None = caches.queries
                found = _outdated(cache, request) if request in caches.queries else self._query(sql)
            elif packet[4] == _EXECUTE and (statement := self._prepared.plain_statement(packet)):
                request, sql, encode = packet[AFTER_ID:], statement.prepared.sql, self._as_binary
                found = _outdated(caches.executes.get(statement.execute_prefix), request)
                found = found or self._prepared.look_up_execution(statement, packet)
                cache = caches.executes.get(statement.execute_prefix)
            else:
                return None
        except (SqlError, RecursionError, MemoryError):
            return None  # the statement will meet it again, and record it
        if found is None:
            return None
        session, (template, parameters) = self._session, found
        is_alone = session.router is LOCAL
        if not (is_alone or session.router.runs_at_once(found)):
            return None
        if template.write_at_once is not None:
            if template.command is not None and packet[4] == _QUERY:
                self._commands.session_statement(packet, template)
            if (done := write_at_once(session, sql, template, parameters)) is not None:
                status = self._responder.observe() if template.command else caches.status
                return ok_packet(done, status, len(session.frame.warnings), 1)
        elif template.is_tableless_query:
            if (frames := self._commands.evaluate(packet, sql, found)) is not None:
                return frames
        elif cache is not None:
            reply = reply_at_once(session, template, parameters, cache, request, encode)
            if reply is not None:
                payload: bytes = reply.payload
                return payload
        # Another router may catch up with a change to the tables before it runs the statement.
        if is_alone or not template.bound.tables:
            (self._commands if packet[4] == _QUERY else self._prepared).found = found
        return None

    def _query(self, sql: bytes) -> Found | None:
        return None if self._commands.may_be_several(sql) else self._session.look_up(sql)

    def _encode(self, binary: bool, columns: tuple[ResultColumn, ...], answer: Answer) -> bytes:
        responder = self._responder
        layout = responder.layouts.find(columns, responder.charset, binary)
        return layout.whole(answer.rows, responder.caches.status, len(answer.warnings), 1)[0]


class RoutedAtOnce(AtOnce):
    """For a session whose writes run on another server."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        responder: Responder,
        on_reply: Callable[[bytes | SqlError], None],
    ) -> None:
        super().__init__(session, commands, responder)
        self._on_reply = on_reply

    def serve(self, packet: bytes) -> bytes | None:
        """It gives no bytes if it has forwarded a write, whose reply `on_reply` will get."""
        session, commands = self._session, self._commands
        if packet.startswith(_SELECT, HEADER.size):  # which saves finding the statement's kind
            return super().serve(packet) if session.router.is_ready() else None
        if not _is_short(packet):
            return None
        statement = self._prepared.plain_statement(packet) if packet[4] == _EXECUTE else None
        if statement is None and packet[4] != _QUERY:
            return None
        sql = packet[AFTER_COMMAND:] if statement is None else statement.prepared.sql
        if session.context.templates.kind_of(sql) != "write" and session.router.is_ready():
            return super().serve(packet)
        try:
            if statement is None:
                is_plain, arguments = not commands.may_be_several(sql), None
            else:
                settings = statement.prepared.settings_to_execute(session.settings)
                is_plain = settings is session.settings
                arguments = self._prepared.arguments(statement, packet)
            is_sent = is_plain and session.router.forward_at_once(sql, arguments, self._reply)
        except SqlError:
            return None  # the statement will meet it again, and record it
        return b"" if is_sent else None

    def _reply(self, result: Done | SqlError) -> None:
        if isinstance(result, Done):
            status, warnings = self._responder.observe(), len(self._session.frame.warnings)
            self._on_reply(ok_packet(result, status, warnings, 1))
        else:
            self._on_reply(result)


def _is_short(packet: bytes) -> bool:
    size = len(packet) - 4
    return 1 < size <= _LONGEST_REQUEST and _read_header(packet)[0] == size


def _outdated(cache: ReplyCache | None, request: bytes) -> Found | None:
    """A reply that was not admitted still knows its template and parameters."""
    reply = None if cache is None else cache.get(request)
    return None if reply is None else (reply.template, [*reply.answer.key])
