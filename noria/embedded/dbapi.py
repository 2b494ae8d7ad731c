"""The module that PEP 249 describes. `noria` gives these names too."""

from noria.embedded.columns import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Row,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)
from noria.embedded.connection import Connection, connect
from noria.embedded.cursor import Cursor
from noria.embedded.exceptions import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from noria.embedded.graph_sources import Edges, Vertices
from noria.embedded.views import View
from noria.values.temporal.invalid_dates import InvalidDate, InvalidDatetime

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Edges",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "InvalidDate",
    "InvalidDatetime",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Row",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Vertices",
    "View",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]
