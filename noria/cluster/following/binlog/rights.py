"""Who may read which local table. The upstream is asked, as the user, and so decides.

That leaves roles, wildcards and partial revokes to the server that defines them. Nothing is
stored: what has been learned is forgotten whenever the binlog shows a change to any account.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from hmac import compare_digest

from noria.cluster.following.forwarding import Forwarder, account_of
from noria.cluster.following.link import UpstreamLink
from noria.engine.catalog.accounts import Account
from noria.engine.state import Shared
from noria.errors import SqlError
from noria.schema import Table
from noria.sql.commands.accounts import AccountName
from noria.sql.names import quote_name

_SELECT = frozenset({"SELECT"})
_MAY_USE = frozenset({"SHOW VIEW"})
"""No view is copied, so this gives no more than the right to choose the database."""


@dataclass
class _Known:
    password: bytes = field(repr=False)
    account: str


class UpstreamRights:
    def __init__(self, shared: Shared, database: str, drop_templates: Callable[[], None]) -> None:
        self._shared, self._database, self._drop_templates = shared, database, drop_templates
        self._known: dict[str, _Known] = {}
        shared.accounts.by_name.clear()

    def forget(self) -> None:
        self._known = {}
        accounts = self._shared.accounts.by_name
        for name, account in accounts.items():
            may_use = account.granted(self._pattern, "")
            accounts[name] = Account(account.user, account.host).with_grant(
                self._pattern, "", may_use
            )
        self._drop_templates()

    def recall(self, client: Forwarder) -> str | None:
        """The account, if the upstream has accepted this password since its accounts changed."""
        known = self._known.get(client.user)
        return known.account if known and compare_digest(known.password, client.password) else None

    def learn(self, client: Forwarder) -> str:
        """Log in upstream, and try each table there. Gives the account's name."""
        known = self._known
        with closing(client.log_in()) as link:
            name = account_of(link)
            account = Account(*AccountName.split(name))
            if _is_allowed(link, f"USE {quote_name(self._database)}"):
                account = account.with_grant(self._pattern, "", _MAY_USE)
            accounts = self._shared.accounts.by_name
            accounts.setdefault(name, account)
            for table in self._shared.catalog.tables():
                if _is_allowed(link, _reading_all_of(table)):
                    account = account.with_grant(table.database, table.name, _SELECT)
        if known is self._known:  # otherwise the answers may be out of date already
            accounts[name], known[client.user] = account, _Known(client.password, name)
        return name

    @property
    def _pattern(self) -> str:
        return self._database.replace("\\", "\\\\").replace("_", "\\_").replace("%", "\\%")


def _reading_all_of(table: Table) -> str:
    columns = ", ".join(quote_name(column.name) for column in table.columns if not column.row_id)
    return f"SELECT {columns} FROM {quote_name(table.database)}.{quote_name(table.name)} LIMIT 0"


def _is_allowed(link: UpstreamLink, sql: str) -> bool:
    try:
        link.rows(sql)
    except SqlError:
        if link.closed:
            raise
        return False
    return True
