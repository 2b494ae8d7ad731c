"""What a session asks before it runs a statement, when its server is one of several."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from noria.engine.replies import Reply
from noria.engine.results import Done, Result
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.statements import ResultColumn
from noria.values.types import Value

Found: TypeAlias = tuple[Template, list[Value]]
"""A statement's template, and its parameters."""
OnEnd: TypeAlias = Callable[[Done | SqlError], None]


class RoutedStatement(NamedTuple):
    sql: bytes
    arguments: Sequence[Value] | None
    """The values of its `?`s, if it was prepared."""
    find: Callable[[], Found]
    """Binds it against this server's catalog."""
    run_here: Callable[[Found], Result]


class Router:
    """One session's. This class itself runs everything here; `noria/cluster` has the others."""

    def execute(self, statement: RoutedStatement) -> Result:
        """Run it here or elsewhere. It may be nested in another statement, as in EXECUTE."""
        return statement.run_here(statement.find())

    def describe(self, sql: bytes, error: SqlError) -> tuple[ResultColumn, ...]:
        """The columns of a statement that could not be prepared here, or else its error."""
        raise error

    def is_ready(self) -> bool:
        """Whether this server may answer the session as it is, or can catch up with no wait."""
        return True

    def admits(self, reply: Reply) -> bool:
        """Whether a cached reply may be sent. Each hit asks, so it must be quick and not wait."""
        return self.is_ready()

    def runs_at_once(self, found: Found) -> bool:
        """If it is ready: whether the statement runs here, with nothing to ask of other servers."""
        return True

    def forward_at_once(self, sql: bytes, arguments: Sequence[Value] | None, on_end: OnEnd) -> bool:
        """Send a write or a COMMIT to another server, and return. False if that takes a wait."""
        return False

    def can_refresh(self, reply: Reply) -> bool:
        """False if the statement of a reply that was not admitted must be run from its text."""
        return True

    def catch_up(self) -> bool:
        """Wait until this server's catalog and accounts are new enough. False if they are not."""
        return True

    def database_named(self, name: str) -> str:
        """This server's spelling of a database's name."""
        return name

    def interrupt(self) -> bool:
        """Pass on a KILL, without waiting. False leaves the session to interrupt itself."""
        return False

    def start_afresh(self) -> None:
        """The session is new, or has been reset. It may be given another kind of transaction."""

    def close(self) -> None:
        """Roll back and release whatever the session holds on other servers."""


LOCAL = Router()
