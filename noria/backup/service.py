"""The thread that keeps a backup up to date, retries it, and says how it is going."""

import logging
from collections.abc import MutableMapping
from threading import Event, Thread
from time import monotonic, time

from noria import errors
from noria.backup.archive import Archive
from noria.backup.location import Location
from noria.backup.shipping import Policy, Shipper
from noria.errors import SqlError, backup
from noria.storage.store import Store

log = logging.getLogger(__name__)

INTERVAL_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 30.0
START_SECONDS = 3.0
STOP_SECONDS = 60.0

_WRONG_LOCATION = backup.OTHER_HISTORY.code, backup.UNKNOWN_FORMAT.code


class Backup:
    """Runs from its creation until `close`, which must come before the store's.

    A location that answers at once, and is not this database's, is refused. One that fails is not.
    """

    def __init__(
        self, store: Store, location: Location, policy: Policy, status: MutableMapping[str, int]
    ) -> None:
        if store.path is None:
            raise errors.NOT_SUPPORTED("a backup of a database in memory")
        self._store, self._status = store, status
        self._archive = Archive(location)
        self._shipper = Shipper(store, self._archive, policy)
        self._fault: SqlError | None = None
        self._failures = self._current_at = 0
        self._tried, self._stopping = Event(), Event()
        self._wanted, self._busy, self._finished = True, False, False
        self._publish()
        self._thread = Thread(target=self._run, name="noria-backup", daemon=True)
        self._refusal: SqlError | None = None
        self._thread.start()
        self._tried.wait(START_SECONDS)
        if self._refusal is not None:
            self._wanted = False
            self._stopping.set()
            self._thread.join()
            raise self._refusal

    def close(self) -> None:
        """Ship the last commits. Raises if the backup is left behind the database."""
        self._stopping.set()
        self._thread.join(STOP_SECONDS)
        if not self._finished:
            raise backup.TAIL_NOT_SHIPPED(self._archive.url)

    def _run(self) -> None:
        try:
            self._shipper.attach()
        except Exception as error:
            # Any other fault comes again in the first round, which reports it.
            if isinstance(error, SqlError) and error.code in _WRONG_LOCATION:
                self._refusal = error
        finally:
            self._tried.set()
        pause = 0.0 if self._refusal is None else INTERVAL_SECONDS
        while not self._stopping.wait(pause):
            if self._round():
                pause = 0.0 if self._busy else INTERVAL_SECONDS
            else:
                pause = min(max(2 * pause, INTERVAL_SECONDS), LONGEST_RETRY_SECONDS)
        while self._wanted and not self._finished and self._round():
            self._finished = self._shipper.restorable == self._store.last_commit
        self._shipper.close()

    def _round(self) -> bool:
        """Ship the log, then work on a checkpoint until the log is due again. False on a fault."""
        shipper, started = self._shipper, time()
        try:
            shipper.ship_log()
            deadline = monotonic() + INTERVAL_SECONDS
            # At a stop, a checkpoint is finished only if the log is of no use without it.
            self._busy = not (self._stopping.is_set() and shipper.has_base)
            while self._busy and monotonic() < deadline:
                self._busy = shipper.work_on_checkpoint()
        except Exception as error:
            self._note(error)
            return False
        else:
            if shipper.has_base:
                self._current_at = int(started)
            if self._fault is not None and not self._busy and shipper.damage is None:
                log.warning("The backup to '%s' works again", self._archive.url)
                self._fault = None
            return True
        finally:
            self._publish()

    def _note(self, error: Exception) -> None:
        is_expected = isinstance(error, (SqlError, OSError))
        if not isinstance(error, SqlError):
            error = backup.LOCATION_FAILED(self._archive.url, error)
        log.warning("Cannot back up: %s", error.message, exc_info=not is_expected)
        self._fault = error
        self._failures += 1

    def _publish(self) -> None:
        newest = self._shipper.newest
        for name, value in {
            "commit": self._shipper.restorable,
            "checkpoint": newest.point.commit if newest else 0,
            "time": self._current_at,
            "bytes": self._archive.bytes_written,
            "error": self._fault.code if self._fault else 0,
            "failures": self._failures,
        }.items():
            self._status[f"Noria_backup_{name}"] = value
