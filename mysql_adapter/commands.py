"""What each command of the protocol does. It runs in the connection's fiber, and may block.

Those about logging in and about prepared statements have files of their own.
"""

from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from time import monotonic

from mysql_mimic.types import Commands as Code

from mysql_adapter.channel import Channel, Quit
from mysql_adapter.login_commands import LoginCommands
from mysql_adapter.packets import (
    AFTER_COMMAND,
    MORE_RESULTS,
    Fields,
    eof_packet,
    frame_all,
)
from mysql_adapter.prepared_commands import PreparedCommands
from mysql_adapter.responder import Responder
from noria.engine.results import ResultSet
from noria.engine.router import LOCAL, Found
from noria.engine.session import Session
from noria.engine.session_statements import (
    SessionQuery,
    SessionStatement,
    as_session_statement,
)
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.protocol import MALFORMED_PACKET, UNKNOWN_COMMAND
from noria.sql.literal_values import decode_text
from noria.sql.names import quote_name
from noria.sql.scripts import statements_in

_QUERY = int(Code.COM_QUERY)
_REFRESH_STATUS, _REFRESH_REPLICATION = 0x10, 0xC0
_MOST_SESSION_STATEMENTS = 64
_LONGEST_SESSION_STATEMENT = 512
"""In bytes, of its request and of its reply."""
_SEMICOLON = ord(";")
_NO_DEFAULT = b"\xfb"
_STATISTICS = (
    "Uptime: {Uptime}  Threads: {Threads_connected}  Questions: {Questions}  "
    "Slow queries: {Slow_queries}  Open tables: {Open_tables}  Queries per second avg: {rate:.3f}"
)
_LIKE_TO_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


