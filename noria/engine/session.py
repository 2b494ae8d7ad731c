"""A session: it finds a statement's template, and runs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from sys import maxsize
from time import monotonic
from traceback import clear_frames

from noria.engine.admin.assignments import adopt_globals
from noria.engine.admin.session_values import session_value, session_value_type
from noria.engine.admin.show import usable_database
from noria.engine.admin.time_travel import read_as_of
from noria.engine.clients import Client
from noria.engine.contexts import Contexts
from noria.engine.digests.figures import DigestKind
from noria.engine.frames import Frame
from noria.engine.programs.host import ProgramHost
from noria.engine.replies import Reply, ViewResult
from noria.engine.results import STORED, Done, Result, ResultSet
from noria.engine.router import LOCAL, Found, RoutedStatement, Router
from noria.engine.scheduling import Replan, Scheduler
from noria.engine.state import run_command
from noria.engine.template import Template
from noria.errors import SYNTAX, SqlError, reads
from noria.errors.queries import TOO_DEEP
from noria.errors.storage import DEFINITION_CHANGED
from noria.sql.binder import bind_source
from noria.sql.commands.sessions import Kill
from noria.sql.commands.show import ShowWarnings
from noria.sql.parsing.source import Source
from noria.sql.prepared import settings_to_execute
from noria.sql.statements import (
    Bound,
    ResultColumn,
    Select,
    SessionValue,
)
from noria.sql.templates import PreparedText, prepare_text
from noria.values.settings import DEFAULT_SETTINGS, NO_SELECT_LIMIT, Settings, changed_settings
from noria.values.text.collations import Collation
from noria.values.types import Row, SqlType, Value

_DIGEST_KINDS: dict[str, DigestKind] = {"query": "read", "write": "write", "command": "other"}


@dataclass(frozen=True, slots=True)
class Prepared:
    text: PreparedText
    columns: tuple[ResultColumn, ...]
    settings: Settings | None
    """Those that it was prepared under. None leaves its meaning to the session that runs it."""

    def settings_to_execute(self, now: Settings) -> Settings:
        if self.settings is now or self.settings is None:
            return now
        return settings_to_execute(self.text.sql, self.settings, now)

    @property
    def parameter_count(self) -> int:
        return self.text.parameter_count

    @property
    def sql(self) -> bytes:
        return self.text.sql


class Session(ProgramHost):
    def __init__(
        self,
        contexts: Contexts,
        id: int,
        scheduler: Scheduler,
        account: str,
        host: str,
        client: Client,
    ) -> None:
        super().__init__(contexts.shared, id, scheduler, account, host, client)
        self.contexts = contexts
        self.context = contexts.enter(self.settings, account)
        self._store, self._locked_tables = self.shared.store, self.shared.locks.for_writing
        self.router = LOCAL
        adopt_globals(self)

    def open(self, router: Router) -> None:
        """Join the sessions that clients see."""
        self.router, self.frame.started = router, monotonic()  # it may have been made long before
        router.start_afresh()
        self.shared.sessions[self.id] = self

    def admit(self, reply: Reply) -> bool:
        """Whether a cached reply is right for this session now. If so, it counts as sent."""
        if self.router is not LOCAL and not self.router.admits(reply):
            return False
        transaction = self.transaction
        if (
            transaction.active
            or not transaction.autocommit
            or transaction.next
            or self.as_of is not None
        ):
            if self._locked_tables or not self._is_right_in_transaction(reply):
                return False
        elif not reply.stamp <= self._store.published < reply.until or self._locked_tables:
            return False
        answer = reply.answer
        answer.uses += 1
        answer.view.hits += 1
        digest = reply.digest
        digest.untimed += 1
        digest.rows_sent += reply.rows_sent
        self.previous = reply
        return True

    def _is_right_in_transaction(self, reply: Reply) -> bool:
        transaction = self.transaction
        fixed = transaction.fixed_point()
        point = self._store.published if fixed is None else fixed
        if not reply.stamp <= point < reply.until:
            return False
        if transaction.writes is not None and not reply.answer.view.table_ids.isdisjoint(
            transaction.writes.tables
        ):
            return False
        if fixed is None:
            if transaction.locks_reads():
                return False
            transaction.read_point(point)
        elif self.as_of is not None or transaction.chose_snapshot:
            return not transaction.may_see_skipped_commit(reply.answer.view.table_ids)
        return True

    def look_up(self, sql: bytes) -> Found:
        return self.context.templates.lookup(sql, self._type_of)

    def look_up_prepared(self, prepared: Prepared, arguments: Sequence[Value]) -> Found | None:
        """None if it was prepared in another database or SQL mode."""
        if prepared.settings_to_execute(self.settings) is not self.settings:
            return None
        return self.context.templates.lookup_prepared(prepared.text, arguments, self._type_of)

    def execute(self, sql: bytes, found: Found | None = None) -> Result:
        """`found` is what `look_up` has just given."""

        def find() -> Found:
            nonlocal found
            first, found = found, None
            return first or self.context.templates.lookup(sql, self._type_of, self.tick)

        return self._statement(sql, None, find, False, self.router)

    def execute_at_once(self, sql: bytes, found: Found) -> Row | None:
        """Run a query of no table, unless it might have to wait for a named lock."""
        template, parameters = found
        read, bound = template.read, template.bound
        assert read is not None and read.only_row is not None
        if "GET_LOCK" in bound.builtins and self.named_locks.others_hold_any():
            return None
        frame = self.begin_statement(sql)
        frame.bound, frame.digest, frame.served = bound, template.digest, read.obstacle or ""
        self.depend_on(self.shared.schema_history.last)
        self.shared.totals[template.counter] += 1
        try:
            parameters += [session_value(self, wanted) for wanted in bound.session_values]
            row = read.only_row(parameters)(())
        except BaseException as error:
            raise self._failed(frame, error) from error.__cause__
        frame.rows_found = frame.rows_sent = 1
        self.end_statement(frame)
        return row

    def can_refresh(self, reply: Reply) -> bool:
        """False if the statement of a reply that was not admitted must be run from its text."""
        return self.router is LOCAL or self.router.can_refresh(reply)

    def refresh(self, reply: Reply) -> Result:
        """Run the statement of a reply that could not be admitted, with no parsing."""
        template = reply.template
        found = [(template, list(reply.answer.key))]

        def find() -> Found:
            if not found:  # there is no text to plan it again from
                raise DEFINITION_CHANGED()
            return found.pop()

        return self._statement(template.bound.text.encode(), None, find, True, LOCAL)

    def prepare(self, sql: bytes) -> Prepared:
        self.router.catch_up()
        try:
            text, columns = self.context.describe(sql, self._type_of)
        except SqlError as error:
            columns, text = self.router.describe(sql, error), prepare_text(sql, self.settings)
        return Prepared(text, columns, self.settings)

    def run(
        self, prepared: Prepared, arguments: Sequence[Value], found: Found | None = None
    ) -> Result:
        """`found` is what `look_up_prepared` has just given."""

        def find() -> Found:
            nonlocal found
            first, found, templates = found, None, self.context.templates
            return first or templates.lookup_prepared(prepared.text, arguments, self._type_of)

        if (settings := prepared.settings_to_execute(self.settings)) is self.settings:
            return self._statement(prepared.text.sql, arguments, find, True, self.router)
        with self.borrowing(settings, "database", "sql_mode"):
            result = self._statement(prepared.text.sql, arguments, find, True, self.router)
        # Its reply must not be cached among those of the session's own settings.
        return ResultSet(result.columns, result.rows) if type(result) is ViewResult else result

    def find(self, sql: str, arguments: Sequence[Value] | None = ()) -> Found:
        """A statement's template and all its parameters. With no arguments, `?` is NULL."""
        self.router.catch_up()
        template, parameters = self._lookup(sql, arguments)
        return template, parameters + self._session_values(template)

    def query(self, sql: str, *arguments: Value) -> Result:
        try:
            text, find = self._encoded(sql), partial(self._lookup, sql, arguments)
        except UnicodeEncodeError:  # it names something that the client could not spell
            if self.settings.client_charset == DEFAULT_SETTINGS.client_charset:
                raise
            with self.borrowing(DEFAULT_SETTINGS, "client_charset"):
                return self.query(sql, *arguments)
        return self.router.execute(RoutedStatement(text, arguments or None, find, self._run_query))

    def bind(self, sql: str) -> Bound:
        scope = None if self.frame.locals is None else self.frame.locals.scope
        source = Source.of_text(sql, self.settings, scope)
        bound = bind_source(source, self.relations, self.settings, self._type_of)
        self.context.check_rights(bound)
        return bound

    def use(self, database: str) -> None:
        """It never waits, so the caller must have had the router catch up."""
        database = usable_database(self, self.router.database_named(database))
        self.change_settings(changed_settings(self.settings, ("database", database)))
        self.variables.update({"character_set_database": None, "collation_database": None})

    def interrupt(self) -> None:
        if not self.router.interrupt():
            self.interrupt_here()

    def interrupt_here(self) -> None:
        super().interrupt()

    def set_client_collation(self, collation: Collation) -> None:
        self.variables.update({"character_set_results": collation.charset})
        changes = ("client_charset", collation.charset), ("collation", collation.name)
        self.change_settings(changed_settings(self.settings, *changes))

    def change_settings(self, settings: Settings) -> None:
        old, self.context = self.context, self.contexts.enter(settings, self.account)
        if self.relations.temporary:
            self.context = self.contexts.enter_private(self.context, self.relations)
        self.settings = settings
        self.contexts.leave(old)

    def reset(self) -> None:
        self._let_go()
        self.start_afresh()
        self.router.start_afresh()
        self.change_settings(
            changed_settings(DEFAULT_SETTINGS, ("database", self.settings.database))
        )
        adopt_globals(self)

    def close(self) -> None:
        if self.shared.sessions.pop(self.id, None) is not None:
            if self.frame.sql is not None:
                self.end_statement(self.frame)
            for name, count in self.traffic().items():
                self.shared.totals[name] += count
            self._let_go()
            self.contexts.leave(self.context)

    def _let_go(self) -> None:
        self.router.close()
        self.transaction.close()
        if self.relations.temporary:
            self.set_temporary_tables(())
        if self.shared.named_locks:
            self.named_locks.release_all()
        if self.as_of is not None:
            read_as_of(self, None)

    def _encoded(self, sql: str) -> bytes:
        return sql.encode(self.context.codec, "surrogateescape")

    def _lookup(self, sql: str, arguments: Sequence[Value] | None) -> Found:
        if (locals := self.frame.locals) is not None and locals.scope is not None:
            return self.context.templates.lookup_in_program(sql, locals.scope, self._type_of), []
        text = prepare_text(self._encoded(sql), self.settings)
        arguments = [None] * text.parameter_count if arguments is None else arguments
        return self.context.templates.lookup_prepared(text, arguments, self._type_of)

    def _statement(
        self,
        sql: bytes,
        arguments: Sequence[Value] | None,
        find: Callable[[], Found],
        wants_view: bool,
        router: Router,
    ) -> Result:
        frame = self.begin_statement(sql)
        # Before any pause, in which a change of schema or rights may outdate the template.
        commit = self._store.last_commit
        self.depend_on(self.shared.schema_history.last)
        try:
            if router is LOCAL:  # which saves making the statement's record
                result = self._run_here(find, wants_view, commit, find())
            else:
                run_here = partial(self._run_here, find, wants_view, commit)
                result = router.execute(RoutedStatement(sql, arguments, find, run_here))
                self._ensure_digest(frame, None)
        except BaseException as error:
            raise self._failed(frame, error) from error.__cause__
        if isinstance(result, Done):
            frame.row_count = result.affected
        elif not isinstance(result.rows, STORED):
            return ResultSet(result.columns, self._stream(frame, result.rows))
        else:
            frame.rows_sent = len(result.rows)
        self.end_statement(frame)
        return result

    def _run_here(
        self, find: Callable[[], Found], wants_view: bool, commit: int, found: Found
    ) -> Result:
        """Run a client's statement, and find it again whenever its template proves out of date."""
        frame = self.frame
        self.shared.totals[found[0].counter] += 1
        while True:
            template, parameters = found
            frame.bound, frame.digest = template.bound, template.digest
            if template.bound.session_values:
                parameters += self._session_values(template)
            frame.warnings.clear()
            try:
                result = self._run(template, parameters, wants_view)
                break
            except Replan:
                pass
            except SqlError as error:
                if not self._is_outdated(template, error):
                    raise
            self.depend_on(self.shared.schema_history.last)
            found = find()
        if template.read is None or isinstance(result, Done):
            return result
        limit = self.settings.sql_select_limit
        if limit < NO_SELECT_LIMIT and template.read.select.query.count is None:
            rows = list(islice(result.rows, min(limit, maxsize)))
            frame.rows_found = len(rows)
            return ResultSet(result.columns, rows)
        if frame.answer is not None and isinstance(result.rows, STORED):
            return ViewResult(result.columns, result.rows, frame.answer, template, commit)
        return result

    def _run_found(self, found: Found) -> Result:
        return self._run(found[0], found[1] + self._session_values(found[0]), False)

    def _run_query(self, found: Found) -> Result:
        read = found[0].read
        if read is None or read.select.locking or read.select.into or read.bound.calls_functions:
            return self._run_found(found)
        parameters = found[1] + self._session_values(found[0])
        rows = read.stored.run(self, parameters, "it is nested")
        return ResultSet(read.select.columns_for(parameters), rows)

    def _is_outdated(self, template: Template, error: SqlError) -> bool:
        """A read on its own lost its table or index while it paused, and can simply start again."""
        if error.code != DEFINITION_CHANGED.code or template.read is None:
            return False
        in_the_past = self.transaction.active or self.as_of is not None
        tables = [table for table in template.bound.tables if table.is_stored]
        changed = any(self.shared.catalog.table(table.id) is not table for table in tables)
        return changed and not in_the_past

    def _run(self, template: Template, parameters: list[Value], wants_view: bool) -> Result:
        if template.write is not None:
            self.frame.is_strict = template.is_strict
            return template.write(self, parameters)
        read = template.read
        if read is None:
            assert template.command is not None
            if isinstance(template.command, Kill) and template.command.query_only:
                self.client.start_earlier_requests()
            self.frame.parameters = parameters
            result = run_command(template.command, self)
            if isinstance(result, ResultSet) and not isinstance(template.command, ShowWarnings):
                self.depend_on(self._store.last_commit)
            return result
        select, frame = read.select, self.frame
        limit = select.max_execution_time or self.variables.get("max_execution_time")
        if limit and frame.parent is None:
            frame.deadline = frame.started + limit / 1000
        rows = read.run(self, parameters, wants_view)
        self.shared.graph.settle()
        if select.into:
            return self._select_into(select, rows)
        if not select.counts_all_rows and isinstance(rows, STORED):
            frame.rows_found = len(rows)
        return ResultSet(select.columns_for(parameters), rows)

    def _select_into(self, select: Select, rows: Iterable[Row]) -> Done:
        stream = iter(rows)
        row = next(stream, None)
        if row is None:
            self.warn(reads.NO_DATA())
            return Done()
        if next(stream, None) is not None:
            raise reads.TOO_MANY_ROWS()
        for target, value, column in zip(select.into, row, select.columns, strict=True):
            self.assign(target, value, column.type)
        return Done(1)

    def _stream(self, frame: Frame, rows: Iterable[Row]) -> Iterator[Row]:
        frame.rows_found = 0
        try:
            for frame.rows_found, row in enumerate(rows, 1):
                yield row
        except Exception as error:
            raise self._failed(frame, error) from error.__cause__
        finally:
            frame.rows_sent = frame.rows_found
            self.end_statement(frame)

    def _failed(self, frame: Frame, error: BaseException) -> BaseException:
        traceback = error.__traceback__
        if isinstance(error, RecursionError):
            error = TOO_DEEP()
        elif isinstance(error, MemoryError):
            error = reads.MEMORY_REFUSED()
        if isinstance(error, SqlError):
            if error.code == reads.OUT_OF_MEMORY.code:
                clear_frames(traceback)  # or whoever keeps the error would keep the rows
            self._ensure_digest(frame, error)
            frame.fail(error)
        self.end_statement(frame)
        return error

    def _ensure_digest(self, frame: Frame, error: SqlError | None) -> None:
        """For a statement with no template: it could not be bound, or another server ran it."""
        if frame.digest is None and frame.is_counted and frame.sql is not None:
            templates, text = self.context.templates, ""
            # In text that does not parse, there is no telling the values from the rest.
            if error is None or error.code != SYNTAX.code:
                text = templates.without_values(frame.sql)
            kind = _DIGEST_KINDS[templates.kind_of(text.encode())] if text else "other"
            frame.digest = self.shared.digests.find(self.settings.database, text, kind)

    def _session_values(self, template: Template) -> list[Value]:
        bound = template.bound
        values = [session_value(self, wanted) for wanted in bound.session_values]
        if bound.tables and any(table.virtual for table in bound.tables):
            self.depend_on(self._store.last_commit)
        return values

    def _type_of(self, wanted: SessionValue) -> SqlType:
        return session_value_type(self, wanted)
