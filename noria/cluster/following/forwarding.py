"""One session's connection to the upstream, logged in with that session's own password."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from struct import Struct

from mysql_mimic.types import Capabilities, Commands

from mysql_adapter.packets import IN_TRANSACTION, MORE_RESULTS
from noria.cluster.following.addresses import Address
from noria.cluster.following.link import Response, UpstreamLink
from noria.cluster.following.mirroring import adopting, opening, user_variables_in
from noria.cluster.following.results import result_column, result_set
from noria.cluster.routing import RoutedSession
from noria.cluster.upstream import Aftermath, ForwardedStatement, Profile
from noria.engine.results import Done, Result
from noria.errors import NOT_SUPPORTED, SqlError
from noria.errors.following import OTHER_ACCOUNT
from noria.sql.literal_values import client_codec
from noria.sql.names import quote_name
from noria.sql.prepared import with_literals
from noria.sql.statements import ResultColumn

_PREPARED = Struct("<x4sHH")
_TEMPORARY_TABLE = re.compile(rb"\bCREATE\s+(?:OR\s+REPLACE\s+)?TEMPORARY\b", re.IGNORECASE)
_TAKES_A_LOCK = re.compile(rb"\bGET_LOCK\b", re.IGNORECASE)
_COUNTS_ROWS = re.compile(rb"\bSQL_CALC_FOUND_ROWS\b", re.IGNORECASE)


def account_of(link: UpstreamLink) -> str:
    return link.texts("SELECT CURRENT_USER()")[0][0]


class Forwarder:
    def __init__(self, session: RoutedSession, destination: Callable[[], Address]) -> None:
        self._session, self._destination = session, destination
        self.user, self.password = "", b""
        self.has_temporary_tables = False
        """One may hide a table that is copied, so nothing can be read locally."""
        self._holds_named_locks = False
        self._link: UpstreamLink | None = None
        self._adopted: Profile | None = None

    def log_in(self, flags: int = 0) -> UpstreamLink:
        """A new connection as this user."""
        address = replace(self._destination(), user=self.user, password=self.password)
        return UpstreamLink(address, self._session.scheduler.wait, flags)

    def run(self, request: ForwardedStatement) -> Result:
        session = self._session
        sql = request.sql
        if request.arguments:
            sql = with_literals(sql, request.arguments, request.profile.settings)
        link = self._ready(request)
        try:
            response = link.query(sql, self._upload)
            rows = list(response.rows)
            last = self._skip_further_results(link, response)
            aftermath = self._aftermath(link, sql, last, request.profile)
        except SqlError:
            self._recover()
            raise
        except BaseException:
            self.interrupt()  # the connection may be in the middle of a reply
            raise
        session.absorb(aftermath)
        if response.fields:
            return result_set(response.fields, rows, session.tick)
        return Done(response.affected, response.insert_id, response.info.decode(errors="replace"))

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

    def interrupt(self) -> None:
        if self._link is not None:
            self._link.close()

    def close(self) -> None:
        self.interrupt()
        self._link = self._adopted = None
        self.has_temporary_tables = self._holds_named_locks = False

    @property
    def _holds_state(self) -> bool:
        return self._session.away or self._holds_named_locks

    def _ready(self, request: ForwardedStatement) -> UpstreamLink:
        link, profile = self._link, request.profile
        if link is not None and not self._holds_state:
            here, there = link.address, self._destination()
            if (here.host, here.port) != (there.host, there.port) or not link.is_usable():
                self.close()
        link = self._link or self._connect(profile)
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
        profile = request.profile
        if profile is not self._adopted:
            defaults = self._session.shared.variables.values
            for statement in adopting(profile, self._adopted, defaults):
                link.query(statement)
            self._adopted = profile
        for statement in opening(request.opening, profile) if request.opening else ():
            link.query(statement)

    def _connect(self, profile: Profile) -> UpstreamLink:
        flags = Capabilities.CLIENT_FOUND_ROWS if profile.found_rows else 0
        if self._session.client.sends_files:
            flags |= Capabilities.CLIENT_LOCAL_FILES
        link = self.log_in(flags)
        # It sees this machine's address, for which the user may have an account with more rights.
        if (account := account_of(link)) != profile.account:
            link.close()
            raise OTHER_ACCOUNT(account, profile.account)
        link.patience, self._link = None, link
        return link

    def _upload(self, name: bytes) -> Iterator[bytes]:
        client, codec = self._session.client, client_codec(self._session.settings)
        return client.read_file(name.decode(codec, "replace")) if client.sends_files else iter(())

    def _skip_further_results(self, link: UpstreamLink, response: Response) -> Response:
        while response.status & MORE_RESULTS:
            response = link.response()
            if sum(1 for _ in response.rows):
                self._session.warn(NOT_SUPPORTED("a second result set: only the first is sent"))
        return response

    def _aftermath(
        self, link: UpstreamLink, sql: bytes, response: Response, profile: Profile
    ) -> Aftermath:
        self.has_temporary_tables |= bool(_TEMPORARY_TABLE.search(sql))
        self._holds_named_locks |= bool(_TAKES_A_LOCK.search(sql))
        aftermath = Aftermath(bool(response.status & IN_TRANSACTION))
        if _COUNTS_ROWS.search(sql):
            aftermath = aftermath._replace(rows_found=int(link.texts("SELECT FOUND_ROWS()")[0][0]))
        if response.warnings:
            listed = link.texts("SHOW WARNINGS")
            aftermath = aftermath._replace(warnings=[(a, int(code), b) for a, code, b in listed])
        if names := user_variables_in(sql, profile.settings):
            self._adopted = self._with_variables(link, names, profile)
            aftermath = aftermath._replace(profile=self._adopted)
        return aftermath

    def _with_variables(
        self, link: UpstreamLink, names: Sequence[str], profile: Profile
    ) -> Profile:
        """The statement may have set any that it names."""
        select = "SELECT " + ", ".join(f"@{quote_name(name)}" for name in names)
        response = link.query(select.encode(client_codec(profile.settings), "replace"))
        [row] = result_set(response.fields, list(response.rows), lambda: None).rows
        variables = profile.user_variables | dict(zip(names, row, strict=True))
        return replace(profile, user_variables=variables)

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
        self._session.absorb(Aftermath(in_transaction))