class Commands:
    def __init__(
        self, channel: Channel, session: Session, responder: Responder, nonce: bytes
    ) -> None:
        self._channel, self._session, self._responder = channel, session, responder
        self.prepared = PreparedCommands(channel, session, responder)
        self.login = LoginCommands(channel, session, responder, nonce, self.prepared.close_all)
        self.found: Found | None = None
        """The template and parameters of the next query, if those have been looked up."""

    def run(self, packet: bytes) -> None:
        if len(packet) < AFTER_COMMAND:
            raise MALFORMED_PACKET()
        if (handler := _HANDLERS.get(packet[4])) is None:
            raise UNKNOWN_COMMAND()
        handler(self, packet)

    def query(self, packet: bytes) -> None:
        session, responder = self._session, self._responder
        cache, found, self.found = responder.caches.queries, self.found, None
        if packet in cache and (known := cache.serve(session, packet)) is not None:
            responder.answer(known, False, 0, cache, packet)
            return
        sql = packet[AFTER_COMMAND:]
        if self.may_be_several(sql):
            statements = statements_in(sql, session.settings)
            if len(statements) > 1:
                self._run_several(statements)
                return
        if found is not None and found[0].command is not None:
            self.session_statement(packet, found[0])
        responder.answer(session.execute(sql, found), False, 0, cache, packet)

    def evaluate(self, packet: bytes, sql: bytes, found: Found) -> bytes | None:
        """The reply to a query of no table, unless it might wait. This needs no fiber."""
        session, responder, (template, parameters) = self._session, self._responder, found
        is_text = packet[4] == _QUERY
        may_repeat = is_text and not template.bound.volatile
        statement = self.session_statement(packet, template) if may_repeat else None
        key = statement.key(session) if isinstance(statement, SessionQuery) else ()
        if (row := session.execute_at_once(sql, found)) is None:
            return None
        assert template.read is not None
        columns, warnings = template.read.select.columns_for(parameters), len(session.warnings)
        layout = responder.layouts.find(columns, responder.charset, not is_text)
        frames, _ = layout.whole((row,), responder.observe(), warnings, 1)
        is_kept = not warnings and len(frames) <= _LONGEST_SESSION_STATEMENT
        if is_kept and isinstance(statement, SessionQuery):
            statement.keep(key, frames)
        return frames

    def session_statement(self, packet: bytes, template: Template) -> SessionStatement | None:
        """If the request is one, the connection will serve it by itself from now on."""
        known = self._responder.caches.session_statements
        if (statement := known.get(packet)) is None and len(packet) <= _LONGEST_SESSION_STATEMENT:
            with suppress(SqlError):  # the statement will meet it again, and record it
                statement = as_session_statement(template, self._session.settings)
            if statement is not None:
                if len(known) >= _MOST_SESSION_STATEMENTS:
                    known.clear()
                known[packet] = statement
        return statement

    def may_be_several(self, sql: bytes) -> bool:
        return self.login.several_statements and _SEMICOLON in sql

    def _run_several(self, statements: list[bytes]) -> None:
        turn_started = monotonic()
        for number, sql in enumerate(statements, 1):
            flags = MORE_RESULTS if number < len(statements) else 0
            self._responder.answer(self._session.execute(sql), False, flags)
            turn_started = self._channel.fiber.take_turns(turn_started)

    def use(self, packet: bytes) -> None:
        session, codec = self._session, self._responder.codec
        name = decode_text(packet[AFTER_COMMAND:], codec)
        if session.router is LOCAL:
            with suppress(SqlError):
                as_statement = f"USE {quote_name(name)}".encode(codec)
                self.session_statement(packet, session.look_up(as_statement)[0])
        session.router.catch_up()
        session.use(name)
        self._responder.acknowledge()

    def list_fields(self, packet: bytes) -> None:
        responder, fields = self._responder, Fields(packet, AFTER_COMMAND)
        table = decode_text(fields.terminated(), responder.codec).replace("`", "``")
        pattern = decode_text(fields.rest() or b"%", responder.codec).translate(_LIKE_TO_GLOB)
        columns = self._session.prepare(f"SELECT * FROM `{table}`".encode(responder.codec)).columns
        definitions = responder.layouts.find(columns, responder.charset, binary=False).definitions
        frames, sequence = frame_all(
            (
                definition + _NO_DEFAULT
                for column, definition in zip(columns, definitions, strict=True)
                if fnmatchcase(column.name.lower(), pattern.lower())
            ),
            self._channel.sequence,
        )
        self._channel.send(frames + eof_packet(responder.observe(), 0, sequence))

    def ping(self, packet: bytes) -> None:
        self._responder.acknowledge()

    def statistics(self, packet: bytes) -> None:
        """By a statement, which with workers gives the counters of all processes."""
        result = self._session.execute(b"SHOW GLOBAL STATUS")
        assert isinstance(result, ResultSet)
        status = {row[0]: row[1] for row in result.rows}
        rate = int(status["Questions"]) / max(int(status["Uptime"]), 1)
        self._channel.send_packet(_STATISTICS.format(rate=rate, **status).encode())

    def kill(self, packet: bytes) -> None:
        victim = Fields(packet, AFTER_COMMAND).integer(4)
        self._responder.answer(self._session.execute(b"KILL %d" % victim), binary=False)

    def refresh(self, packet: bytes) -> None:
        """FLUSH, as `mariadb-dump --flush-logs` and `mariadb-admin refresh` ask for it."""
        options = Fields(packet, AFTER_COMMAND).integer(1)
        if options & _REFRESH_REPLICATION:
            raise UNKNOWN_COMMAND()
        subject = b"STATUS" if options & _REFRESH_STATUS else b"LOGS"
        self._responder.answer(self._session.execute(b"FLUSH " + subject), binary=False)

    def set_option(self, packet: bytes) -> None:
        option = Fields(packet, AFTER_COMMAND).integer(2)
        if option > 1:
            raise UNKNOWN_COMMAND()
        self.login.several_statements = option == 0
        self._channel.send(eof_packet(self._responder.observe(), 0, self._channel.sequence))

    def quit(self, packet: bytes) -> None:
        raise Quit


_HANDLERS: dict[int, Callable[[Commands, bytes], None]] = {
    Code.COM_QUERY: Commands.query,
    Code.COM_INIT_DB: Commands.use,
    Code.COM_FIELD_LIST: Commands.list_fields,
    Code.COM_PING: Commands.ping,
    Code.COM_STATISTICS: Commands.statistics,
    Code.COM_PROCESS_KILL: Commands.kill,
    Code.COM_REFRESH: Commands.refresh,
    Code.COM_SET_OPTION: Commands.set_option,
    Code.COM_QUIT: Commands.quit,
    Code.COM_STMT_PREPARE: lambda commands, packet: commands.prepared.prepare(packet),
    Code.COM_STMT_EXECUTE: lambda commands, packet: commands.prepared.execute(packet),
    Code.COM_STMT_FETCH: lambda commands, packet: commands.prepared.fetch(packet),
    Code.COM_STMT_SEND_LONG_DATA: lambda commands, packet: commands.prepared.send_long_data(packet),
    Code.COM_STMT_RESET: lambda commands, packet: commands.prepared.reset(packet),
    Code.COM_STMT_CLOSE: lambda commands, packet: commands.prepared.close(packet),
    Code.COM_RESET_CONNECTION: lambda commands, packet: commands.login.reset_connection(packet),
    Code.COM_CHANGE_USER: lambda commands, packet: commands.login.change_user(packet),
}
