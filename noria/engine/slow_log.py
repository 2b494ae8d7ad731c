"""The slow query log, in MySQL's format."""

import logging
import os
from datetime import UTC, datetime
from time import time

from noria.engine.digests.figures import Heading
from noria.engine.frames import Frame

log = logging.getLogger(__name__)

FILE_NAME = "slow.log"
_MOST_BYTES = 1 << 20
"""Of a statement's text."""


def format_entry(
    frame: Frame, heading: Heading, seconds: float, account: str, host: str, session_id: int
) -> bytes:
    """Only reads and writes keep their values, since a command's may be a password."""
    sql = heading.text.encode(errors="replace") if heading.kind == "other" else frame.sql or b""
    now, user = time(), " ".join(account.rpartition("@")[0].split())
    lines = [
        f"# Time: {datetime.fromtimestamp(now, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        f"# User@Host: {user}[{user}] @ {host} []  Id: {session_id:5}",
        f"# Query_time: {seconds:.6f}  Lock_time: {frame.lock_seconds:.6f}"
        f" Rows_sent: {frame.rows_sent}  Rows_examined: 0",
        *([f"use {' '.join(heading.key.database.split())};"] if heading.key.database else []),
        f"SET timestamp={int(now - seconds)};\n",
    ]
    return "\n".join(lines).encode(errors="replace") + sql[:_MOST_BYTES].rstrip(b"; \r\n") + b";\n"


def append_entry(path: str, entry: bytes) -> None:
    """The file is opened for each entry, so processes can share it, and it can be moved away."""
    if not path:  # the database is in memory
        log.warning("%s", entry.decode(errors="replace"))
        return
    try:
        with open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(entry)
    except OSError as error:
        log.warning("The slow query log could not be written: %s", error)
