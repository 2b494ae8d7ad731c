"""The requests that are served from the loop, with no switch to the connection's fiber.

Beside hits, those are most misses and most writes of one row. `engine/at_once.py` says which.
"""

from functools import partial

from mysql_mimic.types import Commands as Code

from mysql_adapter.commands import AFTER_COMMAND, Commands
from mysql_adapter.packets import HEADER, ok_packet
from mysql_adapter.prepared import AFTER_ID
from mysql_adapter.responder import Responder
from noria.engine.at_once import reply_at_once, write_at_once
from noria.engine.replies import ReplyCache, ViewResult
from noria.engine.router import Found
from noria.engine.session import Session
from noria.errors import SqlError

_LONGEST_REQUEST = 4096
_QUERY, _EXECUTE = int(Code.COM_QUERY), int(Code.COM_STMT_EXECUTE)
_read_header = HEADER.unpack_from


class AtOnce:
    def __init__(self, session: Session, commands: Commands, responder: Responder) -> None:
        self._session, self._commands, self._responder = session, commands, responder
        self._as_text, self._as_binary = partial(self._encode, False), partial(self._encode, True)

    def serve(self, packet: bytes) -> bytes | None:
        """The reply, or None if the fiber must serve the request. It raises a write's errors."""
        size = len(packet) - HEADER.size
        if not 1 < size <= _LONGEST_REQUEST or _read_header(packet)[0] != size:
            return None
        if self._responder.context is not self._session.context:
            return None  # Its account was renamed, and no REVOKE would empty its old reply caches.
        caches = self._responder.caches
        try:
            if packet[4] == _QUERY:
                request, sql, encode = packet, packet[AFTER_COMMAND:], self._as_text
                cache: ReplyCache | None = caches.queries
                found = _outdated(cache, request) if request in caches.queries else self._query(sql)
            elif packet[4] == _EXECUTE and (statement := self._commands.plain_statement(packet)):
                request, sql, encode = packet[AFTER_ID:], statement.prepared.sql, self._as_binary
                found = _outdated(caches.executes.get(statement.execute_prefix), request)
                found = found or self._commands.look_up_execution(statement, packet)
                cache = caches.executes.get(statement.execute_prefix)
            else:
                return None
        except (SqlError, RecursionError, MemoryError):
            return None  # the statement will meet it again, and record it
        if found is None:
            return None
        session, (template, parameters) = self._session, found
        if template.write is not None:
            if (done := write_at_once(session, sql, template, parameters)) is not None:
                return ok_packet(done, caches.status, len(session.frame.warnings), 1)
        elif cache is not None:
            reply = reply_at_once(session, template, parameters, cache, request, encode)
            if reply is not None:
                payload: bytes = reply.payload
                return payload
        if packet[4] == _QUERY:
            self._commands.found = found
        return None

    def _query(self, sql: bytes) -> Found | None:
        return None if self._commands.may_be_several(sql) else self._session.look_up(sql)

    def _encode(self, binary: bool, result: ViewResult) -> bytes:
        responder = self._responder
        layout = responder.layouts.find(result.columns, responder.charset, binary)
        answer = result.answer
        return layout.whole(answer.rows, responder.caches.status, len(answer.warnings), 1)[0]


def _outdated(cache: ReplyCache | None, request: bytes) -> Found | None:
    """A reply that was not admitted still knows its template and parameters."""
    reply = None if cache is None else cache.get(request)
    return None if reply is None else (reply.template, [*reply.answer.key])
