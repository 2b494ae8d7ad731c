"""What the writer and a reader say to each other. Each message is about one session, or CONTROL.

Each forwarded statement has a `Run` and an `Outcome`. These travel as plain tuples, since pickling
a class's name costs more than all their fields.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

from noria.cluster.upstream import TransactionOptions
from noria.engine.catalog.accounts import Account
from noria.engine.digests.figures import Figures
from noria.engine.results import Done, ResultSet
from noria.engine.session import Session
from noria.errors import SqlError
from noria.values.types import Row, Value

CONTROL = 0
CLIENT_SOCKET, READER_SOCKET, PEER_SOCKET = b"c", b"r", b"p"
"""What a socket that is handed to a reader leads to. The last is a peer on another server."""


class Notice(Enum):
    """The messages that carry nothing."""

    MORE = auto()
    """Send the next rows, or the next piece of the file, which comes as bare bytes."""
    ENOUGH = auto()
    INTERRUPT = auto()
    DISCONNECT = auto()
    CLOSE = auto()


class Run(NamedTuple):
    sql: bytes
    arguments: Sequence[Value] | None
    news: tuple[Any, ...] | None
    """None unless the state has changed. Else that state, the client's host, whether it can send
    files, and the `login` of a follower's session."""
    options: TransactionOptions | None
    last_insert_id: int
    row_count: int
    rows_found: int
    is_short: bool
    """It is a write or a COMMIT that the reader has sent from its loop, so it may run in one."""


class Upload(NamedTuple):
    name: str


class RowBatch(NamedTuple):
    """A result, or a part of one that is streamed."""

    columns: bytes
    """Pickled apart, so that each side can remember them."""
    rows: Sequence[Row]


class CallResults(NamedTuple):
    """A list, since pickling a long chain of results would recurse too deeply."""

    results: list[ResultSet]
    end: Done | SqlError


PackedResult: TypeAlias = tuple[int, int, str] | RowBatch | CallResults | None
"""The fields of Done, a whole result, a CALL's results, or the end of a stream."""


Outcome: TypeAlias = tuple[PackedResult | SqlError, tuple[Any, ...]]
"""The result, and the fields of a `StatementStatus`."""


class Poll(NamedTuple):
    """The writer sends the global variables, and asks for a `Report`."""

    serial: int
    variables: dict[str, Value]
    flush_caches: bool = False
    flush_status: bool = False


class SessionInfo(NamedTuple):
    """A session, as the process list shows it."""

    id: int
    account: str
    host: str
    database: str | None
    running: bytes | None
    started: float


class Report(NamedTuple):
    """The answer to a poll. Readers also send it unasked, with serial 0 and no sessions."""

    serial: int
    sessions: list[SessionInfo]
    counters: dict[str, int]
    oldest_commit: int
    """The change log must be kept from here on."""
    used_indexes: set[int]
    wanted_indexes: list[tuple[int, tuple[int, ...]]]
    pin_uses: dict[tuple[str, float], int]
    """By each pin's key and the time that it was made."""
    digests: list[Figures]
    """Since the last report."""
    other_servers: int
    """How many followers it has as peers."""


class Job(NamedTuple):
    """The writer has a reader call a function, with a session of the account, and report."""

    serial: int
    function: Callable[[Session], object]
    account: str
    rights: Account
    """Those of the account, as the writer knows them."""


class JobEnded(NamedTuple):
    serial: int
    result: object
    """What the function gave, or the SqlError that it raised."""
