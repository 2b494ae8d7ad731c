"""Rebuilds a data directory from a checkpoint and the log after it."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeAlias

from noria.backup.archive import CHECKPOINTS, LOG, Archive, CheckpointManifest, numbered
from noria.backup.location import Location
from noria.backup.restored_store import RestoredStore
from noria.errors import SqlError
from noria.errors import backup as errors
from noria.storage import directory
from noria.storage.log import Point, Record
from noria.storage.rocks_files import is_sound, table_files

log = logging.getLogger(__name__)

Until: TypeAlias = int | datetime | None
"""A commit, a time with its zone, or None for the latest commit."""
Progress: TypeAlias = Callable[[str, int, int], None]
"""Takes the name of a stage, how many of its parts are done, and how many there are."""

_EPOCH = datetime.fromtimestamp(0, UTC)


def restore(
    location: Location, target: Path, until: Until = None, progress: Progress = lambda *_: None
) -> Point:
    """Make `target` a data directory, or else leave it as it was. Gives the commit reached.

    It starts from the last checkpoint that is neither too late nor damaged.
    """
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise errors.DIRECTORY_NOT_EMPTY(target)
    archive = Archive(location)
    commits = archive.checkpoints() if archive.claim() else []
    if not commits:
        raise errors.NO_BACKUP(archive.url)
    following: int | None = None
    damaged: dict[int, SqlError] = {}
    for commit in reversed(commits):
        with ExitStack() as staging:
            try:
                checkpoint = _unless_too_late(archive, commit, until)
                if checkpoint is None:
                    following = commit
                    continue
                store = staging.enter_context(_unpacked(archive, checkpoint, target, progress))
            except SqlError as error:
                if error.code != errors.DAMAGED.code:
                    raise
                damaged[commit] = error
                continue
            for damage in damaged.values():
                log.warning("%s. Going on from an earlier checkpoint.", damage.message)
            return _replay(archive, checkpoint, store, until, following, damaged, progress)
    for damage in damaged.values():
        raise damage
    raise errors.TOO_EARLY(archive.url, describe(archive.checkpoint(commits[0]).point))


def describe(point: Point) -> str:
    return f"commit {point.commit} ({_time(point):%Y-%m-%d %H:%M:%S.%f} UTC)"


def _time(point: Point) -> datetime:
    return _EPOCH + timedelta(microseconds=point.microseconds)


def _is_past(point: Point, until: Until) -> bool:
    if isinstance(until, datetime):
        return _time(point) > until
    return until is not None and point.commit > until


def _unless_too_late(archive: Archive, commit: int, until: Until) -> CheckpointManifest | None:
    if isinstance(until, int) and commit > until:
        return None
    checkpoint = archive.checkpoint(commit)
    return None if _is_past(checkpoint.point, until) else checkpoint


@contextmanager
def _unpacked(
    archive: Archive, checkpoint: CheckpointManifest, target: Path, progress: Progress
) -> Iterator[RestoredStore]:
    """A store that has been verified. It becomes `target` unless the caller fails."""
    with _staged(target) as staging:
        _download(archive, checkpoint, staging, progress)
        # The pieces' digests show only that these are the bytes which were shipped.
        name = numbered(CHECKPOINTS, checkpoint.point.commit)
        for file in table_files(staging):
            if not is_sound(file):
                raise archive.damage(name, f"its table file {file.name} fails its checksums")
        with closing(RestoredStore(staging)) as store:
            if store.last_commit != checkpoint.point.commit:
                raise archive.damage(name, f"it ends at commit {store.last_commit}")
            yield store
            store.migrated()


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    # An existing directory may be a mount point, or in a folder that this user cannot write.
    exists = target.exists()
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(mkdtemp(prefix=".noria-restore-", dir=target if exists else target.parent))
    try:
        yield staging
        # A rename never replaces a directory that holds anything.
        if exists:
            directory.tables_folder(staging).rename(directory.tables_folder(target))
            directory.mark(target)
        else:
            staging.rename(target)
            directory.sync(target.parent)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _download(
    archive: Archive, checkpoint: CheckpointManifest, staging: Path, progress: Progress
) -> None:
    stage = f"Fetching the checkpoint of commit {checkpoint.point.commit}"
    done, total = 0, sum(map(len, checkpoint.files.values()))
    tables = directory.tables_folder(staging)
    tables.mkdir(0o700)
    for name, digests in checkpoint.files.items():
        with (staging / name).open("xb") as file:
            for digest in digests:
                file.write(archive.piece(digest))
                done += 1
                progress(stage, done, total)
        directory.sync(staging / name)
    directory.sync(tables)
    directory.sync(staging)


def _replay(
    archive: Archive,
    checkpoint: CheckpointManifest,
    store: RestoredStore,
    until: Until,
    following: int | None,
    damaged: Iterable[int],
    progress: Progress,
) -> Point:
    """`following` and `damaged` are later checkpoints, which show that the log must go on."""
    reached = checkpoint.point
    firsts = list(archive.segments(checkpoint.log_from))
    if isinstance(until, int):
        wanted = [first for first in firsts if first <= until and reached.commit < until]
    else:
        wanted = [first for first in firsts if following is None or first <= following]
    for done, first in enumerate(wanted, 1):
        segment = archive.segment(first)
        if segment.after.commit > reached.commit:
            raise errors.GAP(archive.url, reached.commit, reached.commit + 1, segment.after.commit)
        previous = segment.after
        for record in map(Record, segment.records):
            point = record.point
            if point.commit > reached.commit:
                if previous != reached:
                    raise archive.damage(numbered(LOG, first), "it belongs to another history")
                if _is_past(point, until):
                    progress("Replaying the log", done, done)
                    return reached
                store.replay(record)
                reached = point
            previous = point
        progress("Replaying the log", done, len(wanted))
    if reached.commit == until:
        return reached
    later = [first - 1 for first in firsts[len(wanted) :]] + ([following] if following else [])
    later += [commit for commit in damaged if commit > reached.commit]
    if later:
        raise errors.GAP(archive.url, reached.commit, reached.commit + 1, min(later))
    if isinstance(until, int):
        raise errors.TOO_LATE(archive.url, describe(reached))
    return reached
