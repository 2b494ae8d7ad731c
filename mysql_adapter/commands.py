"""What each command of the protocol does. These run in the connection's fiber, and may block."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice
from time import monotonic
from typing import ClassVar, cast

from mysql_mimic.types import Commands as Code

from mysql_adapter import login
from mysql_adapter.channel import Channel, Hangup, Quit
from mysql_adapter.known_logins import KnownLogins, Login
from mysql_adapter.packets import (
    CURSOR_EXISTS,
    LAST_ROW_SENT,
    MORE_RESULTS,
    Fields,
    eof_packet,
    frame_all,
)
from mysql_adapter.passwords import ChecksPasswords, ask_for_password
from mysql_adapter.prepared import AFTER_ID, ClientStatement, ClientStatements, Preparation
from mysql_adapter.responder import ReplyCaches, Responder
from mysql_adapter.result_sets import RowStream
from noria.engine.history.subscriptions import is_subscription
from noria.engine.results import Done, ResultSet
from noria.engine.router import LOCAL, Found
from noria.engine.session import Session
from noria.engine.session_statements import (
    SessionCommand,
    SessionQuery,
    SessionStatement,
    as_session_statement,
)
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.protocol import NO_OPEN_CURSOR, UNKNOWN_COMMAND
from noria.sql.literal_values import decode_text
from noria.sql.names import quote_name
from noria.sql.scripts import statements_in
from noria.values.types import Value

AFTER_COMMAND = 5
_AFTER_SHORT_LOGIN = 3
"""The sequence number after the greeting, the client's answer and OK."""
_QUERY = int(Code.COM_QUERY)
_NO_ARGUMENTS = b"\x0a\0\0\0%b\0\1\0\0\0"
"""The packet that executes a statement with no parameters and no cursor."""
_WANTS_CURSOR = 1
_REFRESH_STATUS, _REFRESH_REPLICATION = 0x10, 0xC0
_MOST_SESSION_STATEMENTS, _MOST_PREPARATIONS = 64, 512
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
        self._nonce = nonce
        self._statements = ClientStatements(channel.limits.packet_bytes)
        self._capabilities = 0
        self._several_statements = False
        self.found: Found | None = None
        """The template and parameters of the next statement, if those have been looked up."""

    def log_in(self, packet: bytes, known: KnownLogins) -> None:
        session = self._session
        capabilities, credentials = login.parse_response(packet)
        self._take_capabilities(capabilities)
        defined = session.shared.schema_history.last  # a worker may catch up in mid-login
        self._become(credentials, is_new=True)
        account = session.shared.accounts.by_name.get(session.account)
        is_short = self._channel.sequence == _AFTER_SHORT_LOGIN
        if account and is_short and defined == session.shared.schema_history.last:
            variables = session.variables
            changed = dict(variables.snapshot().items() - variables.inherited.items())
            outcome = Login(capabilities, self._collation, account, session.settings, changed)
            known.keep(packet, session, outcome)

    def repeat_login(self, known: Login) -> None:
        """The caller acknowledges it."""
        session = self._session
        self._take_capabilities(known.capabilities)
        self._collation, session.account = known.collation, known.account.name
        session.variables.update(known.variables)
        session.change_settings(known.settings)

    def _take_capabilities(self, capabilities: int) -> None:
        self._capabilities = capabilities
        self._several_statements = bool(capabilities & login.MULTI_STATEMENTS)
        self._session.found_rows = bool(capabilities & login.FOUND_ROWS)
        self._session.client.sends_files = bool(capabilities & login.LOCAL_FILES)

    def _become(self, credentials: login.Credentials, is_new: bool = False) -> None:
        session = self._session
        if session.router is not LOCAL and isinstance(session.router, ChecksPasswords):
            password = ask_for_password(self._channel, self._nonce)
            session.account = session.router.log_in(
                credentials.user, password, self._channel.is_encrypted
            )
        else:
            session.router.catch_up()
            session.account = login.authenticate(
                self._channel, session.shared.accounts, credentials, self._nonce, session.host
            ).name
        self._collation = credentials.collation
        if is_new and session.variables.inherited is session.shared.variables.of_a_new_session:
            session.set_client_collation(self._collation)
        else:
            session.change_settings(replace(session.settings, database=None))
            self._start_afresh()
        if credentials.database:
            session.router.catch_up()
            session.use(credentials.database)
        self._acknowledge()

    def _start_afresh(self) -> None:
        self._statements.close_all()
        self._responder.forget_caches()
        self._session.reset()
        self._session.set_client_collation(self._collation)

    def _acknowledge(self) -> None:
        self._responder.answer(Done(), binary=False)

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
        return self._several_statements and _SEMICOLON in sql

    def _run_several(self, statements: list[bytes]) -> None:
        turn_started = monotonic()
        for number, sql in enumerate(statements, 1):
            flags = MORE_RESULTS if number < len(statements) else 0
            self._responder.answer(self._session.execute(sql), False, flags)
            turn_started = self._channel.fiber.take_turns(turn_started)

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
        limit = session.shared.variables.get("max_prepared_stmt_count")
        self._channel.send(self._statements.add(preparation, limit))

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
            limit = session.shared.variables.get("max_prepared_stmt_count")
            return self._statements.add(preparation, limit)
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

    def reset_statement(self, packet: bytes) -> None:
        self._statements.reset(self._statements.find(packet, "RESET"))
        self._acknowledge()

    def close_statement(self, packet: bytes) -> None:
        if statement := self._statements.get(packet):
            self._responder.forget_executes(statement.execute_prefix)
            self._statements.close(statement)

    def use(self, packet: bytes) -> None:
        session, codec = self._session, self._responder.codec
        name = decode_text(packet[AFTER_COMMAND:], codec)
        if session.router is LOCAL:
            with suppress(SqlError):
                as_statement = f"USE {quote_name(name)}".encode(codec)
                self.session_statement(packet, session.look_up(as_statement)[0])
        session.router.catch_up()
        session.use(name)
        self._acknowledge()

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
        self._acknowledge()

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
        self._several_statements = option == 0
        self._channel.send(eof_packet(self._responder.observe(), 0, self._channel.sequence))

    def reset_connection(self, packet: bytes) -> None:
        self._start_afresh()
        self._acknowledge()

    def change_user(self, packet: bytes) -> None:
        try:
            self._become(login.parse_change_user(packet, self._capabilities))
        except SqlError as error:
            raise Hangup(error) from None

    def quit(self, packet: bytes) -> None:
        raise Quit

    def unknown(self, packet: bytes) -> None:
        raise UNKNOWN_COMMAND()

    BY_CODE: ClassVar[dict[int, Callable[["Commands", bytes], None]]] = {
        Code.COM_QUERY: query,
        Code.COM_STMT_PREPARE: prepare,
        Code.COM_STMT_EXECUTE: execute,
        Code.COM_STMT_FETCH: fetch,
        Code.COM_STMT_SEND_LONG_DATA: send_long_data,
        Code.COM_STMT_RESET: reset_statement,
        Code.COM_STMT_CLOSE: close_statement,
        Code.COM_INIT_DB: use,
        Code.COM_FIELD_LIST: list_fields,
        Code.COM_PING: ping,
        Code.COM_STATISTICS: statistics,
        Code.COM_PROCESS_KILL: kill,
        Code.COM_REFRESH: refresh,
        Code.COM_SET_OPTION: set_option,
        Code.COM_RESET_CONNECTION: reset_connection,
        Code.COM_CHANGE_USER: change_user,
        Code.COM_QUIT: quit,
    }
