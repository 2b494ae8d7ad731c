"""SQLAlchemy's dialect for `noria:///relative/path`, `noria:////absolute/path` and `noria://`."""

from importlib import import_module
from threading import Lock
from typing import Any

from sqlalchemy.dialects.mysql.base import MySQLDialect
from sqlalchemy.engine import URL
from sqlalchemy.exc import ArgumentError
from sqlalchemy.util import asbool

from noria.embedded.connection import IN_MEMORY, Connection, connect
from noria.embedded.exceptions import Error

_OPTIONS = {"memory": str, "database": str, "local_infile": asbool}


class NoriaDialect(MySQLDialect):
    """Its name stays "mysql", so that `mysql_` options, variants and migrations apply to it."""

    driver = "noria"
    default_paramstyle = "qmark"
    supports_statement_cache = True
    supports_native_decimal = True
    supports_native_bit = True
    supports_sane_multi_rowcount = True

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._in_memory: Connection | None = None
        """Keeps `noria://` alive, so that all of an engine's connections share one database."""
        self._opening = Lock()

    @classmethod
    def import_dbapi(cls) -> Any:
        return import_module("noria.embedded.dbapi")

    def create_connect_args(self, url: URL) -> tuple[list[Any], dict[str, Any]]:
        if url.host or url.port or url.username or url.password:
            raise ArgumentError(
                "A noria URL names a directory, as in noria:///data; "
                "reach a server with mysql+pymysql://"
            )
        if unknown := url.query.keys() - _OPTIONS.keys():
            raise ArgumentError(f"Unknown option {min(unknown)!r}; expected {', '.join(_OPTIONS)}")
        options = {name: _OPTIONS[name](value) for name, value in url.query.items()}  # type: ignore[operator]
        # The ORM checks that an UPDATE found its row.
        return [url.database or IN_MEMORY], {**options, "found_rows": True}

    def connect(self, *arguments: Any, **options: Any) -> Any:
        if arguments[0] != IN_MEMORY:
            return connect(*arguments, **options)
        with self._opening:
            self._in_memory = self._in_memory or connect(*arguments, **options)
        return self._in_memory.new_connection()

    def get_isolation_level_values(self, dbapi_conn: Any) -> Any:
        return "READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "AUTOCOMMIT"

    def set_isolation_level(self, dbapi_connection: Any, level: Any) -> None:
        dbapi_connection.autocommit = level == "AUTOCOMMIT"
        if level != "AUTOCOMMIT":
            super().set_isolation_level(dbapi_connection, level)

    def detect_autocommit_setting(self, dbapi_conn: Any) -> bool:
        return bool(dbapi_conn.autocommit)

    def is_disconnect(self, e: Any, connection: Any, cursor: Any) -> bool:
        return isinstance(e, Error) and e.sqlstate.startswith("08")

    def _get_server_version_info(self, connection: Any) -> tuple[int, ...]:
        return self._parse_server_version(connection.exec_driver_sql("SELECT VERSION()").scalar())

    def _detect_charset(self, connection: Any) -> str:
        return "utf8mb4"

    def _extract_error_code(self, exception: Any) -> int | None:
        return exception.code if isinstance(exception, Error) else None
