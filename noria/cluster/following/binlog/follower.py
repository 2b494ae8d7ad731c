"""A follower of one database of a MySQL or MariaDB server."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from noria.cluster.following.addresses import Address
from noria.cluster.following.binlog.copy import POSITION_KEY, Copy
from noria.cluster.following.binlog.events import Assembler
from noria.cluster.following.binlog.flavors import Position
from noria.cluster.following.binlog.requirements import check_upstream
from noria.cluster.following.binlog.rights import UpstreamRights
from noria.cluster.following.binlog.snapshot import take_snapshot
from noria.cluster.following.follower import Follower, FollowerSession
from noria.cluster.following.link import UpstreamLink
from noria.engine.catalog.accounts import ROOT
from noria.engine.catalog.relations import DatabaseInfo, encode_definition, metadata_key
from noria.engine.contexts import Template
from noria.engine.variables.table import VARIABLES
from noria.errors import SqlError
from noria.errors.admin import DATABASE_DENIED, TABLE_DENIED
from noria.errors.following import HISTORY_LOST, UNFIT_UPSTREAM, UPSTREAM_LOST
from noria.sql.commands import show
from noria.storage.overlay import Changes
from noria.values.types import Value

log = logging.getLogger(__name__)

_OWN_ACCOUNT = "follower@"
"""No upstream has an account with an empty host."""
_DEFAULTS = (
    "time_zone",
    "transaction_isolation",
    "div_precision_increment",
    "group_concat_max_len",
)
_ABOUT_THE_SCHEMA = (
    show.ShowList,
    show.ShowVariables,
    show.ShowCreateTable,
    show.ShowCreateDatabase,
)
_ABOUT_THE_SERVER = re.compile(r"\bversion\s*\(|@@(?!(?:\w+\.)?noria_)", re.IGNORECASE)


class BinlogFollower(Follower):
    def __init__(
        self,
        path: Path,
        memory: int,
        addresses: Sequence[Address],
        max_lag: float,
        flavor: type[Position],
    ) -> None:
        super().__init__(path, memory, addresses, max_lag)
        self._flavor, database = flavor, DatabaseInfo(self.address.database)
        if database.name not in self.catalog.databases:
            self.commit({}, "", {metadata_key(database): encode_definition(database)})
        root, applier = self.accounts.by_name[ROOT], self._applier
        self.rights = UpstreamRights(
            self, database.name, lambda: self._contexts.forget(lambda _: True)
        )
        self._root, applier.account = root, _OWN_ACCOUNT
        applier.change_settings(replace(applier.settings, sql_mode=frozenset()))
        applier.variables.values["foreign_key_checks"] = 0
        self._copy = Copy(applier, database.name, flavor, self.rights.forget)

    def authenticate(self, session: FollowerSession) -> str:
        known = self.rights.recall(session.upstream) if session.look_again() else None
        return known or self.rights.learn(session.upstream)

    def commit(
        self, changes: Changes, user: str, metadata: dict[str, bytes | None] | None = None
    ) -> int:
        if metadata is None or metadata.keys() != {POSITION_KEY}:
            return super().commit(changes, user, metadata)
        # Nearly every commit has only this, which neither the catalog nor its history need see.
        commit = self.store.commit(changes, user, metadata)
        self.follow(commit, changes)
        return commit

    def status(self) -> dict[str, Value]:
        refused = sorted(self._copy.refused.items())
        return super().status() | {
            "Noria_follower_position": str(self._copy.position or ""),
            "Noria_follower_local_tables": len(self.catalog.tables()),
            "Noria_follower_upstream_tables": "; ".join(f"{name}: {why}" for name, why in refused),
        }

    def _session_class(self) -> type[FollowerSession]:
        return _BinlogSession

    def _check(self, link: UpstreamLink) -> None:
        self._position_of(link)

    def _probe(self, link: UpstreamLink) -> Callable[[], bool]:
        position, copy = self._position_of(link), self._copy
        return lambda: copy.position is not None and copy.position.covers(position)

    def _position_of(self, link: UpstreamLink) -> Position:
        [(text, read_only)] = link.texts(f"SELECT @@global.{self._flavor.VARIABLE}, @@read_only")
        # A replica may be behind by any amount, so it is followed only if nothing else was named.
        if read_only not in ("0", "OFF") and len(self.addresses) > 1:
            raise UNFIT_UPSTREAM(link.address, "it is read-only")
        return self._flavor(text)

    def _tail(self, link: UpstreamLink) -> None:
        copy = self._copy
        check_upstream(link, self._flavor)
        self._adopt_defaults(link)
        copy.rewind()
        try:
            if copy.position is not None and not self._position_of(link).covers(copy.position):
                raise HISTORY_LOST(f"{link.address} lacks transactions that are applied here")
            if copy.wants_snapshot:
                self._copy_new_tables(link.address)
            self._stream_from(link)
        except SqlError as error:
            if error.code == HISTORY_LOST.code:
                log.warning("Taking a fresh snapshot")
                copy.start_over()
            raise
        except Exception:
            copy.start_over()  # or the event that could not be read would come again for ever
            raise

    def _copy_new_tables(self, address: Address) -> None:
        copy, accounts = self._copy, self.accounts.by_name
        with closing(UpstreamLink(address, self._tailer.wait)) as link:
            link.patience = None
            accounts[_OWN_ACCOUNT] = self._root
            known = copy.tables.keys() | copy.refused.keys()
            snapshot = take_snapshot(link, self._flavor, self._applier, known)
        if snapshot is not None:
            # A table renamed just after the snapshot began is under its later name. The binlog
            # puts that right before it reaches the position of any new probe.
            self.freshness.distrust()
        copy.adopt(snapshot)

    def _stream_from(self, link: UpstreamLink) -> None:
        copy, assembler = self._copy, Assembler()
        assert copy.position is not None
        copy.position.start_stream(link)
        while not copy.wants_snapshot:
            try:
                transactions = assembler.feed(link.packets())
            except EOFError:
                raise UPSTREAM_LOST(link.address, "it ended its binlog") from None
            if self._stream is not link:
                self._begin_probing(link)
            copy.apply(transactions)
            self.freshness.review()

    def _adopt_defaults(self, link: UpstreamLink) -> None:
        """A query should mean here what it would mean upstream."""
        theirs = link.pairs("SHOW GLOBAL VARIABLES")
        theirs.setdefault("transaction_isolation", theirs.get("tx_isolation", ""))
        ours = self.variables.values
        ours["version"] = theirs["version"]
        for name in _DEFAULTS:
            text = theirs[name]
            ours[name] = VARIABLES[name].domain(int(text) if text.isdecimal() else text)
        modes = []
        for mode in theirs["sql_mode"].split(","):
            with suppress(SqlError, ValueError):  # one that only the upstream knows
                modes.append(VARIABLES["sql_mode"].domain(mode))
        ours["sql_mode"] = VARIABLES["sql_mode"].domain(",".join(filter(None, modes)))


class _BinlogSession(FollowerSession):
    follower: BinlogFollower

    def is_local(self, template: Template) -> bool:
        """The local catalog lacks views and some tables, and drivers must see the real server."""
        bound = template.bound
        if template.read is None:
            return not isinstance(template.command, _ABOUT_THE_SCHEMA) and super().is_local(
                template
            )
        if any(value.source == "table" for value in bound.session_values):
            return False
        return not _ABOUT_THE_SERVER.search(bound.text) and super().is_local(template)

    def falls_back(self, error: SqlError) -> bool:
        """Whatever fails here, the upstream has the last word."""
        rights = self.follower.rights
        if error.code in (TABLE_DENIED.code, DATABASE_DENIED.code) and not rights.recall(
            self.upstream
        ):
            with suppress(SqlError):
                rights.learn(self.upstream)
        return error.code not in self.INTERRUPTIONS
