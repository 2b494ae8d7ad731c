"""What a router asks of the server that takes its writes, and what it is told back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import is_
from typing import NamedTuple, Protocol

from noria.engine.admin.time_travel import read_as_of
from noria.engine.results import Result
from noria.engine.state import SessionState
from noria.schema import Table
from noria.values.settings import Settings
from noria.values.types import Value


@dataclass(frozen=True, slots=True, eq=False)
class ForwardedState:
    """A copy of the state that a session keeps from one statement to the next."""

    account: str
    found_rows: bool
    settings: Settings
    variables: Mapping[str, Value]
    user_variables: dict[str, Value]
    autocommit: bool
    isolation: str
    read_only: bool
    as_of: int | None

    @classmethod
    def of(cls, session: SessionState) -> "ForwardedState":
        transaction = session.transaction
        return cls(
            session.account,
            session.found_rows,
            session.settings,
            session.variables.snapshot(),
            dict(session.variables.user),
            transaction.autocommit,
            transaction.isolation,
            transaction.read_only,
            session.as_of,
        )

    def apply(self, session: SessionState) -> None:
        if (session.account, session.settings) != (self.account, self.settings):
            session.account = self.account
            session.change_settings(self.settings)
        session.found_rows = self.found_rows
        session.variables.restore(self.variables)
        session.variables.user = dict(self.user_variables)
        transaction = session.transaction
        transaction.autocommit, transaction.read_only = self.autocommit, self.read_only
        transaction.isolation = self.isolation
        if session.as_of != self.as_of:
            read_as_of(session, self.as_of)

    def describes(self, session: SessionState) -> bool:
        transaction, user = session.transaction, session.variables.user
        return (
            self.account == session.account
            and self.found_rows == session.found_rows
            and (self.settings is session.settings or self.settings == session.settings)
            and self.autocommit == transaction.autocommit
            and self.isolation == transaction.isolation
            and self.read_only == transaction.read_only
            and self.as_of == session.as_of
            and self.variables is session.variables.snapshot()
            and (not (user or self.user_variables) or _are_identical(self.user_variables, user))
        )


def _are_identical(some: dict[str, Value], others: dict[str, Value]) -> bool:
    """Equal values can differ, as 1 and 1.0 do."""
    return some.keys() == others.keys() and all(map(is_, some.values(), others.values()))


class TransactionOptions(NamedTuple):
    """The transaction that a statement belongs to, when the upstream does not have it yet."""

    begun: bool
    """False if there is only a SET TRANSACTION, for the transaction that this statement starts."""
    isolation: str | None
    read_only: bool | None
    snapshot: int | None = None
    """The local commit that it has been reading."""
    savepoints: tuple[str, ...] = ()
    """Oldest first. Nothing was written before any of them."""


class ForwardedStatement(NamedTuple):
    sql: bytes
    """One statement, in the client's character set."""
    arguments: Sequence[Value] | None
    """The values of its `?`s, if it was prepared."""
    state: ForwardedState
    """The same object as in the last request, unless something has changed."""
    options: TransactionOptions | None
    last_insert_id: int
    row_count: int
    rows_found: int


class StatementStatus(NamedTuple):
    """What a statement left behind upstream, whether it succeeded or failed."""

    in_transaction: bool
    warnings: Sequence[tuple[str, int, str]] = ()
    last_insert_id: int | None = None
    """Like the fields below, None if it has not changed."""
    rows_found: int | None = None
    state: ForwardedState | None = None
    temporary_tables: tuple[Table, ...] | None = None
    """Their definitions, by which statements are prepared and routed. The rows stay upstream."""


class Upstream(Protocol):
    """One session's connection to the server that takes the writes, opened when first used.

    It must not block: it waits for a Signal with `session.scheduler.wait`.
    """

    def run(self, request: ForwardedStatement) -> Result:
        """Adopt the state, open the transaction, and run the statement as the state's account.

        Call the router's `apply_status` before returning or raising SqlError, or else, if the rows
        are an iterator, when that ends. For LOAD DATA LOCAL, take the file from `session.client`.
        """

    def interrupt(self) -> None:
        """Make the statement in progress end soon. Another session calls this: do not wait."""

    def close(self) -> None:
        """Roll back and let go of everything. A later `run` starts a new upstream session."""
