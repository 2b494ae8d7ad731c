"""Following another Noria: a checkpoint of its store, and then its log, record by record."""

from collections.abc import Callable, Iterable, Sequence
from hmac import compare_digest
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from noria.cluster.following.addresses import Address
from noria.cluster.following.follower import Follower, FollowerSession
from noria.cluster.following.link import UpstreamLink
from noria.cluster.following.progress import Progress
from noria.engine.maintenance import Maintenance
from noria.engine.scheduling import Scheduler
from noria.errors import SqlError
from noria.errors.following import HISTORY_LOST, UNFIT_UPSTREAM
from noria.errors.protocol import LOGIN_REFUSED
from noria.errors.storage import STORAGE_FAILED
from noria.schema import Table
from noria.storage import directory, migration
from noria.storage.log import Metadata, Record
from noria.storage.overlay import Changes
from noria.storage.secondary import net_changes
from noria.storage.store import Store

_PRIVILEGE_NEEDED = 1227


class _ReplayingStore(Store):
    def sweep(self, live_tables: Iterable[Table]) -> None:
        """What is outside the catalog may be the upstream's work in progress."""

    def _commit(self, changes: Changes, user: str, metadata: Metadata | None, loaded: bool) -> int:
        raise STORAGE_FAILED(self.path, "only the upstream may commit")


class _ReplayingMaintenance(Maintenance):
    """Indexes are the upstream's to build and to drop. The probes pass on what is wanted."""

    def _build_indexes(self) -> None:
        pass

    def _drop_unused_indexes(self, now: float) -> None:
        pass


class NoriaFollower(Follower):
    def __init__(
        self, path: Path, memory: int, addresses: Sequence[Address], max_lag: float
    ) -> None:
        super().__init__(path, memory, addresses, max_lag, _ReplayingStore(path))
        self.pins.may_end = False

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        return _ReplayingMaintenance(self._own_session(scheduler), self.cache_maintenance)

    def authenticate(self, session: FollowerSession) -> str:
        """Accounts are part of the copy. If that is behind, the upstream must agree too."""
        user, password = session.upstream.user, session.upstream.password
        is_current = session.look_again()
        account = self.accounts.find(user, session.host)
        claimed = account and account.with_password(password.decode(errors="surrogateescape"))
        if not (account and claimed and compare_digest(claimed.sha2_hash, account.sha2_hash)):
            raise LOGIN_REFUSED(user, session.host, "YES" if password else "NO")
        if not is_current:
            try:
                session.upstream.log_in().close()
            except SqlError as error:
                # With no upstream nothing can be read, but the status can say why.
                if error.code == LOGIN_REFUSED.code:
                    raise
        return account.name

    def _probe(self, link: UpstreamLink) -> Callable[[], bool]:
        wanted = self.statistics.wanted_indexes
        while wanted:
            (table_id, slots), _ = wanted.popitem()
            link.rows(f"REPLICATE INDEX {table_id} ({', '.join(map(str, slots))})")
        commit = int(link.texts("REPLICATE POSITION")[0][0])
        return lambda: self.store.last_commit >= commit

    def _tail(self, link: UpstreamLink) -> None:
        log, is_first = self.store.log, True
        point = log.point(log.last)
        while True:
            try:
                rows = link.rows(f"REPLICATE AFTER {', '.join(map(str, point))}")
            except SqlError as error:
                if error.code == HISTORY_LOST.code:
                    self.on_outdated()
                raise
            if is_first:
                self._begin_probing(link)
                is_first = False
            for (data,) in rows:
                record = Record(data or b"")
                if record.body.format != directory.VERSION:
                    self.on_outdated()
                    raise HISTORY_LOST(f"its commit {record.commit} is in another format")
                self._replay(record)
                point = record.point
                self._applier.tick()
            self.freshness.review()

    def _replay(self, record: Record) -> None:
        catalog, session = self.catalog, self._applier
        reshapes = record.metadata or record.body.layouts

        def touched() -> Iterable[Table]:
            return (
                catalog.tables()
                if reshapes
                else filter(None, map(catalog.table, record.body.tables))
            )

        def give_way() -> None:
            session.tick()
            session.wait_for_fills(touched())

        session.wait_for_fills(touched())
        self.store.replay(record, give_way)
        if not record.loaded:
            tables = filter(None, map(catalog.table, record.body.tables))
            changes = {table: net_changes([record], table) for table in tables}
            self.follow(record.commit, changes, record.metadata)


def check_upstream(link: UpstreamLink) -> None:
    try:
        link.rows("REPLICATE POSITION")
    except SqlError as error:
        if error.code != _PRIVILEGE_NEEDED:
            raise
        advice = f"run GRANT REPLICATION SLAVE ON *.* TO {link.address.user}"
        raise UNFIT_UPSTREAM(link.address, advice) from None


def fetch_checkpoint(link: UpstreamLink, target: Path) -> None:
    """Make a data directory from the upstream's. It is whole if this returns."""
    folder = directory.tables_folder(target)
    folder.mkdir()
    link.patience, progress = None, None
    for name, pieces in groupby(link.query(b"REPLICATE CHECKPOINT").rows, itemgetter(0)):
        with (folder / Path(name.decode()).name).open("wb") as file:
            for _, total, piece in pieces:
                progress = progress or Progress("Copying a checkpoint", "bytes", int(total or 0))
                progress.advance(file.write(piece or b""))
            file.flush()
            directory.sync_descriptor(file.fileno())
    assert progress is not None
    progress.finish()
    directory.mark(target)
    if migration.format_at(target) != directory.VERSION:
        raise UNFIT_UPSTREAM(link.address, "it must run the same release of Noria")
