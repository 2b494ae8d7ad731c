"""The text of SHOW CREATE TABLE. Clients parse it line by line, so the layout is MySQL's.

A character set's default collation is left unsaid: MariaDB does not know utf8mb4's.
"""

import re
from collections.abc import Iterable

from noria.engine.catalog.partition_statements import partitioning_text
from noria.schema import (
    Check,
    ForeignKey,
    Index,
    IndexKind,
    Routine,
    SqlView,
    Table,
    TableColumn,
    Trigger,
)
from noria.sql.names import quote_name
from noria.values.declarations import describe
from noria.values.rendering import sql_literal
from noria.values.text.collations import CHARSETS, COLLATIONS
from noria.values.types import Kind

_QUOTED = re.compile(r"`(?P<name>(?:[^`]|``)*+)`|'(?:[^'\\]|\\.)*+'", re.DOTALL)


def create_table_text(table: Table, next_id: int, time_zone: str) -> str:
    lines = [
        *(_column(table, column, time_zone) for column in table.by_name.values()),
        *(_index(table, index) for index in table.declared_indexes),
        *(foreign_key_text(table, key) for key in sorted(table.foreign_keys, key=lambda k: k.name)),
        *map(_check, sorted(table.checks, key=lambda check: check.name)),
    ]
    options = ["ENGINE=InnoDB"]
    if next_id > 1 and any(column.auto_increment for column in table.columns):
        options.append(f"AUTO_INCREMENT={next_id}")
    options.append(f"DEFAULT CHARSET={COLLATIONS[table.collation].charset}")
    if not is_default_collation(table.collation):
        options.append(f"COLLATE={table.collation}")
    if table.comment:
        options.append(f"COMMENT={sql_literal(table.comment)}")
    body = ",\n".join("  " + line for line in lines)
    kind = "TEMPORARY TABLE" if table.temporary else "TABLE"
    text = f"CREATE {kind} {quote_name(table.name)} (\n{body}\n) {' '.join(options)}"
    return f"{text}\n{partitioning_text(table.partitioning)}" if table.partitioning else text


def create_view_text(view: SqlView) -> str:
    user, _, host = view.definer.rpartition("@")
    columns = f" ({_names(view.column_names, ',')})" if view.lists_columns else ""
    check = "" if view.check_option == "NONE" else f" WITH {view.check_option} CHECK OPTION"
    return (
        f"CREATE ALGORITHM={view.algorithm} DEFINER={quote_name(user)}@{quote_name(host)} "
        f"SQL SECURITY {view.security} VIEW {quote_name(view.name)}{columns} AS {view.query}{check}"
    )


def _program_opening(program: Routine | Trigger) -> str:
    user, _, host = program.definer.rpartition("@")
    definer = f"{quote_name(user)}@{quote_name(host)}"
    return f"CREATE DEFINER={definer} {program.kind} {quote_name(program.name)}"


def create_trigger_text(table: Table, trigger: Trigger) -> str:
    event = f"{trigger.timing} {trigger.event} ON {quote_name(table.name)}"
    return f"{_program_opening(trigger)} {event} FOR EACH ROW {trigger.body}"


def create_routine_text(routine: Routine) -> str:
    head = f"{_program_opening(routine)}({routine.parameter_text})"
    if (type := routine.returns) is not None:
        head += f" RETURNS {describe(type)}"
        if type.collation is not None:
            head += f" CHARSET {COLLATIONS[type.collation].charset}"
            if not is_default_collation(type.collation):
                head += f" COLLATE {type.collation}"
    characteristics = (
        routine.data_access != "CONTAINS SQL" and routine.data_access,
        routine.deterministic and "DETERMINISTIC",
        routine.security == "INVOKER" and "SQL SECURITY INVOKER",
        routine.comment and f"COMMENT {sql_literal(routine.comment)}",
    )
    return "\n".join([head, *(f"    {each}" for each in characteristics if each), routine.body])


def is_default_collation(collation: str) -> bool:
    return CHARSETS[COLLATIONS[collation].charset].default_collation == collation


