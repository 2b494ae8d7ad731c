"""Following another Noria: a checkpoint of its store, and then its log, record by record."""

from collections.abc import Callable, Iterable, Sequence
from hmac import compare_digest
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from noria.cluster.following.addresses import Address
from noria.cluster.following.follower import Follower
from noria.cluster.following.link import UpstreamLink
from noria.cluster.following.progress import Progress
from noria.cluster.following.router import FollowerRouter
from noria.cluster.sharding.history import History
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.maintenance import Maintenance
from noria.engine.session import Session
from noria.errors import SqlError
from noria.errors.following import HISTORY_LOST, UNFIT_UPSTREAM
from noria.errors.protocol import LOGIN_REFUSED
from noria.errors.storage import STORAGE_FAILED
from noria.schema import Table
from noria.storage import directory, migration
from noria.storage.log import Log, Metadata, Record
from noria.storage.overlay import Changes
from noria.storage.secondary import changes_in
from noria.storage.store import Store

_PRIVILEGE_NEEDED = 1227


class _ReplayingStore(Store):
    def sweep(self, live_tables: Iterable[Table]) -> None:
        """What is outside the catalog may be the upstream's work in progress."""

    def _commit(self, changes: Changes, user: str, metadata: Metadata | None, loaded: bool) -> int:
        raise STORAGE_FAILED(self.path, "only the upstream may commit")


class NoriaRouter(FollowerRouter):
    def authenticate(self, is_encrypted: bool) -> str:
        """Accounts are part of the copy. If that is behind, the upstream must agree too."""
        user, password, host = self.upstream.user, self.upstream.password, self.session.host
        is_current = self.wait_for_all_commits()
        account = self.session.shared.accounts.find(user, host)
        claimed = account and account.with_password(password.decode(errors="surrogateescape"))
        if not (account and claimed and compare_digest(claimed.sha2_hash, account.sha2_hash)):
            raise LOGIN_REFUSED(user, host, "YES" if password else "NO")
        if not is_current:
            try:
                self.upstream.log_in().close()
            except SqlError as error:
                # With no upstream nothing can be read, but the status can say why.
                if error.code == LOGIN_REFUSED.code:
                    raise
        return account.name


class LogHistory(History):
    def __init__(self, log: Log) -> None:
        self._log = log

    def position_of(self, commit: int) -> str | None:
        """Two histories never give a commit the same time."""
        log = self._log
        return f"{commit} {log.time_of(commit)}" if log.floor <= commit <= log.last else None

    def commit_at(self, position: str) -> int | None:
        commit = position.partition(" ")[0]
        is_known = commit.isdecimal() and self.position_of(int(commit)) == position
        return int(commit) if is_known else None


class NoriaFollower(Follower):
    def __init__(
        self, path: Path, memory: int, addresses: Sequence[Address], max_lag: float
    ) -> None:
        super().__init__(path, memory, addresses, max_lag, _ReplayingStore(path))
        self.database.pins.may_end = False
        self.history = LogHistory(self.database.store.log)

    def _new_router(self, session: Session) -> FollowerRouter:
        return NoriaRouter(session, self.freshness, lambda: self.address)

    def maintenance(self, session: Session, caches: CacheMaintenance) -> Maintenance:
        """Indexes are the upstream's to build and to drop. The probes pass on what is wanted."""
        return Maintenance(session, caches, owns_indexes=False)

    def _probe(self, link: UpstreamLink) -> Callable[[], bool]:
        wanted = self.database.statistics.wanted_indexes
        while wanted:
            (table_id, slots), _ = wanted.popitem()
            link.rows(f"REPLICATE INDEX {table_id} ({', '.join(map(str, slots))})")
        commit = int(link.texts("REPLICATE POSITION")[0][0])
        return lambda: self.database.store.last_commit >= commit

    def _tail(self, link: UpstreamLink) -> None:
        log, is_first = self.database.store.log, True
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
        catalog, session = self.database.catalog, self._applier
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
        if record.metadata:
            self.database.role.before_defining(record.metadata)
        self.database.store.replay(record, give_way)
        if not record.loaded:
            tables = filter(None, map(catalog.table, record.body.tables))
            changes = {table: changes_in([record.body], table) for table in tables}
            self.database.follow(record.commit, changes, record.metadata)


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
