"""The router of a client's session on a follower of MySQL or MariaDB."""

from collections.abc import Sequence
from time import monotonic
from typing import Protocol

from noria.cluster.following.addresses import Address
from noria.cluster.following.binlog.copy_state import CopyState
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.rights import Login, UpstreamRights
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.freshness import Freshness
from noria.cluster.following.router import FollowerRouter
from noria.cluster.upstream import ForwardedStatement
from noria.engine.catalog.accounts import host_matches
from noria.engine.replies import Reply
from noria.engine.router import Found
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.following import RIGHTS_UNKNOWN
from noria.errors.protocol import LOGIN_REFUSED
from noria.sql.commands import caches, show, transactions
from noria.sql.commands.accounts import AccountName
from noria.sql.statements import Bound
from noria.values.types import Value

_ABOUT_THE_SCHEMA = (
    show.ShowList,
    show.ShowVariables,
    show.ShowCreateTable,
    show.ShowCreateDatabase,
)
_SNAPSHOT_SECONDS = 0.1
"""How long a transaction waits for the copy to reach its snapshot, before it moves upstream."""
_RIGHTS_ATTEMPTS = 5
_NOBODY = Login()


class _Follower(Protocol):
    flavor: Flavor
    rights: UpstreamRights
    freshness: Freshness
    address: Address

    @property
    def copy(self) -> CopyState: ...

    def require_defaults(self, client: Forwarder) -> None: ...


class BinlogRouter(FollowerRouter):
    def __init__(self, session: Session, follower: _Follower) -> None:
        super().__init__(session, follower.freshness, lambda: follower.address)
        self._follower = follower
        self._login: Login | None = _NOBODY
        """None once the upstream has refused its password, which must not be tried again."""
        self._rights_version = 0
        self._unshared: set[int] | None = None
        """The tables that may differ between the transaction's snapshots here and upstream."""

    def authenticate(self, is_encrypted: bool) -> str:
        upstream, host = self.upstream, self.session.host
        self._follower.require_defaults(upstream)
        is_current = self.wait_for_all_commits()
        login = self._follower.rights.log_in(upstream, self.session.scheduler, is_current)
        # The upstream has judged this machine's address and encryption, and not the client's.
        _, hosts = AccountName.split(login.account)
        is_from_allowed_host = host_matches("localhost", host) or host_matches(hosts, host)
        if not is_from_allowed_host or (login.requires_tls and not is_encrypted):
            raise LOGIN_REFUSED(upstream.user, host, "YES" if upstream.password else "NO")
        self._adopt(login)
        return login.account

    def is_ready(self) -> bool:
        login = self._login
        return login is not None and login.expires > monotonic() and super().is_ready()

    def admits(self, reply: Reply) -> bool:
        return (self.transaction.is_idle or self._shares(reply.template)) and self.is_ready()

    def runs_at_once(self, found: Found) -> bool:
        return self._shares(found[0]) and super().runs_at_once(found)

    def catch_up(self) -> bool:
        # New rights count only from when they were learned, which the copy must then reach too.
        return super().catch_up() and self._knows_rights() and super().catch_up()

    def is_local(self, template: Template) -> bool:
        """The local catalog lacks views and some tables, and drivers must see the real server."""
        command = template.command
        if template.read is None:
            takes_snapshot = isinstance(command, transactions.Begin) and command.snapshot
            is_ours = not takes_snapshot and not isinstance(command, _ABOUT_THE_SCHEMA)
            return is_ours and super().is_local(template)
        if _asks_about_the_server(template.bound) or not super().is_local(template):
            return False
        if not self._shares(template) and not self.upstream.holds_snapshot:
            self._share_snapshot()
        return self._shares(template)

    def falls_back(self, error: SqlError) -> bool:
        """Whatever fails here, the upstream has the last word."""
        return error.code not in self.session.INTERRUPTIONS

    def database_named(self, name: str) -> str:
        copy = self._follower.copy
        is_copied = copy.ignores_case and name.lower() == copy.database.lower()
        return copy.database if is_copied else name

    def check_subscription(self, command: caches.Subscribe) -> None:
        super().check_subscription(command)
        if not self._knows_rights():
            raise RIGHTS_UNKNOWN()
        if self._rights_version != (version := self._follower.rights.version):
            self.session.find(command.query)  # which checks the rights
            self._rights_version = version

    def request(
        self, sql: bytes, arguments: Sequence[Value] | None, may_begin: bool
    ) -> ForwardedStatement:
        """The numbers of local commits mean nothing to this upstream."""
        request = super().request(sql, arguments, may_begin)
        if request.options is None:
            return request
        return request._replace(options=request.options._replace(snapshot=None))

    def _adopt(self, login: Login) -> None:
        self._login, self._has_seen = login, max(self._has_seen, login.learned_at)

    def _knows_rights(self) -> bool:
        """False also if changes to accounts keep overtaking the upstream's answer."""
        for _ in range(_RIGHTS_ATTEMPTS):
            if self._login is None or self._login.expires > monotonic():
                return self._login is not None
            try:
                login = self._follower.rights.log_in(self.upstream, self.session.scheduler)
            except SqlError as error:
                if error.code == LOGIN_REFUSED.code:
                    self._login = None
                return False
            if login.account != self.session.account:
                self._login = None
                return False
            self._adopt(login)
            if login.grants is not None:
                return True  # it stands, however long it took
        return False

    def _shares(self, template: Template) -> bool:
        """Whether the query would give here what it would give in the transaction upstream."""
        if not (template.read and template.bound.tables and self.transaction.keeps_snapshot()):
            return True
        unshared = self._unshared if self.upstream.holds_snapshot else None
        return unshared is not None and not template.read.reads_any(unshared)

    def _share_snapshot(self) -> None:
        """Open the transaction's snapshot upstream too, so that moving there changes nothing.

        The upstream's lies between the local one and a later commit. So both show the same rows of
        each table that has not changed by then.
        """
        copy, store, self._unshared = self._follower.copy, self.session.shared.store, None
        commit, checkpoint = self.transaction.read_point(), copy.checkpoint
        bounds = self.upstream.open_snapshot(
            self.request(b"", None, False), self._follower.flavor.begin
        )
        is_ahead = checkpoint is None or not bounds.least.covers(checkpoint.position)
        if not is_ahead and copy.wait_for(bounds.most, self.session, _SNAPSHOT_SECONDS):
            tables = self.session.shared.catalog.tables() if store.last_commit > commit else ()
            self._unshared = {table.id for table in tables if store.changed_at(table.id) > commit}


def _asks_about_the_server(bound: Bound) -> bool:
    return not bound.builtins.isdisjoint(("VERSION", "CURRENT_ROLE")) or any(
        value.source == "table"
        or (value.source == "system_variable" and "noria_" not in value.name.lower())
        for value in bound.session_values
    )
