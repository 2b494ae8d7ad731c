"""One session's connection to the upstream, logged in with that session's own password."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from struct import Struct
from typing import TypeVar

from mysql_mimic.types import Capabilities, Commands

from mysql_adapter.packets import IN_TRANSACTION, MORE_RESULTS
from noria.cluster.following.addresses import Address
from noria.cluster.following.link import Response, UpstreamLink, kill_query
from noria.cluster.following.mirroring import adopting, opening, saving
from noria.cluster.following.results import result_column, result_set
from noria.cluster.routing import ReplicaRouter
from noria.cluster.upstream import ForwardedState, ForwardedStatement, StatementStatus
from noria.engine.results import Done, Result, ResultSet, chain
from noria.engine.scheduling import Signal
from noria.errors import SqlError
from noria.errors.following import OTHER_ACCOUNT
from noria.sql.literal_values import client_codec
from noria.sql.mentions import mentions_in
from noria.sql.names import quote_name
from noria.sql.prepared import with_literals
from noria.sql.statements import ResultColumn

_PREPARED = Struct("<x4sHH")
_SESSION_CHANGED = 0x4000
_TRACK_SESSION = "SET session_track_state_change = 1"

T = TypeVar("T")


class Forwarder:
    def __init__(self, router: ReplicaRouter, destination: Callable[[], Address]) -> None:
        self._router, self._session, self._destination = router, router.session, destination
        self.user, self.password = "", b""
        self.has_own_state = False
        """The upstream session has state that the local one lacks, so nothing can be read here: a
        temporary table, another role, or a setting that a procedure made."""
        self.may_change_state = False
        """The next statement is a CALL, or one that Noria does not know."""
        self.holds_snapshot = False
        """It has begun the session's transaction, which has not moved upstream yet."""
        self._holds_named_locks = self._owes_reply = False
        self._link: UpstreamLink | None = None
        self._connection_id, self._role = 0, ""
        self._adopted: ForwardedState | None = None
        self._known_variables: set[str] = set()
        """The user variables that the upstream cannot have changed since they were last read."""
        self._killing: Signal | None = None

    def log_in(self, flags: int = 0) -> UpstreamLink:
        """A new connection as this user."""
        address = replace(self._destination(), user=self.user, password=self.password)
        return UpstreamLink(address, self._session.scheduler.wait, flags)

    def run(self, request: ForwardedStatement) -> Result:
        sql = request.sql
        if request.arguments:
            sql = with_literals(sql, request.arguments, request.state.settings)
        link, results = self._ready(request), list[ResultSet]()
        try:
            self._known_variables.clear()
            with self._interruptible():
                result, last = self._read_results(link, link.query(sql, self._upload), results)
            status = self._status(link, sql, last, request.state)
        except SqlError as error:
            self._recover()
            if results:
                return chain(results, error)
            raise
        except BaseException:
            link.close()  # the connection may be in the middle of a reply
            raise
        self._router.apply_status(status)
        return result

    def describe(self, request: ForwardedStatement) -> tuple[ResultColumn, ...]:
        link = self._ready(request)
        try:
            link.command(Commands.COM_STMT_PREPARE, request.sql)
            statement, columns, parameters = _PREPARED.unpack_from(link.packet())
            link.fields(parameters)
            fields = link.fields(columns)
            link.command(Commands.COM_STMT_CLOSE, statement)
        finally:
            self._recover()
        return tuple(map(result_column, fields))

    def open_snapshot(self, request: ForwardedStatement, begin: Callable[[UpstreamLink], T]) -> T:
        """Begin the request's transaction with `begin`. A later statement may move into it."""
        assert request.options is not None
        only_characteristics = request.options._replace(begun=False, savepoints=())
        link = self._ready(request._replace(options=only_characteristics))
        outcome = begin(link)
        self.holds_snapshot = True
        return outcome

    def close_snapshot(self) -> None:
        """It does not wait: the reply is read before the next statement."""
        if self.holds_snapshot and self._link is not None:
            self.holds_snapshot, self._owes_reply = False, True
            with suppress(SqlError):
                self._link.command(Commands.COM_QUERY, b"ROLLBACK")

    def fetch_variables(self, sql: bytes) -> None:
        """Read back the statement's user variables, which a trigger or a routine may have set."""
        if self._link is None or b"@" not in sql:
            return
        names = set(mentions_in(sql, self._session.settings).user_variables) - self._known_variables
        if not names or (link := self._usable_link()) is None or self._adopted is None:
            return
        ours, theirs = self._session.variables.user, self._adopted.user_variables
        # One that has been set here since is the newer.
        if stale := sorted(name for name in names if ours.get(name) is theirs.get(name)):
            self._adopted = self._with_variables(link, stale, self._adopted)
            ours.update({name: self._adopted.user_variables[name] for name in stale})

    def interrupt(self) -> None:
        """The statement is killed upstream, so that its client learns whether it took effect."""
        link, killing = self._link, self._killing
        if link is None or killing is None or not killing.is_set:
            return
        self._killing = done = Signal()

        def finish(attempt: asyncio.Future[None]) -> None:
            if attempt.exception() is not None:
                link.close()
            done.set()

        loop = asyncio.get_running_loop()
        attempt = loop.run_in_executor(None, kill_query, link.address, self._connection_id)
        attempt.add_done_callback(finish)

    def close(self) -> None:
        if self._link is not None:
            self._link.close()
        self._link = self._adopted = None
        self.has_own_state = self.holds_snapshot = self._holds_named_locks = self._owes_reply = (
            False
        )

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        self._killing = Signal()
        self._killing.set()
        try:
            yield
        finally:
            # A KILL that is still on its way must not hit the next statement.
            if not self._killing.is_set:
                self._session.scheduler.wait(self._killing, None)
            self._killing = None

    @property
    def _holds_state(self) -> bool:
        return self._router.is_pinned or self.holds_snapshot or self._holds_named_locks

    def _usable_link(self) -> UpstreamLink | None:
        """One that holds state is kept even if it is lost, so that the loss is noticed."""
        link = self._link
        if link is not None and self._owes_reply:
            self._owes_reply = False
            with suppress(SqlError):
                link.response()
        if link is not None and not self._holds_state:
            here, there = link.address, self._destination()
            if (here.host, here.port) != (there.host, there.port) or not link.is_usable():
                self.close()
        return self._link

    def _ready(self, request: ForwardedStatement) -> UpstreamLink:
        link = self._usable_link() or self._connect(request.state)
        try:
            self._mirror(link, request)
        except SqlError:
            # A transaction that has not moved yet stays open here.
            if not self._holds_state:
                self.close()
            elif link.closed:
                self._recover()
            raise
        return link

    def _mirror(self, link: UpstreamLink, request: ForwardedStatement) -> None:
        state = request.state
        if state is not self._adopted:
            defaults = self._session.shared.variables.values
            for statement in adopting(state, self._adopted, defaults):
                link.query(statement)
            self._adopted = state
        if request.options is not None:
            for statement in (saving if self.holds_snapshot else opening)(request.options, state):
                link.query(statement)
            self.holds_snapshot = False

    def _connect(self, state: ForwardedState) -> UpstreamLink:
        flags = Capabilities.CLIENT_SESSION_TRACK
        if state.found_rows:
            flags |= Capabilities.CLIENT_FOUND_ROWS
        if self._session.client.sends_files:
            flags |= Capabilities.CLIENT_LOCAL_FILES
        link = self.log_in(flags)
        [(account, connection_id, self._role)], _ = link.pipeline(
            "SELECT CURRENT_USER(), CONNECTION_ID(), CURRENT_ROLE()", _TRACK_SESSION
        )
        # It sees this machine's address, for which the user may have an account with more rights.
        if account != state.account:
            link.close()
            raise OTHER_ACCOUNT(account, state.account)
        link.patience, self._link, self._connection_id = None, link, int(connection_id)
        return link

    def _upload(self, name: bytes) -> Iterator[bytes]:
        client, codec = self._session.client, client_codec(self._session.settings)
        return client.read_file(name.decode(codec, "replace")) if client.sends_files else iter(())

    def _read_results(
        self, link: UpstreamLink, response: Response, results: list[ResultSet]
    ) -> tuple[Result, Response]:
        """The first result, which leads to any others of a CALL, and the last response.

        A CALL's are added to `results` as they come, since it may yet fail.
        """
        while response.fields:
            result = result_set(response.fields, list(response.rows), self._session.tick)
            if not response.status & MORE_RESULTS:
                return result, response
            results.append(result)
            response = link.response()
        done = Done(response.affected, response.insert_id, response.info.decode(errors="replace"))
        return chain(results, done), response

    def _status(
        self, link: UpstreamLink, sql: bytes, response: Response, state: ForwardedState
    ) -> StatementStatus:
        mentions = mentions_in(sql, state.settings)
        self.has_own_state |= mentions.creates_temporary_table
        self._holds_named_locks |= mentions.takes_named_lock
        status = StatementStatus(bool(response.status & IN_TRANSACTION))
        if mentions.counts_all_rows:
            status = status._replace(rows_found=int(link.texts("SELECT FOUND_ROWS()")[0][0]))
        if response.warnings:
            listed = link.texts("SHOW WARNINGS")
            status = status._replace(warnings=[(a, int(code), b) for a, code, b in listed])
        if self.may_change_state and not self.has_own_state:
            # MySQL does not count a change of role as one of the session's state.
            self.has_own_state = bool(response.status & _SESSION_CHANGED)
            self.has_own_state |= link.texts("SELECT CURRENT_ROLE()")[0][0] != self._role
        if mentions.user_variables:
            self._adopted = self._with_variables(link, mentions.user_variables, state)
            status = status._replace(state=self._adopted)
        return status

    def _with_variables(
        self, link: UpstreamLink, names: Sequence[str], state: ForwardedState
    ) -> ForwardedState:
        select = "SELECT " + ", ".join(f"@{quote_name(name)}" for name in names)
        response = link.query(select.encode(client_codec(state.settings), "replace"))
        [row] = result_set(response.fields, list(response.rows), lambda: None).rows
        self._known_variables.update(names)
        variables = state.user_variables | dict(zip(names, row, strict=True))
        return replace(state, user_variables=variables)

    def _recover(self) -> None:
        """Find out whether the transaction is still open, when no reply has said."""
        link, in_transaction = self._link, False
        assert link is not None
        if not link.closed:
            with suppress(SqlError):
                link.command(Commands.COM_PING)
                in_transaction = bool(link.response().status & IN_TRANSACTION)
        if link.closed:
            # Later statements must not run as if what the connection held were still there.
            if self._holds_state or self._session.transaction.active:
                self._session.client.disconnect()
            self.close()
        self._router.apply_status(StatementStatus(in_transaction))
