"""What tables and views were at earlier commits.

Each commit that changes a definition or an account also writes one entry with what it replaced, and
the number of the last such commit. The entries form a chain through the change log, so the past
is found without a scan, and is forgotten along with the log.
"""

from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from msgspec import msgpack

from noria.engine.catalog.accounts import Account, Accounts
from noria.engine.catalog.relations import (
    Catalog,
    Definition,
    Name,
    decode_definition,
    encode_definition,
    metadata_key,
)
from noria.errors import history as errors
from noria.schema import Table
from noria.storage.log import Log, Metadata, Record
from noria.storage.store import Store

_KEY = "replaced"
_NOT_YET_THERE = "it was made, truncated or rewritten later"


@dataclass(frozen=True)
class Replaced:
    commit: int
    previous: int
    """The last commit before this one that wrote such an entry, or 0."""
    definitions: dict[str, bytes | None]
    """By metadata key. None where the commit made something new."""
    accounts: dict[str, Account | None]
    """Without their password hashes."""
    new_passwords: frozenset[str]
    empty_tables: frozenset[int]
    """Of the tables that the commit wrote. It tells TRUNCATE from a rewrite."""

    @staticmethod
    def of(metadata: Mapping[str, bytes | None]) -> "Replaced | None":
        encoded = metadata.get(_KEY)
        return None if encoded is None else msgpack.decode(encoded, type=Replaced)


class SchemaHistory:
    def __init__(self, store: Store, catalog: Catalog, accounts: Accounts) -> None:
        self.log, self.catalog = store.log, catalog
        self.store, self.accounts = store, accounts
        self.last = 0
        """The last commit that changed a definition or an account."""
        self.apply(store.metadata())

    def apply(self, metadata: Mapping[str, bytes | None]) -> None:
        if replaced := Replaced.of(metadata):
            self.last = replaced.commit

    def annotate(self, metadata: Metadata) -> Metadata:
        """The next commit's metadata, with the entry that says what it replaces."""
        definitions, accounts, new_passwords, empty_tables = {}, {}, set(), set()
        for key, encoded in metadata.items():
            kind, _, name = key.partition("/")
            if kind == "account":
                old = self.accounts.by_name.get(name)
                accounts[name] = old and replace(old, native_hash=b"", sha2_hash=b"")
                if old and encoded and decode_account(encoded).sha2_hash != old.sha2_hash:
                    new_passwords.add(name)
            elif kind in ("database", "table", "view", "routine"):
                definition = self.catalog.definition(key)
                definitions[key] = None if definition is None else encode_definition(definition)
                if kind == "table" and not self.store.row_count(int(name)):
                    empty_tables.add(int(name))
        if not definitions and not accounts:
            return metadata
        replaced = Replaced(
            self.store.last_commit + 1,
            self.last,
            definitions,
            accounts,
            frozenset(new_passwords),
            frozenset(empty_tables),
        )
        return metadata | {_KEY: msgpack.encode(replaced)}

    def require_readable(
        self, tables: Iterable[Table], commit: int, tick: Callable[[], None]
    ) -> None:
        """Raise unless a plan made for today's definitions is right for that commit's rows."""
        past = Past(self, tick)
        for table in tables:
            if not table.virtual and self.store.changed_at(table.id) > commit:
                was = past.table(table.id, commit)
                if reason := _new_promise(was, table) if was else _NOT_YET_THERE:
                    raise errors.PAST_UNREADABLE(table.database, table.name, commit, reason)


class Past:
    """Finds earlier definitions. It follows the chain only as far back as it is asked to."""

    def __init__(self, history: SchemaHistory, tick: Callable[[], None]) -> None:
        self._history, self._tick = history, tick
        self._newest = self._unread = history.last
        self._changed_at: dict[str, list[int]] = {}
        self._before = lru_cache(maxsize=256)(lambda key, c: _definition(history.log, key, c))

    def definition(self, key: str, commit: int) -> Definition | None:
        """The definition as it was just after this commit."""
        if self._unread > commit:
            self._unread = self._follow(self._unread, commit)
        while (last := self._history.last) != self._newest:
            self._follow(last, self._newest)
            self._newest = last
        commits = self._changed_at.get(key, ())
        if (later := bisect_right(commits, commit)) < len(commits):
            return self._before(key, commits[later])
        return self._history.catalog.definition(key)

    def table(self, table_id: int, commit: int) -> Table | None:
        found = self.definition(f"table/{table_id}", commit)
        return found if isinstance(found, Table) else None

    def names(self, table: Table, commit: int) -> set[Name | None]:
        """All that the table has had since this commit, with None if it did not exist then."""
        versions = [self.table(table.id, commit)]
        changes = self._changed_at.get(metadata_key(table), ())
        versions += [self.table(table.id, later) for later in list(changes) if later > commit]
        return {(each.database, each.name) if each else None for each in versions}

    def newest(self, table: Table) -> Table:
        """The last version of a table that `table` gave, even if it has been dropped."""
        commits = self._changed_at.get(f"table/{table.id}")
        dropped = self.table(table.id, commits[-1] - 1) if commits else None
        return self._history.catalog.table(table.id) or dropped or table

    def _follow(self, commit: int, stop: int) -> int:
        while commit > stop:
            replaced = replaced_at(self._history.log, commit)
            for key in replaced.definitions:
                insort(self._changed_at.setdefault(key, []), commit)
            commit = replaced.previous
            self._tick()
        return commit


def decode_account(encoded: bytes) -> Account:
    return msgpack.decode(encoded, type=Account)


def record_of(log: Log, commit: int) -> Record:
    return next(log.read(commit - 1, commit))


def replaced_at(log: Log, commit: int) -> Replaced:
    replaced = Replaced.of(record_of(log, commit).metadata)
    assert replaced is not None
    return replaced


def _definition(log: Log, key: str, commit: int) -> Definition | None:
    """The definition that this commit replaced."""
    return decode_definition(key, replaced_at(log, commit).definitions[key])


def _new_promise(past: Table, table: Table) -> str | None:
    """The planner relies on unique keys and NOT NULL, which older rows may not obey."""
    unique = [set(index.slots) for index in (past.primary, *past.indexes) if index.unique]
    for index in table.indexes:
        if index.unique and not any(slots.issubset(index.slots) for slots in unique):
            return f"the unique key '{index.name}' was added later"
    for column in table.columns:
        before = past.by_slot.get(column.slot)
        if not column.type.nullable and (before.type.nullable if before else column.fill is None):
            return f"the column '{column.name}' became NOT NULL later"
    return None
