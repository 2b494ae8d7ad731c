"""Feeds followers: a checkpoint to start from, and then the log. Only synced commits leave."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from noria.engine.results import Done, Result, ResultSet
from noria.engine.scheduling import Signal
from noria.engine.state import SessionState, run_command
from noria.errors import NOT_SUPPORTED
from noria.errors.following import HISTORY_LOST
from noria.sql.commands import replication as syntax
from noria.sql.statements import RequiredPrivilege, ResultColumn
from noria.storage.directory import tables_folder
from noria.storage.log import Point
from noria.storage.rocks_files import require_sound, table_files
from noria.storage.store import Store
from noria.values.types import BIGINT, Kind, Row, SqlType, varchar

STAGING_FOLDER = "follower-checkpoints"
_PIECE_BYTES = 256 << 10
_LONG_POLL_SECONDS = 1.0
_CHECK_SECONDS = 0.01
_BYTES = SqlType(Kind.BINARY, "longblob")
_POSITION = (ResultColumn("commit", BIGINT),)
_RECORDS = (ResultColumn("record", _BYTES),)
_PIECES = (
    ResultColumn("file", varchar()),
    ResultColumn("total_bytes", BIGINT),
    ResultColumn("piece", _BYTES),
)


@run_command.register
def _position(command: syntax.ReplicatePosition, session: SessionState) -> Result:
    _check_right(session)
    return ResultSet(_POSITION, [(session.shared.store.last_commit,)])


@run_command.register
def _records(command: syntax.ReplicateAfter, session: SessionState) -> Result:
    """The next records. With none yet, it waits a moment for one."""
    _check_right(session)
    session.frame.is_counted = False
    store, commit = session.shared.store, command.point[0]
    store.log.require(commit)
    if commit > store.last_commit or (point := store.log.point(commit)) != command.point:
        raise HISTORY_LOST(f"this server's history does not pass through its commit {commit}")
    if commit == store.last_commit:
        _wait_for_commit(session)
    until = store.last_commit
    session.wait_for_sync(until)
    store.log.require(commit)
    records = store.log.export(point, until, _PIECE_BYTES) if until > commit else []
    return ResultSet(_RECORDS, [(record,) for record in records])


@run_command.register
def _index(command: syntax.ReplicateIndex, session: SessionState) -> Result:
    """A follower cannot commit, so the indexes that its upqueries want are built here."""
    _check_right(session)
    session.shared.statistics.ask_for_index(command.table_id, command.slots)
    return Done()


@run_command.register
def _checkpoint(command: syntax.ReplicateCheckpoint, session: SessionState) -> Result:
    _check_right(session)
    directory = session.shared.store.path
    if directory is None:
        raise NOT_SUPPORTED("following a database in memory")
    return ResultSet(_PIECES, _pieces(session, directory / STAGING_FOLDER))


def _pieces(session: SessionState, staging: Path) -> Iterator[Row]:
    staging.mkdir(0o700, exist_ok=True)
    in_use = {str(id) for id in session.shared.sessions if id != session.id}
    for leftover in staging.iterdir():
        if leftover.name not in in_use:
            shutil.rmtree(leftover)
    target = staging / str(session.id)
    try:
        with ThreadPoolExecutor(1) as thread:
            taking = thread.submit(_sound_checkpoint, session.shared.store, target)
            while not taking.done():
                session.scheduler.wait(Signal(), _CHECK_SECONDS)
        session.wait_for_sync(taking.result().commit)
        files = list(tables_folder(target).iterdir())
        total = sum(path.stat().st_size for path in files)
        for path in files:
            yield path.name, total, b""
            with path.open("rb") as file:
                for piece in iter(partial(file.read, _PIECE_BYTES), b""):
                    yield path.name, total, piece
                    session.tick()
    finally:
        shutil.rmtree(target, ignore_errors=True)


def _sound_checkpoint(store: Store, target: Path) -> Point:
    """A checkpoint whose checksums are verified, since a follower replaces its copy with it."""
    assert store.path is not None
    point = store.checkpoint(target)
    for file in table_files(target):
        require_sound(file, store.path)
    return point


def _wait_for_commit(session: SessionState) -> None:
    committed, observers = Signal(), session.shared.observers

    def observe(*_: object) -> None:
        committed.set()

    observers.append(observe)
    try:
        session.wait(committed, _LONG_POLL_SECONDS)
    finally:
        observers.remove(observe)


def _check_right(session: SessionState) -> None:
    session.shared.accounts.check(session.account, RequiredPrivilege("REPLICATION SLAVE", "", ""))
