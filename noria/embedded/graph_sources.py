"""The tables and queries that a graph's edges and vertices come from, as SQL."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

from noria.embedded.exceptions import CLIENT_ERROR, OperationalError, ProgrammingError
from noria.embedded.runner import SqlRunner, atomic
from noria.errors.writes import DEADLOCK
from noria.sql.names import TableName, quote_name
from noria.sql.statements import ResultColumn
from noria.values.text.collations import COLLATIONS
from noria.values.types import Kind

_QUERY = re.compile(r"\s*(\(|/\*|--|#|(select|with)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Edges:
    """A table or a SELECT, with the columns that are each edge's source, target and weight."""

    rows: str
    _: KW_ONLY
    source: str | None = None
    target: str | None = None
    weight: str | None = None


@dataclass(frozen=True)
class Vertices:
    """A table or a SELECT, with the column that is each vertex's id."""

    rows: str
    _: KW_ONLY
    id: str | None = None


EdgeSources: TypeAlias = str | Edges | Sequence[str | Edges]
VertexSources: TypeAlias = str | Vertices | Sequence[str | Vertices]


class VertexVersion(NamedTuple):
    commit: int
    time: datetime
    columns: dict[str, Any] | None
    """As the change log's JSON has them. None if the commit deleted the vertex."""


