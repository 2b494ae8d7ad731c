"""One schema statement, from its first look at the catalog to its single commit."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import TypeVar

from noria import errors
from noria.engine.catalog.accounts import ACCOUNTS_DATABASE, Account, metadata_of
from noria.engine.catalog.relations import (
    DatabaseInfo,
    Definition,
    Name,
    encode_definition,
    metadata_key,
)
from noria.engine.ddl.names import checked_name
from noria.engine.scheduling import Replan
from noria.engine.state import SessionState
from noria.errors import schema as schema_errors
from noria.errors.writes import READ_ONLY_TRANSACTION, WRITE_IN_THE_PAST
from noria.schema import ForeignKey, SqlView, Table
from noria.sql.names import TableName
from noria.sql.statements import RequiredPrivilege

T = TypeVar("T")


class SchemaChange:
    """A context in which definitions are staged, then committed together or not at all.

    Other sessions run while it waits for locks or works through rows. So it remembers what it has
    read from the catalog, and raises Replan if any of that is no longer so.
    """

    def __init__(self, session: SessionState) -> None:
        self.session, self.settings = session, session.settings
        self.catalog, self.store = session.shared.catalog, session.shared.store
        self.undo = ExitStack()
        """What removes the prepared rows and index entries, unless the change commits."""
        self._held = ExitStack()
        self._seen: list[tuple[Callable[[], object], object]] = []
        self._relied_on: Counter[int] = Counter()
        self._locked: set[int] = set()
        self._removed: list[Definition] = []
        self._staged: dict[str, Definition] = {}
        self._accounts: dict[str, Account] = {}

    def __enter__(self) -> "SchemaChange":
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            self.catalog.changing -= self._relied_on
            self.undo.close()

    @property
    def checks_foreign_keys(self) -> bool:
        return bool(self.session.variables.get("foreign_key_checks"))

    def locate(self, name: TableName, *privileges: str) -> Name:
        """The full name, to which the session must have these rights."""
        database = self.settings.database if name.database is None else name.database
        if database is None:
            raise errors.NO_DATABASE()
        for privilege in privileges:
            self.require(privilege, database, name.name)
        return database, name.name

    def require(self, privilege: str, database: str = "", table: str = "") -> None:
        self.session.shared.accounts.check(
            self.session.account, RequiredPrivilege(privilege, database, table)
        )

    def observe(self, look: Callable[[], T]) -> T:
        """Read something from the catalog that must be the same at the commit."""
        seen = look()
        self._seen.append((look, seen))
        return seen

    def find_database(self, name: str) -> DatabaseInfo | None:
        found = self.observe(lambda: self.catalog.databases.get(name))
        # Data of format 1 may have an ordinary database of this name.
        if found is None and name == ACCOUNTS_DATABASE:
            raise schema_errors.SYSTEM_DATABASE(name)
        return found

    def database(self, name: str) -> DatabaseInfo:
        database = self.find_database(name)
        if database is None:
            raise errors.UNKNOWN_DATABASE(name)
        return database

    def find(self, name: Name) -> Table | SqlView | None:
        found = self.observe(lambda: self.catalog.relations(name[0]).get(name[1]))
        if isinstance(found, Table):
            self._rely_on(found)
        return found

    def table(self, name: Name) -> Table:
        found = self.find(name)
        if found is None:
            self.database(name[0])
            raise errors.NO_SUCH_TABLE(*name)
        if isinstance(found, SqlView):
            raise schema_errors.WRONG_OBJECT(*name, "BASE TABLE")
        return found

    def check_free(self, name: Name) -> None:
        """Raise unless a table or a view can be given this name."""
        checked_name(name[1], schema_errors.WRONG_TABLE_NAME)
        self.database(name[0])
        if self.find(name) is not None:
            raise schema_errors.TABLE_EXISTS(name[1])

    def children(self, table: Table) -> list[tuple[Table, ForeignKey]]:
        """The foreign keys, as they were before this change, that refer to the table's name."""
        found = self.observe(lambda: self.catalog.referencing(table))
        for child, _ in found:
            self._rely_on(child)
        return found

    def _rely_on(self, table: Table) -> None:
        # Automatic indexes keep off it, so that they never make this statement start again.
        self._relied_on[table.id] += 1
        self.catalog.changing[table.id] += 1

    def begin_table(self, table: Table) -> None:
        """Stage a table with a new id. What is stored under it goes unless the change commits."""
        self.put(table)
        self.undo.callback(self.store.drop_rows, table)

    def lock(self, tables: Iterable[Table]) -> None:
        """Wait for the transactions that wrote these tables, then keep writers out."""
        ids = {table.id for table in tables} - self._locked
        if ids:
            # Waiting with the tables locked would block the backup that holds it up.
            self.session.transaction.explicit_locks.wait_for_server_locks(changes_schema=True)
            self._held.enter_context(self.session.transaction.exclusive(sorted(ids)))
            self._locked |= ids
            self._verify()

    def set_grant(self, name: str, database: str, place: str, held: frozenset[str]) -> None:
        stored = self.observe(lambda: self.session.shared.accounts.rights_of(name))
        self._accounts[name] = self._accounts.get(name, stored).with_grant(database, place, held)

    def put(self, definition: Definition) -> None:
        self._staged[metadata_key(definition)] = definition

    def remove(self, definition: Definition) -> None:
        self._staged.pop(metadata_key(definition), None)
        self._removed.append(definition)

    def latest(self, table: Table) -> Table:
        """The table with what has been staged for it so far."""
        staged = self._staged.get(metadata_key(table))
        return staged if isinstance(staged, Table) else table

    def commit(self) -> None:
        if not self._staged and not self._removed:
            # IF EXISTS and IF NOT EXISTS may have relied on a commit that is not yet on disk.
            self.session.last_commit = self.store.last_commit
            return
        metadata: dict[str, bytes | None] = dict.fromkeys(map(metadata_key, self._removed))
        metadata |= {key: encode_definition(each) for key, each in self._staged.items()}
        metadata |= metadata_of(self._accounts)
        ids = {table.id for table in self._removed if isinstance(table, Table)}
        staged = [table for table in self._staged.values() if isinstance(table, Table)]
        replaced = list(filter(None, map(self.catalog.table, ids | {new.id for new in staged})))
        self.lock([*replaced, *self._new_parents(staged, replaced)])
        self.session.wait_for_fills(replaced)
        while self.session.transaction.explicit_locks.wait_for_server_locks(changes_schema=True):
            self.session.wait_for_fills(replaced)
        self._verify()
        self._refuse_duplicate_constraints(staged, replaced)
        self.session.commit({}, metadata)
        self.undo.pop_all()
        self.session.transaction.explicit_locks.carry_table_locks(staged)
        for table in replaced:
            if self.catalog.table(table.id) is None:
                self.store.drop_rows(table)

    def _new_parents(self, staged: list[Table], replaced: list[Table]) -> list[Table]:
        """The tables that new foreign keys refer to. A write in progress does not know of those."""
        known = {key for table in replaced for key in table.foreign_keys}
        added = [key for table in staged for key in table.foreign_keys if key not in known]
        found = [self.find((key.parent_database, key.parent_table)) for key in added]
        return [parent for parent in found if isinstance(parent, Table)]

    def _verify(self) -> None:
        if any(look() != seen for look, seen in self._seen):
            raise Replan

    def _refuse_duplicate_constraints(self, staged: list[Table], replaced: list[Table]) -> None:
        """The names of foreign keys and checks are unique in a database."""
        for database in {table.database for table in staged if table.foreign_keys or table.checks}:
            kept = set(self.catalog.relations(database).values()).difference(replaced)
            taken = set()
            for table in (*kept, *staged):
                if isinstance(table, SqlView) or table.database != database:
                    continue
                named = [(schema_errors.DUPLICATE_FOREIGN_KEY, k.name) for k in table.foreign_keys]
                named += [(schema_errors.DUPLICATE_CHECK, check.name) for check in table.checks]
                for error, name in named:
                    if (error.code, name.lower()) in taken:
                        raise error(name)
                    taken.add((error.code, name.lower()))


def change_schema(session: SessionState, stage: Callable[[SchemaChange], T]) -> T:
    """Commit the open transaction, then stage a change and commit that."""
    if session.as_of is not None:
        raise WRITE_IN_THE_PAST()
    session.transaction.commit()
    if session.transaction.read_only:
        raise READ_ONLY_TRANSACTION()
    session.begin_writing()
    while True:
        with suppress(Replan), SchemaChange(session) as change:
            result = stage(change)
            change.commit()
            return result