def _names(names: Iterable[str], separator: str = ", ") -> str:
    return separator.join(map(quote_name, names))


def _column(table: Table, column: TableColumn, time_zone: str) -> str:
    type = column.type
    words = [quote_name(column.name), describe(type)]
    if type.kind in (Kind.TEXT, Kind.ENUM, Kind.SET) and type.collation is not None:
        if type.collation != table.collation:
            words.append(f"CHARACTER SET {COLLATIONS[type.collation].charset}")
        if not is_default_collation(type.collation):
            words.append(f"COLLATE {type.collation}")
    if column.generated is not None:
        kind = "VIRTUAL" if column.virtual else "STORED"
        words.append(f"GENERATED ALWAYS AS ({column.generated}) {kind}")
    if not type.nullable:
        words.append("NOT NULL")
    elif type.name == "timestamp" and column.generated is None:
        words.append("NULL")
    if type.srid is not None:
        words.append(f"/*!80003 SRID {type.srid} */")
    if column.default is not None:
        words.append(f"DEFAULT {column.default_in(time_zone)}")
    elif type.nullable and column.generated is None and not type.name.endswith(("text", "blob")):
        words.append("DEFAULT NULL")
    if column.on_update_now:
        words.append("ON UPDATE CURRENT_TIMESTAMP" + (f"({type.scale})" if type.scale else ""))
    if column.auto_increment:
        words.append("AUTO_INCREMENT")
    if column.invisible:
        words.append("/*!80023 INVISIBLE */")
    if column.comment:
        words.append(f"COMMENT {sql_literal(column.comment)}")
    return " ".join(words)


def _key_text(column: TableColumn) -> str:
    return f"({column.generated})" if column.indexed else quote_name(column.name)


def _index(table: Table, index: Index) -> str:
    parts = ",".join(
        _key_text(table.by_slot[part.slot])
        + (f"({part.prefix})" if part.prefix else "")
        + (" DESC" if part.descending else "")
        for part in index.parts
    )
    if index.is_primary:
        text = f"PRIMARY KEY ({parts})"
    elif index.kind is not IndexKind.BTREE:
        text = f"{index.kind.value} KEY {quote_name(index.name)} ({parts})"
    else:
        text = f"{'UNIQUE ' if index.unique else ''}KEY {quote_name(index.name)} ({parts})"
    if index.comment:
        text += f" COMMENT {sql_literal(index.comment)}"
    if index.invisible:
        text += " /*!80000 INVISIBLE */"
    return text + (" /*!50100 WITH PARSER `ngram` */ " if index.by_ngrams else "")


def foreign_key_text(table: Table, key: ForeignKey) -> str:
    parent = quote_name(key.parent_table)
    if key.parent_database != table.database:
        parent = f"{quote_name(key.parent_database)}.{parent}"
    columns = _names(table.by_slot[slot].name for slot in key.slots)
    actions = (("DELETE", key.on_delete), ("UPDATE", key.on_update))
    return (
        f"CONSTRAINT {quote_name(key.name)} FOREIGN KEY ({columns}) "
        f"REFERENCES {parent} ({_names(key.parent_columns)})"
        + "".join(f" ON {event} {action}" for event, action in actions if action != "NO ACTION")
    )


def _check(check: Check) -> str:
    text = f"CONSTRAINT {quote_name(check.name)} CHECK ({check.condition})"
    return text if check.enforced else text + " /*!80016 NOT ENFORCED */"


def in_sql_mode(text: str, sql_mode: frozenset[str]) -> str:
    """Clients that parse SHOW CREATE look at the SQL mode to know how names are quoted."""
    if "ANSI" in sql_mode and text.startswith("CREATE TABLE"):
        text = text.rpartition("\n) ")[0] + "\n)"
    return _QUOTED.sub(_with_ansi_quotes, text) if "ANSI_QUOTES" in sql_mode else text


def _with_ansi_quotes(found: re.Match[str]) -> str:
    if found["name"] is None:
        return found[0]
    return '"' + found["name"].replace("``", "`").replace('"', '""') + '"'
