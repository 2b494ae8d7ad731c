"""Who may log in, and read which local table. The upstream is asked, as the user, and so decides.

That leaves roles, wildcards and partial revokes to the server that defines them. Nothing is stored.
What has been learned is forgotten whenever the binlog shows a change to any account, and is checked
again after `--max-lag`, since not every such change is logged.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256
from math import inf
from time import monotonic

from noria.cluster.following.binlog.copy_state import CopyState
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.link import UpstreamError, UpstreamLink
from noria.engine.catalog.accounts import ROOT, Account
from noria.engine.database import Database
from noria.engine.scheduling import Scheduler, Signal
from noria.schema import Table
from noria.sql.commands.accounts import AccountName
from noria.sql.names import quote_name

APPLIER_ACCOUNT = "follower@"
"""It defines the local tables. No upstream has an account with an empty host."""

_SELECT = frozenset({"SELECT"})
_MAY_USE = frozenset({"SHOW VIEW"})
"""No view is copied, so this gives no more than the right to choose the database."""
_TLS_OPTIONS = ("SSL", "X509", "CIPHER", "ISSUER", "SUBJECT")
_SHORTEST_LIFE = 1.0


@dataclass
class Login:
    """What the upstream said to a user and a password. It is shared by their sessions."""

    account: str = ""
    requires_tls: bool = False
    expires: float = -inf
    grants: list[list[str]] | None = field(default=None, repr=False)
    """What SHOW GRANTS gave, if the local account still has the rights that went with that."""
    learned_at: float = -inf
    """When its rights were last tried. They may not cover rows that had gone by then."""
    asking: Signal | None = None


class UpstreamRights:
    def __init__(
        self, shared: Database, copy: CopyState, max_lag: float, on_loss: Callable[[], None]
    ) -> None:
        """`on_loss` is called when the upstream says that an account has lost a right."""
        self._shared, self._database = shared, copy.database
        self._tables, self._on_loss = copy.readable_tables, on_loss
        self._life = max(max_lag, _SHORTEST_LIFE)
        self._logins: dict[tuple[str, bytes], Login] = {}
        self.version = 0
        """Goes up whenever an account may have lost a right."""
        root = shared.accounts.by_name[ROOT]
        shared.accounts.by_name.clear()
        shared.accounts.by_name[APPLIER_ACCOUNT] = root

    def forget(self) -> None:
        for login in self._logins.values():
            login.expires, login.grants = -inf, None
        self._logins = {}
        accounts = self._shared.accounts.by_name
        for name in accounts.keys() - {APPLIER_ACCOUNT}:
            accounts[name] = self._stripped(accounts[name])
        self._note_loss()

    def log_in(self, client: Forwarder, scheduler: Scheduler, may_recall: bool = True) -> Login:
        """Raises the upstream's refusal. The answer has expired if a change overtook it."""
        key = client.user, sha256(client.password).digest()
        while (login := self._logins.setdefault(key, Login())).asking is not None:
            scheduler.wait(login.asking, None)
        if login.expires <= monotonic() or not may_recall:
            login.asking = answered = Signal()
            try:
                self._ask(client, login)
            except BaseException:
                login.expires = -inf
                if self._logins.get(key) is login:
                    del self._logins[key]
                raise
            finally:
                login.asking = None
                answered.set()
        return login

    def _ask(self, client: Forwarder, login: Login) -> None:
        asked, logins, accounts = monotonic(), self._logins, self._shared.accounts.by_name
        with closing(client.log_in()) as link:
            [(name, only_tls)], [(definition,)], grants = link.pipeline(
                "SELECT CURRENT_USER(), @@require_secure_transport",
                "SHOW CREATE USER CURRENT_USER",
                "SHOW GRANTS",
            )
            login.account = name
            login.requires_tls = only_tls not in ("0", "OFF") or any(
                f" REQUIRE {word}" in definition for word in _TLS_OPTIONS
            )
            account = None if grants == login.grants else self._try_tables(link, name)
        if account is not None:
            accounts.setdefault(name, self._stripped(account))
        if logins is self._logins:
            login.expires, login.grants = asked + self._life, grants
            if account is not None:
                login.learned_at = monotonic()
                before, accounts[name] = accounts[name], account
                if not set(before.each_grant()) <= set(account.each_grant()):
                    self._note_loss()
                    self._on_loss()

    def _try_tables(self, link: UpstreamLink, name: str) -> Account:
        account = Account(*AccountName.split(name))
        if _is_allowed(link, f"USE {quote_name(self._database)}"):
            account = account.with_grant(self._pattern, "", _MAY_USE)
        for table in self._tables():
            if _is_allowed(link, _reading_all_of(table)):
                account = account.with_grant(table.database, table.name, _SELECT)
        return account

    def _stripped(self, account: Account) -> Account:
        may_use = account.granted(self._pattern, "")
        return Account(account.user, account.host).with_grant(self._pattern, "", may_use)

    def _note_loss(self) -> None:
        self.version += 1
        self._shared.contexts.forget(lambda _: True)

    @property
    def _pattern(self) -> str:
        return self._database.replace("\\", "\\\\").replace("_", "\\_").replace("%", "\\%")


def _reading_all_of(table: Table) -> str:
    columns = ", ".join(quote_name(column.name) for column in table.columns if not column.row_id)
    return f"SELECT {columns} FROM {quote_name(table.database)}.{quote_name(table.name)} LIMIT 0"


def _is_allowed(link: UpstreamLink, sql: str) -> bool:
    try:
        link.rows(sql)
    except UpstreamError:
        return False
    return True
