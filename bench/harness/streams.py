"""Streams of statements: reading one from a general log, and replaying one on a server."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pymysql

from bench.harness import servers
from tests.servers import Server

_LOG_ENTRY = re.compile(rb"^(?:\d{6} [ \d]\d:\d\d:\d\d|\t)\t *(\d+) ([A-Z][\w ]*)\t", re.MULTILINE)
_LOGIN_DATABASE = re.compile(rb" on (\S+) using ")
_RETURNING = re.compile(rb" RETURNING [\w`., ]+\Z")
"""Frameworks add this for MariaDB alone. The statements after it need its rows to be there."""


class Step(NamedTuple):
    sql: bytes | None
    """None closes the connection."""
    connection: int = 0


class Cost(NamedTuple):
    seconds: float
    """The server's processor time."""
    error: int | None


def steps_of(statements: Iterable[str]) -> list[Step]:
    return [Step(sql.encode()) for sql in statements]


def read_general_log(path: Path) -> Iterator[Step]:
    """MariaDB logs a prepared statement with its arguments written in, so it comes as text."""
    _, *parts = _LOG_ENTRY.split(path.read_bytes())
    for thread, command, line in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        argument = line.removesuffix(b"\n")
        if command in (b"Query", b"Execute"):
            yield Step(_RETURNING.sub(b"", argument), int(thread))
        elif command == b"Init DB":
            yield Step(b"USE `%s`" % argument, int(thread))
        elif command == b"Connect" and (database := _LOGIN_DATABASE.search(argument)):
            yield Step(b"USE `%s`" % database[1], int(thread))
        elif command == b"Quit":
            yield Step(None, int(thread))


def replay(server: Server, steps: Iterable[Step]) -> list[Cost]:
    """One at a time, as root."""
    process, connections, costs = servers.processes(server)[0], {}, []
    with ExitStack() as stack:
        for sql, number in steps:
            if number not in connections:
                connections[number] = server.connect(conv={}, use_unicode=False)
                stack.callback(_close, connections[number])
                clock = servers.process_seconds(process)
            error = None
            try:
                if sql is None:
                    _close(connections.pop(number))
                else:
                    connections[number].query(sql)
            except pymysql.Error as failure:
                error = failure.args[0]
            # What the server does after it has replied goes to the next step, and is not lost.
            started, clock = clock, servers.process_seconds(process)
            costs.append(Cost(clock - started, error))
    return costs


def _close(connection: "pymysql.Connection[pymysql.cursors.Cursor]") -> None:
    with suppress(pymysql.Error):
        connection.close()