class GraphSource:
    """One table or query. Its columns go by the graph's names, such as `source` and `id`."""

    def __init__(self, db: SqlRunner, given: Edges | Vertices) -> None:
        self._db, self.given = db, given
        self.table: TableName | None = None
        if _QUERY.match(given.rows):
            # The line break ends any comment that the query ends with.
            self.relation = f"({given.rows.rstrip().removesuffix(';')}\n) AS source_rows"
        else:
            self.table = table_name(db, given.rows)
            self.relation = ".".join(map(quote_name, filter(None, self.table)))
        found = db.execute(f"SELECT * FROM {self.relation} LIMIT 0")._columns or ()
        own = {column.name.lower(): column for column in found}
        if isinstance(given, Edges):
            self.key: tuple[str, ...] = "source", "target"
            roles = {
                "source": self._column(own, "source", given.source, found[:1]),
                "target": self._column(own, "target", given.target, found[1:2]),
            }
            if given.weight or "weight" in own:
                roles["weight"] = self._column(own, "weight", given.weight, ())
        else:
            self.key = ("id",)
            primary = [column.name for column in found if column.primary]
            named = primary[0] if len(primary) == 1 and self.table and "id" not in own else None
            roles = {"id": self._column(own, "id", given.id or named, found[:1])}
        others = [c for name, c in own.items() if name not in roles and c not in roles.values()]
        self.columns: dict[str, ResultColumn] = roles | {c.name: c for c in others}

    def select(self, names: Sequence[str]) -> str:
        """A column that only other sources have is NULL here, and a weight is 1."""
        own = {name.lower(): quote_name(column.name) for name, column in self.columns.items()}
        defaults = {"weight": "1"} if "source" in self.key else {}
        items = [
            f"{(defaults | own).get(name.lower(), 'NULL')} AS {quote_name(name)}" for name in names
        ]
        return f"SELECT {', '.join(items)} FROM {self.relation}"

    def upsert(self, key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        may_retry = not self._db.in_transaction
        while True:
            try:
                return self._update_or_insert(key, values)
            except OperationalError as error:
                # Of two connections that insert one key at once, the loser now finds the row.
                if error.code != DEADLOCK.code or not may_retry:
                    raise

    def _update_or_insert(self, key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        """Not ON DUPLICATE KEY: the key may have no unique index, and other columns may."""
        db, found = self._db, f"WHERE {self._each_is(key, ' AND ')}"
        lock = f"SELECT 1 FROM {self.relation} {found} LIMIT 1 FOR UPDATE"
        with atomic(db):
            if not db.execute(lock, [*key.values()]).fetchall():
                row = [*key.values(), *values.values()]
                names, marks = ", ".join(map(self._own, [*key, *values])), ", ".join("?" * len(row))
                db.execute(f"INSERT INTO {self.relation} ({names}) VALUES ({marks})", row)
            elif values:
                update = f"UPDATE {self.relation} SET {self._each_is(values, ', ')} {found}"
                db.execute(update, [*values.values(), *key.values()])

    def delete(self, **key: Any) -> int:
        sql = f"DELETE FROM {self.relation} WHERE {self._each_is(key, ' AND ')}"
        return self._db.execute(sql, [*key.values()]).rowcount

    def versions(self, id: Any) -> list[VertexVersion]:
        """The change log has rows as JSON, from which an id must get back its type."""
        assert self.table is not None
        type, path = self.columns["id"].type, "$." + json.dumps(self.columns["id"].name)
        logged = "JSON_UNQUOTE(JSON_EXTRACT({}, ?))"
        if type.kind is Kind.INTEGER:
            logged = f"CAST({logged} AS DECIMAL(20))"
        elif type.kind is Kind.BINARY:
            logged = f"FROM_BASE64(SUBSTRING_INDEX({logged}, ':', -1))"
        elif type.collation:
            charset = COLLATIONS[type.collation].charset
            logged = f"CONVERT({logged} USING {charset}) COLLATE {type.collation}"
        is_new, was_old = (f"{logged.format(row)} = ?" for row in ("new_row", "old_row"))
        rows = self._db.execute(
            f"""SELECT commit, time, IF({is_new}, new_row, NULL)
            FROM information_schema.noria_changes
            WHERE table_schema = ? AND table_name = ?
            AND operation IN ('INSERT', 'UPDATE', 'DELETE') AND ({is_new} OR {was_old})""",
            (path, id, *self.table, path, id, path, id),
        )
        return [VertexVersion(commit, time, row and json.loads(row)) for commit, time, row in rows]

    def _each_is(self, names: Mapping[str, Any], separator: str) -> str:
        return separator.join(f"{self._own(name)} = ?" for name in names)

    def _own(self, name: str) -> str:
        return quote_name(self.columns[name].name if name in self.columns else name)

    def _column(
        self,
        own: Mapping[str, ResultColumn],
        role: str,
        name: str | None,
        by_position: Sequence[ResultColumn],
    ) -> ResultColumn:
        if column := own.get((name or role).lower()):
            return column
        # Only a query's columns are in an order that was chosen for this graph.
        if name is None and self.table is None and by_position:
            return by_position[0]
        kind = type(self.given).__name__
        raise ProgrammingError(
            CLIENT_ERROR,
            f"{self.given.rows!r} has no column {name or role!r}. "
            f"Name the one that is the {role}: noria.{kind}(..., {role}='column')",
        )


class SourceUnion:
    """All of a graph's edges, or all of its vertices."""

    def __init__(self, db: SqlRunner, given: Any, kind: type[Edges] | type[Vertices]) -> None:
        self._subject = kind.__name__.lower()
        listed = [given] if isinstance(given, str | Edges | Vertices) else list(given)
        self.given: list[Any] = [kind(each) if isinstance(each, str) else each for each in listed]
        if not all(isinstance(each, kind) for each in self.given):
            raise TypeError(f"{self._subject} takes table names, queries and noria.{kind.__name__}")
        self.sources = [GraphSource(db, each) for each in self.given]
        names = {name.lower(): name for source in self.sources for name in source.columns}
        self.names = list(names.values())

    def select(self, names: Sequence[str] = ()) -> str:
        if not self.sources:
            raise ProgrammingError(CLIENT_ERROR, f"The graph was given no {self._subject}")
        return " UNION ALL ".join(source.select(names or self.names) for source in self.sources)

    def tables(self) -> list[GraphSource]:
        if found := [source for source in self.sources if source.table]:
            return found
        raise ProgrammingError(CLIENT_ERROR, f"None of the graph's {self._subject} are in a table")

    def table(self, name: str | None) -> GraphSource:
        tables = self.tables()
        found = [source for source in tables if name in (None, source.given.rows)]
        if len(found) != 1:
            names = ", ".join(repr(source.given.rows) for source in tables)
            raise ProgrammingError(CLIENT_ERROR, f"Say which table with into=, one of {names}")
        return found[0]


def table_name(db: SqlRunner, text: str) -> TableName:
    """With its database, so that it means the same table after a USE."""
    name = TableName.from_text(text)
    return name._replace(database=name.database or db._link.session.settings.database)
