"""Running statements on a link, and keeping their rows where the lock-free paths find them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from sys import getsizeof
from typing import Any

from noria.embedded.arguments import PLAIN, adapt_all
from noria.embedded.columns import row_printer
from noria.embedded.exceptions import BAD_PARAMETER, CLIENT_ERROR, ProgrammingError
from noria.embedded.link import Link
from noria.engine.admin.session_values import session_value_type
from noria.engine.contexts import Context
from noria.engine.history.subscriptions import is_subscription
from noria.engine.replies import NO_REPLIES, Reply, ViewResult
from noria.engine.results import STORED, Done, Result, ResultSet, chain, unchain
from noria.engine.session import Prepared
from noria.engine.template import Template
from noria.engine.transactions.locks import Mode
from noria.errors import SqlError
from noria.sql.commands.load_data import LoadData
from noria.sql.commands.programs import CallProcedure
from noria.sql.commands.sessions import Do
from noria.sql.commands.transactions import Savepoint
from noria.sql.commands.variables import Set, SetUserVariable
from noria.sql.literal_values import PLACEHOLDER, client_codec
from noria.sql.prepared import PreparedText, prepare_text
from noria.sql.statements import Insert, LiteralRows
from noria.values.types import Row

_MOST_TEXTS = 256
_LONGEST_TEXT = 16 << 10
_SAVEPOINT = "noria executemany"
_STATEMENTS_IN_A_TURN = 64


class _Request(tuple[Any, ...]):
    """A reply's key: the SQL, then the arguments. A reply counts its `len` against the budget."""

    __slots__ = ()

    def __len__(self) -> int:
        # SQL with parameters is shared by its many requests.
        return getsizeof(self) + sum(map(getsizeof, self[1:] or self[:1]))


class _Statement:
    __slots__ = ("lock_that_opens", "opens_transaction", "prepared", "sql")

    def __init__(self, sql: str, text: PreparedText) -> None:
        self.sql, self.prepared = sql, Prepared(text, (), None)
        self.opens_transaction: bool | None = None
        self.lock_that_opens = Mode.NONE
        """If it writes only when a stored function does: the lock that keeps a transaction open."""


