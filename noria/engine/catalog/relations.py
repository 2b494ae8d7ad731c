"""The databases, tables, views and routines that exist: an index over the store's metadata.

Each definition is one metadata entry, in JSON. Stored entries outlive releases, so their classes
may gain fields with defaults, and must change in no other way.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import msgspec

from noria.schema import ForeignKey, Routine, SqlView, Table, Trigger, routine_name
from noria.sql.names import quote_name
from noria.storage.store import Store
from noria.values.types import DEFAULT_COLLATION


@dataclass(frozen=True)
class DatabaseInfo:
    name: str
    collation: str = DEFAULT_COLLATION


Name: TypeAlias = tuple[str, str]
Definition: TypeAlias = DatabaseInfo | Table | SqlView | Routine

_CLASSES: dict[str, type[Definition]] = {
    "database": DatabaseInfo,
    "table": Table,
    "view": SqlView,
    "routine": Routine,
}


def metadata_key(definition: Definition) -> str:
    match definition:
        case DatabaseInfo():
            return f"database/{definition.name}"
        case Table():
            return f"table/{definition.id}"
        case SqlView():
            return f"view/{quote_name(definition.database)}.{quote_name(definition.name)}"
        case Routine():
            return _routine_key(definition.kind, definition.database, definition.name)


def _routine_key(kind: str, database: str, name: str) -> str:
    return f"routine/{kind} {quote_name(database)}.{quote_name(name.lower())}"


def encode_definition(definition: Definition) -> bytes:
    return msgspec.json.encode(definition)


def decode_definition(key: str, encoded: bytes | None) -> Definition | None:
    """None for a deletion, and for metadata that is not a definition."""
    kind = _CLASSES.get(key.partition("/")[0])
    return None if kind is None or encoded is None else msgspec.json.decode(encoded, type=kind)


class Catalog:
    def __init__(self, store: Store) -> None:
        self.databases: dict[str, DatabaseInfo] = {}
        self.virtual: dict[Name, Table] = {}
        """Tables whose rows are made when they are read, keyed in lower case."""
        self.changing: Counter[int] = Counter()
        """The ids of the tables that schema statements in progress rely on."""
        self._store = store
        self._definitions: dict[str, Definition] = {}
        self._relations: dict[str, dict[str, Table | SqlView]] = {}
        self._tables: dict[int, Table] = {}
        self._children: dict[Name, set[int]] = {}
        self.apply(store.metadata())

    def find(self, database: str, name: str) -> Table | SqlView | None:
        found = self.relations(database).get(name)
        return found or self.virtual.get((database.lower(), name.lower()))

    def has_database(self, name: str) -> bool:
        return name in self.databases or any(name.lower() == known for known, _ in self.virtual)

    def relations(self, database: str) -> dict[str, Table | SqlView]:
        """The stored tables and views of a database. The caller must not change it."""
        return self._relations.get(database, {})

    def definition(self, key: str) -> Definition | None:
        return self._definitions.get(key)

    def table(self, id: int) -> Table | None:
        return self._tables.get(id)

    def tables(self) -> list[Table]:
        return list(self._tables.values())

    def routine(self, kind: str, database: str, name: str) -> Routine | None:
        found = self._definitions.get(_routine_key(kind, database, name))
        return found if isinstance(found, Routine) else None

    def routines(self) -> list[Routine]:
        return [each for each in self._definitions.values() if isinstance(each, Routine)]

    def trigger(self, database: str, name: str) -> tuple[Table, Trigger] | None:
        for table in self._tables.values():
            for trigger in table.triggers:
                if table.database == database and trigger.name.lower() == name.lower():
                    return table, trigger
        return None

    def referencing(self, table: Table) -> list[tuple[Table, ForeignKey]]:
        """The foreign keys that name the table as their parent, its own too."""
        if table.temporary:
            return []
        name = (table.database, table.name)
        return [
            (child, key)
            for child in map(self._tables.__getitem__, sorted(self._children.get(name, ())))
            for key in child.foreign_keys
            if (key.parent_database, key.parent_table) == name
        ]

    def apply(self, metadata: Mapping[str, bytes | None]) -> set[Name]:
        """Adopt committed metadata, and tell the store of each table's new definition.

        Returns the names whose meaning changed, and those linked to them by foreign keys.
        """
        # All removals come first, since one commit can swap two names.
        removed = [self._definitions.pop(key) for key in metadata if key in self._definitions]
        for definition in removed:
            self._remove(definition)
        added = []
        for key, encoded in metadata.items():
            if (new := decode_definition(key, encoded)) is not None:
                self._definitions[key] = new
                self._add(new)
                added.append(new)
        return {name for definition in removed + added for name in self._touched(definition)}

    def _add(self, definition: Definition) -> None:
        if isinstance(definition, DatabaseInfo):
            self.databases[definition.name] = definition
        if not isinstance(definition, Table | SqlView):
            return
        self._relations.setdefault(definition.database, {})[definition.name] = definition
        if isinstance(definition, Table):
            self._tables[definition.id] = definition
            self._store.register(definition)
            for parent in _parents(definition):
                self._children.setdefault(parent, set()).add(definition.id)

    def _remove(self, definition: Definition) -> None:
        if isinstance(definition, DatabaseInfo):
            del self.databases[definition.name]
        if not isinstance(definition, Table | SqlView):
            return
        del self._relations[definition.database][definition.name]
        if not self._relations[definition.database]:
            del self._relations[definition.database]
        if isinstance(definition, Table):
            del self._tables[definition.id]
            for parent in _parents(definition):
                self._children[parent].remove(definition.id)
                if not self._children[parent]:
                    del self._children[parent]

    def _touched(self, definition: Definition) -> set[Name]:
        if isinstance(definition, DatabaseInfo):
            return set()
        if isinstance(definition, Routine):
            return {(definition.database, routine_name(definition.kind, definition.name))}
        names = {(definition.database, definition.name)}
        if isinstance(definition, Table):
            names |= _parents(definition)
            names |= {(child.database, child.name) for child, _ in self.referencing(definition)}
        return names


def _parents(table: Table) -> set[Name]:
    return {(key.parent_database, key.parent_table) for key in table.foreign_keys}
