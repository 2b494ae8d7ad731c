"""What an account may see of the past: only what it could have read at the time.

A right is granted on a name, and a name outlives the rows, columns and tables that it stood for.
Today's rights alone would show a new account all that was deleted before it was let in.
"""

from bisect import bisect_left
from collections.abc import Callable
from operator import neg

from noria.engine.catalog.accounts import Account, moves_in
from noria.engine.catalog.relations import metadata_key
from noria.engine.catalog.schema_history import Past, SchemaHistory, record_of, replaced_at
from noria.errors import history as errors
from noria.schema import SqlView, Table
from noria.sql.commands.accounts import AccountName
from noria.sql.statements import Bound


class PastRights:
    """Serves one statement, so it does not follow the changes to accounts that come after it."""

    def __init__(self, history: SchemaHistory, account: str, tick: Callable[[], None]) -> None:
        self._history, self._tick = history, tick
        self._viewer = history.accounts.rights_of(account)
        # This right lets an account copy the whole log, so there is nothing to hide from it.
        self._sees_all = "REPLICATION SLAVE" in self._viewer.privileges()
        self._versions = {account: _AccountVersions(history, account, tick)}

    def now_and_then(self, commit: int) -> tuple[Account, ...]:
        """The account in each state that must allow it to see what this commit changed."""
        if self._sees_all:
            return (self._viewer,)
        return self._viewer, self._account_at(self._viewer.name, commit - 1)

    def require(self, query: Bound, first: int, last: int) -> None:
        """Raise unless the account could read a query's rows at each commit of a run."""
        changed_at = self._history.store.changed_at
        tables = [t for t in query.tables if not t.virtual and changed_at(t.id) > first]
        if self._sees_all or not tables:
            return
        past, commits = Past(self._history, self._tick), {first}
        for name in {need.definer or self._viewer.name for need in query.needs}:
            commits.update(self._versions_of(name).changes(first, last))
        for commit in sorted(commits):
            viewer = self._account_at(self._viewer.name, commit)
            for table in tables:
                was = past.table(table.id, commit) or table
                is_allowed = "SELECT" in viewer.privileges(was.database, was.name)
                if not is_allowed and not self._could_run(query, past, commit):
                    raise errors.PAST_DENIED(self._viewer.quoted, table.name, commit)

    def _could_run(self, query: Bound, past: Past, commit: int) -> bool:
        """The same query was allowed then, as it may be through a view with a definer's rights."""
        for name in query.names:
            relation = self._history.catalog.find(*name)
            if isinstance(relation, SqlView):
                if past.definition(metadata_key(relation), commit) is not relation:
                    return False
            elif isinstance(relation, Table) and not relation.virtual:
                was = past.table(relation.id, commit)
                if was is None or (was.database, was.name) != (relation.database, relation.name):
                    return False
        for need in query.needs:
            account = self._account_at(need.definer or self._viewer.name, commit)
            if need.privilege not in account.privileges(need.database, need.table):
                return False
        return True

    def _account_at(self, name: str, commit: int) -> Account:
        return self._versions_of(name).at(commit) or Account(*AccountName.split(name))

    def _versions_of(self, name: str) -> "_AccountVersions":
        if name not in self._versions:
            self._versions[name] = _AccountVersions(self._history, name, self._tick)
        return self._versions[name]


class _AccountVersions:
    """One account's earlier states, back through its renames to the commit that made it."""

    def __init__(self, history: SchemaHistory, name: str, tick: Callable[[], None]) -> None:
        self._log, self._name, self._tick = history.log, name, tick
        self._unread = history.last
        self._changed_at: list[int] = []
        """Newest first."""
        self._versions = [history.accounts.by_name.get(name)]
        """Today's, and then the one that each of those commits replaced."""

    def at(self, commit: int) -> Account | None:
        """The account, as it was just after this commit."""
        self._read_back_to(commit)
        return self._versions[bisect_left(self._changed_at, -commit, key=neg)]

    def changes(self, after: int, through: int) -> list[int]:
        self._read_back_to(after)
        return [commit for commit in self._changed_at if after < commit <= through]

    def _read_back_to(self, commit: int) -> None:
        while self._unread > commit and self._versions[-1] is not None:
            replaced = replaced_at(self._log, self._unread)
            if self._name in replaced.accounts:
                for old, new in reversed(moves_in(record_of(self._log, self._unread).metadata)):
                    if new == self._name:
                        self._name = old
                self._changed_at.append(self._unread)
                self._versions.append(replaced.accounts.get(self._name))
            self._unread = replaced.previous
            self._tick()