class Statements:
    def __init__(self, link: Link) -> None:
        self._link, self._session = link, link.session
        self._context: Context | None = None
        self._known: dict[str, _Statement] = {}
        self._replies = NO_REPLIES

    def execute(self, sql: str, arguments: Sequence[Any], wants_view: bool = False) -> Result:
        return self._link.call(self._execute, sql, self._adapt(arguments), wants_view)

    def execute_many(self, sql: str, argument_lists: Iterable[Sequence[Any]]) -> Done:
        # Before any lock is taken: the iterable may itself read from the database.
        batch = list(map(self._adapt, argument_lists))
        return self._link.call(self._execute_many, sql, batch)

    def check_query(self, sql: str) -> int:
        """How many parameters a SELECT has."""
        prepared = self._link.call(lambda: self._session.prepare(self._encoded(sql)))
        if not prepared.columns:
            raise ProgrammingError(CLIENT_ERROR, "A view must be a SELECT that returns rows")
        return prepared.parameter_count

    def _adapt(self, arguments: Sequence[Any]) -> Row:
        return adapt_all(arguments, self._session.settings.time_zone)

    def _execute(self, sql: str, arguments: Row, wants_view: bool) -> Result:
        session, link = self._session, self._link
        statement = self._statement(sql)
        _check_count(statement, arguments)
        exact = [each if type(each) in PLAIN else (type(each), str(each)) for each in arguments]
        request = (statement.sql, *exact)
        result = self._replies.serve(session, request) or self._run(
            statement, arguments, wants_view
        )
        if isinstance(result, Reply):
            self._allow_hits()
            return ResultSet(result.columns, result.payload)
        if isinstance(result, Done):
            return result
        if result.following is not None:
            return _finished_call(result)
        printed = row_printer(result.columns)
        if not isinstance(result.rows, STORED):
            if is_subscription(result):
                session.end_statement(session.frame)
                raise ProgrammingError(CLIENT_ERROR, "Use connection.view(sql).subscribe() here")
            stream = _mapped(printed, result.rows) if printed else result.rows
            return ResultSet(result.columns, link.open_stream(stream))
        if printed:
            result.rows = tuple(map(printed, result.rows))
        if isinstance(result, ViewResult):
            self._replies.keep(session, _Request(request), result.rows, result)
            self._allow_hits()
        return result

    def _run(self, statement: _Statement, arguments: Row, wants_view: bool) -> Result:
        transaction = self._session.transaction
        may_open = not self._link.autocommit and transaction.autocommit and not transaction.active
        if may_open and self._opens(statement, arguments):
            try:
                with self._in_transaction():
                    return self._run(statement, arguments, wants_view)
            finally:
                if transaction.strongest_lock < statement.lock_that_opens:
                    transaction.rollback()
        if arguments or wants_view:
            return self._session.run(statement.prepared, arguments)
        # Text with no parameters may be a one-off, so it gets a view only when it is seen again.
        return self._session.execute(statement.prepared.sql)

    def _allow_hits(self) -> None:
        session = self._session
        if not session.transaction.active and session.as_of is None:
            self._link.replies = self._replies

    def _execute_many(self, sql: str, batch: list[Row]) -> Done:
        statement = self._statement(sql)
        for arguments in batch:
            _check_count(statement, arguments)
        if not batch:
            return Done()
        template = self._template(statement, batch[0])
        if template.write is None:
            message = "executemany takes only INSERT, REPLACE, UPDATE and DELETE"
            raise ProgrammingError(CLIENT_ERROR, message)
        session, transaction = self._session, self._session.transaction
        commits = self._link.autocommit and transaction.autocommit and not transaction.active
        with self._in_transaction():
            transaction.savepoint(_SAVEPOINT)
            try:
                if (bulk := _as_one_insert(statement.prepared.text, template, batch)) is None:
                    done = self._run_each(statement.prepared, batch)
                else:
                    done = _done(session.run(Prepared(bulk, (), None), ()))
            except BaseException:
                if commits:
                    transaction.rollback()
                elif transaction.active:  # a deadlock has rolled everything back
                    transaction.rollback_to(_SAVEPOINT)
                    transaction.release_savepoint(_SAVEPOINT)
                raise
            transaction.release_savepoint(_SAVEPOINT)
        if commits:
            transaction.commit()
        return done

    def _run_each(self, prepared: Prepared, batch: list[Row]) -> Done:
        total = Done()
        for number, arguments in enumerate(batch, 1):
            done = _done(self._session.run(prepared, arguments))
            total.affected += done.affected
            total.insert_id = total.insert_id or done.insert_id
            if not number % _STATEMENTS_IN_A_TURN:
                self._session.scheduler.pause()
                self._link.check_open()
        return total

    @contextmanager
    def _in_transaction(self) -> Iterator[None]:
        """What runs here opens a transaction. Unlike BEGIN, this keeps LOCK TABLES in force."""
        transaction = self._session.transaction
        before, transaction.autocommit = transaction.autocommit, False
        try:
            yield
        finally:
            transaction.autocommit = before

    def _opens(self, statement: _Statement, arguments: Row) -> bool:
        if statement.opens_transaction is None:
            template = self._template(statement, arguments)
            writes = (
                template.write is not None
                or isinstance(template.command, LoadData | Savepoint | CallProcedure)
                or (template.read is not None and template.read.select.locking is not None)
            )
            if may_write := not writes and _may_call_functions(template):
                # SET and DO take shared locks on all that they read, without being asked to.
                statement.lock_that_opens = Mode.SHARED if template.read else Mode.EXCLUSIVE
            statement.opens_transaction = writes or may_write
        return statement.opens_transaction

    def _template(self, statement: _Statement, arguments: Row) -> Template:
        session = self._session
        type_of = partial(session_value_type, session)
        text = statement.prepared.text
        return session.context.templates.lookup_prepared(text, arguments, type_of)[0]

    def _statement(self, sql: str) -> _Statement:
        session = self._session
        if session.context is not self._context:
            self._context, self._known = session.context, {}
            self._replies = session.context.replies(Statements)
        statement = self._known.get(sql) if type(sql) is str else None
        if statement is None:
            statement = _Statement(sql, prepare_text(self._encoded(sql), session.settings))
            if len(sql) <= _LONGEST_TEXT:
                if len(self._known) >= _MOST_TEXTS:
                    del self._known[next(iter(self._known))]
                self._known[sql] = statement
        return statement

    def _encoded(self, sql: str) -> bytes:
        if not isinstance(sql, str):
            raise ProgrammingError(CLIENT_ERROR, f"SQL must be a str, not {type(sql).__name__}")
        try:
            return sql.encode(client_codec(self._session.settings))
        except UnicodeEncodeError as error:
            raise ProgrammingError(1300, f"Cannot send the statement: {error}") from None


def _check_count(statement: _Statement, arguments: Row) -> None:
    if (wanted := statement.prepared.text.parameter_count) != len(arguments):
        message = f"The statement takes {wanted} parameters, one for each '?', not {len(arguments)}"
        raise ProgrammingError(BAD_PARAMETER, message)


def _may_call_functions(template: Template) -> bool:
    if isinstance(template.command, Set):
        return all(isinstance(each, SetUserVariable) for each in template.command.settings)
    return isinstance(template.command, Do) or template.bound.calls_functions


def _finished_call(first: ResultSet) -> Result:
    """An error is raised at once, lest a program that asks for no further result miss it."""
    results, end = unchain(first)
    if isinstance(end, SqlError):
        raise end
    for result in results:
        if printed := row_printer(result.columns):
            result.rows = tuple(map(printed, result.rows))
    return chain(results, end)


def _done(result: Result) -> Done:
    assert isinstance(result, Done)
    return result


def _as_one_insert(text: PreparedText, template: Template, batch: list[Row]) -> PreparedText | None:
    """The statement with every row in its VALUES, if that is where all its parameters are."""
    insert = template.bound.statement
    if not isinstance(insert, Insert) or not isinstance(insert.source, LiteralRows):
        return None
    index, values = insert.source.parameter, list(text.values)
    if sum(row.count(PLACEHOLDER) for row in values[index]) != text.parameter_count:
        return None
    if values[index] == [(PLACEHOLDER,) * text.parameter_count]:
        values[index] = batch
    else:
        values[index] = [row for arguments in batch for row in text.fill(arguments)[index]]
    return replace(text, parameter_count=0, values=values, only_placeholders=False)


def _mapped(change: Callable[[Row], Row], rows: Iterable[Row]) -> Iterator[Row]:
    """As `map`, but closing it closes the stream, which ends the statement."""
    try:
        yield from map(change, rows)
    finally:
        if isinstance(rows, Generator):
            rows.close()
