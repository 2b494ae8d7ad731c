"""A client's session on a follower of MySQL or MariaDB."""

import re
from collections.abc import Sequence
from time import monotonic
from typing import Protocol

from noria.cluster.following.binlog.copy import Copy
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.rights import Login, UpstreamRights
from noria.cluster.following.follower import FollowerSession
from noria.cluster.upstream import ForwardedStatement
from noria.engine.catalog.accounts import host_matches
from noria.engine.replies import Reply
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.following import RIGHTS_UNKNOWN
from noria.errors.protocol import LOGIN_REFUSED
from noria.sql.commands import caches, show, transactions
from noria.sql.commands.accounts import AccountName
from noria.values.types import Value

_ABOUT_THE_SCHEMA = (
    show.ShowList,
    show.ShowVariables,
    show.ShowCreateTable,
    show.ShowCreateDatabase,
)
_ABOUT_THE_SERVER = re.compile(r"\b(?:version|current_role)\s*\(|@@(?!(?:\w+\.)?noria_)", re.I)
_SNAPSHOT_SECONDS = 0.1
"""How long a transaction waits for the copy to reach its snapshot, before it moves upstream."""
_NOBODY = Login()


class _Follower(Protocol):
    copy: Copy
    flavor: Flavor
    rights: UpstreamRights


class BinlogSession(FollowerSession):
    follower: _Follower  # type: ignore[assignment]
    _login: Login | None = _NOBODY
    """None once the upstream has refused its password, which must not be tried over and over."""
    _rights_version = 0
    _unshared: set[int] | None = None
    """The tables that may differ between the transaction's snapshots here and upstream."""

    def authenticate(self) -> str:
        rights = self.follower.rights
        login = rights.log_in(self.upstream, self.scheduler, may_recall=self.look_again())
        # The upstream has judged this machine's address and encryption, and not the client's.
        _, hosts = AccountName.split(login.account)
        is_from_allowed_host = host_matches("localhost", self.host) or host_matches(
            hosts, self.host
        )
        if not is_from_allowed_host or (login.requires_tls and not self.is_encrypted):
            user, password = self.upstream.user, self.upstream.password
            raise LOGIN_REFUSED(user, self.host, "YES" if password else "NO")
        self._login = login
        return login.account

    def admit(self, reply: Reply) -> bool:
        login, transaction = self._login, self.transaction
        if login is None or login.expires <= monotonic():
            return False
        if (transaction.active or not transaction.autocommit) and not self._shares(reply.template):
            return False
        return super().admit(reply)

    def is_local(self, template: Template) -> bool:
        """The local catalog lacks views and some tables, and drivers must see the real server."""
        bound, command = template.bound, template.command
        if template.read is None:
            takes_snapshot = isinstance(command, transactions.Begin) and command.snapshot
            is_ours = not takes_snapshot and not isinstance(command, _ABOUT_THE_SCHEMA)
            return is_ours and super().is_local(template)
        if any(value.source == "table" for value in bound.session_values):
            return False
        if _ABOUT_THE_SERVER.search(bound.text) or not super().is_local(template):
            return False
        if not self._shares(template) and not self.upstream.holds_snapshot:
            self._share_snapshot()
        return self._shares(template)

    def falls_back(self, error: SqlError) -> bool:
        """Whatever fails here, the upstream has the last word."""
        return error.code not in self.INTERRUPTIONS

    def find(
        self, sql: str, arguments: Sequence[Value] | None = ()
    ) -> tuple[Template, list[Value]]:
        self._knows_rights()
        return super().find(sql, arguments)

    def use(self, database: str) -> None:
        copy = self.follower.copy
        is_copied = copy.ignores_case and database.lower() == copy.database.lower()
        super().use(copy.database if is_copied else database)

    def check_subscription(self, command: caches.Subscribe) -> None:
        super().check_subscription(command)
        if not self._knows_rights():
            raise RIGHTS_UNKNOWN()
        if self._rights_version != (version := self.follower.rights.version):
            self.find(command.query)
            self._rights_version = version

    def _is_ready(self) -> bool:
        return super()._is_ready() and self._knows_rights()

    def _knows_rights(self) -> bool:
        while self._login is not None and self._login.expires <= monotonic():
            try:
                login = self.follower.rights.log_in(self.upstream, self.scheduler)
            except SqlError as error:
                if error.code == LOGIN_REFUSED.code:
                    self._login = None
                return False
            self._login = login if login.account == self.account else None
            if login.grants is not None:
                break  # it stands, however long it took
        return self._login is not None

    def _shares(self, template: Template) -> bool:
        """Whether the query would give here what it would give in the transaction upstream."""
        if not (template.bound.tables and self.transaction.keeps_snapshot()):
            return True
        assert template.read is not None
        unshared = self._unshared if self.upstream.holds_snapshot else None
        return unshared is not None and not template.read.reads_any(unshared)

    def _share_snapshot(self) -> None:
        """Open the transaction's snapshot upstream too, so that moving there changes nothing.

        The upstream's lies between the local one and a later commit. So both show the same rows of
        each table that has not changed by then.
        """
        copy, store, self._unshared = self.follower.copy, self.shared.store, None
        commit, checkpoint = self.transaction.read_point(), copy.checkpoint
        bounds = self.upstream.open_snapshot(
            self._request(b"", None, False), self.follower.flavor.begin
        )
        is_ahead = checkpoint is None or not bounds.least.covers(checkpoint.position)
        if not is_ahead and copy.wait_for(bounds.most, self, _SNAPSHOT_SECONDS):
            tables = self.shared.catalog.tables() if store.last_commit > commit else ()
            self._unshared = {table.id for table in tables if store.changed_at(table.id) > commit}

    def _request(
        self, sql: bytes, arguments: Sequence[Value] | None, starts: bool
    ) -> ForwardedStatement:
        """The numbers of local commits mean nothing to this upstream."""
        request = super()._request(sql, arguments, starts)
        opening = request.opening
        return (
            request
            if opening is None
            else request._replace(opening=opening._replace(snapshot=None))
        )
