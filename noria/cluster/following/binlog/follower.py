"""A follower of one database of a MySQL or MariaDB server."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic

from msgspec.msgpack import encode

from mysql_adapter.scheduling import Fiber
from noria.cluster.following.addresses import Address
from noria.cluster.following.binlog.audit import Audit
from noria.cluster.following.binlog.copy import Copy
from noria.cluster.following.binlog.defaults import Defaults, read_defaults
from noria.cluster.following.binlog.events import Transaction
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.binlog.requirements import check_upstream
from noria.cluster.following.binlog.rights import APPLIER_ACCOUNT, UpstreamRights
from noria.cluster.following.binlog.router import BinlogRouter
from noria.cluster.following.binlog.snapshot import InitialCopy
from noria.cluster.following.binlog.source import Source
from noria.cluster.following.binlog.stream import Checkpoint, Stream
from noria.cluster.following.follower import RETRY_SECONDS, Follower
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.link import UpstreamLink
from noria.engine.catalog.relations import DatabaseInfo, encode_definition, metadata_key
from noria.engine.session import Session
from noria.errors import SqlError
from noria.errors.following import HISTORY_LOST, UNFIT_UPSTREAM
from noria.values.types import Value

log = logging.getLogger(__name__)

RIGHTS_KEY = "follower/rights"
"""Metadata that has workers forget all rights. It holds the unreadable tables, and the defaults."""
_ROUNDS_PER_INSPECTION = 5
_STALLED_SECONDS = 1.0
_SNAPSHOT_PATIENCE = 120.0


class BinlogFollower(Follower):
    def __init__(
        self,
        path: Path,
        memory: int,
        addresses: Sequence[Address],
        max_lag: float,
        flavor: Flavor,
    ) -> None:
        super().__init__(path, memory, addresses, max_lag)
        self.flavor, database = flavor, DatabaseInfo(self.address.database)
        if database.name not in self.database.catalog.databases:
            self.database.commit({}, "", {metadata_key(database): encode_definition(database)})
        applier = self._applier
        applier.account = APPLIER_ACCOUNT
        applier.change_settings(replace(applier.settings, sql_mode=frozenset()))
        applier.variables.update({"foreign_key_checks": 0})
        self.history = self.copy = Copy(
            self.database, applier, database.name, flavor, self.forget_rights
        )
        self.rights = UpstreamRights(self.database, self.copy, max_lag, self._commit_rights)
        self._defaults: Defaults | None = None
        self._commit_rights()
        self._probed: Position | None = None
        self._starts_early = True
        self._auditor = Fiber(asyncio.get_running_loop(), nullcontext(), self._keep_auditing)

    def start(self) -> None:
        super().start()
        self._auditor.wake()

    def close(self) -> None:
        self._auditor.cancel()
        super().close()

    def _new_router(self, session: Session) -> BinlogRouter:
        return BinlogRouter(session, self)

    def forget_rights(self) -> None:
        self.rights.forget()
        self._commit_rights()

    def require_defaults(self, client: Forwarder) -> None:
        """A client may log in before the first stream has read the upstream's settings."""
        if self._defaults is None:
            with closing(client.log_in()) as link:
                self._adopt_defaults(link)

    def status(self, own: dict[str, Value]) -> dict[str, Value]:
        checkpoint, reasons = self.copy.checkpoint, sorted(self.copy.exclusions.reasons.items())
        return super().status(own) | {
            "Noria_follower_position": "" if checkpoint is None else str(checkpoint.position),
            "Noria_follower_local_tables": len(self.database.catalog.tables()),
            "Noria_follower_upstream_tables": "; ".join(f"{name}: {why}" for name, why in reasons),
        }

    def _commit_rights(self) -> None:
        """The commit also keeps a query that is in progress from caching its reply."""
        news = encode((self.copy.unreadable(), self._defaults))
        self.database.commit({}, "", {RIGHTS_KEY: news})

    def _check(self, link: UpstreamLink) -> None:
        self._position_of(link)

    def _probe(self, link: UpstreamLink) -> Callable[[], bool]:
        copy, stream, position = self.copy, self._stream, self._position_of(link)
        # Purged transactions that the stream has not sent are those of a dump that was loaded.
        if self.freshness.lag > _STALLED_SECONDS:
            purged = self.flavor.position(link.texts(f"SELECT {self.flavor.purged}")[0][0])
            if not copy.covers(purged):
                raise HISTORY_LOST(f"{link.address} has transactions that it never logged")
        if stream is self._stream and link.address is self.address:
            if self._probed is not None and not position.covers(self._probed):
                self.freshness.distrust()
                raise HISTORY_LOST(f"{link.address} has lost transactions")
            self._probed = position
        return partial(copy.covers, position)

    def _position_of(self, link: UpstreamLink) -> Position:
        [(text, read_only)] = link.texts(f"SELECT {self.flavor.executed}, @@read_only")
        # A replica may be behind by any amount, so it is followed only if nothing else was named.
        if read_only not in ("0", "OFF") and len(self.addresses) > 1:
            raise UNFIT_UPSTREAM(link.address, "it is read-only")
        return self.flavor.position(text)

    def _tail(self, link: UpstreamLink) -> None:
        copy = self.copy
        self._inspect(link)
        copy.rewind()
        try:
            if (stream := self._open_stream(link)) is None:
                return
            while True:
                if monotonic() >= copy.exclusions.due:
                    self._take_snapshot(stream)
                if self._stream is not link:
                    self._begin_probing(link)
                self._advance(stream, None)
        except Exception as error:
            # After an unexpected error, the event that could not be read would come for ever.
            if not isinstance(error, SqlError) or error.code == HISTORY_LOST.code:
                log.warning("Taking a fresh snapshot")
                self.freshness.distrust()
                copy.start_over()
            raise

    def _open_stream(self, link: UpstreamLink) -> Stream | None:
        """None asks for another link."""
        before, self._probed = self.flavor.last_step(link)
        if (checkpoint := self.copy.checkpoint) is not None:
            if not self._probed.covers(checkpoint.position):
                raise HISTORY_LOST(f"{link.address} lacks transactions that are applied here")
            if checkpoint.fingerprint is None:
                raise HISTORY_LOST(f"nothing shows that {link.address} has the copy's history")
            return Stream(link, self.flavor, checkpoint)
        self.copy.start_over()
        starts_early, self._starts_early = self._starts_early, True
        start = Checkpoint(before if starts_early else self._probed, self._probed, None)
        try:
            return Stream(link, self.flavor, start)
        except SqlError as error:
            if error.code != HISTORY_LOST.code or not starts_early:
                raise
        self._starts_early = False  # the last transaction is not in the binlog
        return None

    def _advance(self, stream: Stream, until: Position | None) -> list[Transaction]:
        transactions = stream.take(until)
        self.copy.apply(transactions, stream.checkpoint)
        self.freshness.review()
        return transactions

    def _take_snapshot(self, stream: Stream) -> None:
        with closing(UpstreamLink(stream.link.address, self._tailer.wait)) as link:
            link.patience = _SNAPSHOT_PATIENCE
            source = Source(link, self._applier.tick)
            snapshot = InitialCopy(source, self.flavor, stream, self.copy, self._applier)
            snapshot.take(partial(self._advance, stream))

    def _keep_auditing(self) -> None:
        session = self.database.new_session(self._auditor)
        while True:
            session.sleep(RETRY_SECONDS)
            stream, audit = self._stream, Audit(self.copy, self.flavor, session)
            while stream is not None and not stream.closed:
                try:
                    with closing(UpstreamLink(stream.address, self._auditor.wait)) as link:
                        self._inspect(link)
                        source = Source(link, session.tick)
                        for _ in range(_ROUNDS_PER_INSPECTION):
                            audit.run_round(source)
                except SqlError as error:
                    if error.code == UNFIT_UPSTREAM.code:
                        stream.close()  # the next stream is then refused, with the reason
                    session.sleep(RETRY_SECONDS)
                except Exception:
                    log.exception("The copy could not be compared with the upstream")
                    break

    def _inspect(self, link: UpstreamLink) -> None:
        check_upstream(link, self.flavor)
        self._adopt_defaults(link)

    def _adopt_defaults(self, link: UpstreamLink) -> None:
        defaults = read_defaults(link)
        self.database.variables.update(defaults.variables)
        if defaults != self._defaults:
            self._defaults, self.copy.ignores_case = defaults, defaults.ignores_case
            self._commit_rights()
