"""Copies a store's log and checkpoints to an archive, in steps. It has no thread of its own."""

import shutil
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from time import time

from noria.backup.archive import FOLDERS, Archive, CheckpointManifest, Claim, Segment
from noria.backup.expiry import expire
from noria.errors import SqlError
from noria.errors import backup as errors
from noria.storage import directory
from noria.storage.log import Point, Record
from noria.storage.rocks_files import require_sound
from noria.storage.store import Store

STAGING_FOLDER = "backup-checkpoint"
SEGMENT_BYTES = 8 << 20
PIECE_BYTES = 8 << 20
DAMAGE_RETRY_SECONDS = 600.0


@dataclass(frozen=True)
class Policy:
    keep_seconds: float = 7 * 24 * 3600
    """How far back a restore can reach."""
    checkpoint_seconds: float = 6 * 3600
    checkpoint_bytes: int = 256 << 20
    """A checkpoint is due after either, which bounds the log that a restore replays."""


class Shipper:
    """After a fault it trusts nothing that it remembers, and looks at the archive again."""

    def __init__(self, store: Store, archive: Archive, policy: Policy) -> None:
        assert store.path is not None
        self._store, self._archive, self._policy = store, archive, policy
        self._data = store.path
        self._history = directory.history(store.path)
        self._staging = store.path / STAGING_FOLDER
        self._attached = False
        self._shipped = Point(0, 0, 0)
        self._since = 0
        self._job: Generator[None, None, None] | None = None
        """The checkpoint in progress, and the expiry that follows it."""
        self._digests: dict[tuple[str, int, int], list[str]] = {}
        """By a file's name, size and time, so that a table file is read once."""
        self.newest: CheckpointManifest | None = None
        self.damage: SqlError | None = None
        """What the last checkpoint found in the data directory, and so was not shipped."""
        self._damage_found = 0.0
        store.log.shipped = 0

    @property
    def restorable(self) -> int:
        """The last commit known to be restorable."""
        if self.newest is None:
            return 0
        return self._shipped.commit if self.has_base else self.newest.point.commit

    @property
    def has_base(self) -> bool:
        """Whether there is a checkpoint from which the log being shipped goes on."""
        return self.newest is not None and self.newest.point.commit >= self._since

    def attach(self) -> None:
        """Find where the archive ends, and refuse it unless this database passed through there."""
        archive, store = self._archive, self._store
        self._attached = False
        claim = archive.claim() or self._claim()
        commits = archive.checkpoints()
        newest = archive.checkpoint(commits[-1]) if commits else None
        first = max(archive.segments(newest.log_from if newest else 0), default=None)
        segment = None if first is None else archive.segment(first)
        end, since, history = None, 0, claim.history
        if segment and (newest is None or segment.last >= newest.point):
            end, since, history = segment.last, segment.since, segment.history
        elif newest:
            end, since, history = newest.point, newest.point.commit, newest.history

        if end is not None and end.commit >= store.log.floor:
            if end.commit > store.log.last or store.log.point(end.commit) != end:
                raise errors.OTHER_HISTORY(archive.url)
        elif history == self._history:
            # The log does not reach back to the archive's end: go on from a new checkpoint.
            store.sync()
            since = store.synced
            end = store.log.point(since)
        else:
            raise errors.OTHER_HISTORY(archive.url)
        archive.location.prepare(FOLDERS)
        self.newest, self._since, self._shipped, self._attached = newest, since, end, True
        store.log.shipped = end.commit

    def ship_log(self) -> None:
        """Ship every commit made so far."""
        store = self._store
        try:
            if not self._attached or self._shipped.commit < store.log.floor:
                self.attach()
            # Only what a power cut cannot take back may leave the process.
            if store.synced < store.last_commit:
                store.sync()
            until = store.synced
            while self._shipped.commit < until:
                self._ship_segment(until)
        except BaseException:
            self._attached = False
            raise

    def work_on_checkpoint(self) -> bool:
        """Do a request's worth, if one is due. True if there is more. Call `ship_log` first."""
        if self._job is None:
            if not self._is_checkpoint_due():
                return False
            self._job = self._checkpoint()
        try:
            next(self._job)
        except StopIteration:
            self._job = None
        except BaseException as error:
            self._job, self._attached = None, False
            if isinstance(error, SqlError) and error.code == errors.DAMAGED.code:
                self.damage, self._damage_found = error, time()
            raise
        return self._job is not None

    def close(self) -> None:
        if self._job is not None:
            self._job.close()

    def _claim(self) -> Claim:
        location = self._archive.location
        for folder in FOLDERS:
            for name in location.names(folder):
                raise errors.NOT_A_BACKUP(location.url, f"{folder}/{name}")
        location.prepare(FOLDERS)
        self._archive.add_claim(claim := Claim(self._history))
        return claim

    def _ship_segment(self, until: int) -> None:
        after = last = self._shipped
        records: list[bytes] = []
        while last.commit < until and last.position - after.position < SEGMENT_BYTES:
            records += self._store.log.export(last, until, SEGMENT_BYTES)
            last = Record(records[-1]).point
        self._archive.add_segment(Segment(self._history, self._since, after, last, records))
        self._shipped, self._store.log.shipped = last, last.commit

    def _is_checkpoint_due(self) -> bool:
        newest, policy = self.newest, self._policy
        if newest is None or not self.has_base:
            return True
        if self.damage is not None and time() - self._damage_found < DAMAGE_RETRY_SECONDS:
            return False  # meanwhile the log goes on from the last sound checkpoint
        logged = self._shipped.position - newest.point.position
        is_old = time() - newest.taken >= min(policy.checkpoint_seconds, policy.keep_seconds)
        return logged >= policy.checkpoint_bytes or (logged > 0 and is_old)

    def _checkpoint(self) -> Generator[None, None, None]:
        self.attach()  # another server may have taken the archive over
        log_from, taken = self._shipped.commit + 1, time()
        shutil.rmtree(self._staging, ignore_errors=True)
        try:
            point = self._store.checkpoint(self._staging)
            files = yield from self._upload_files()
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
        self.ship_log()  # or a crash now would leave a gap before the checkpoint
        checkpoint = CheckpointManifest(self._history, point, taken, log_from, files)
        self._archive.add_checkpoint(checkpoint)
        self.newest, self.damage = checkpoint, None
        yield from expire(self._archive, time() - self._policy.keep_seconds)

    def _upload_files(self) -> Generator[None, None, dict[str, list[str]]]:
        present, known = self._archive.pieces(), {}
        for path in filter(Path.is_file, sorted(self._staging.rglob("*"))):
            status = path.stat()
            identity = str(path.relative_to(self._staging)), status.st_size, status.st_mtime_ns
            digests = self._digests.get(identity) if path.suffix == ".sst" else None
            if digests is None or not present.issuperset(digests):
                if path.suffix == ".sst":
                    require_sound(path, self._data)
                digests = []
                with path.open("rb") as file:
                    while piece := file.read(PIECE_BYTES):
                        digests.append(self._archive.add_piece(piece, present))
                        yield
            known[identity] = self._digests[identity] = digests
        self._digests = known
        return {name: digests for (name, _, _), digests in known.items()}
