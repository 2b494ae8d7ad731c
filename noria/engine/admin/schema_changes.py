"""A commit's changes to definitions and accounts, in words, as far as an account may see them."""

from collections.abc import Iterator, Sequence
from itertools import product, starmap
from typing import Any, NamedTuple

from noria.engine.catalog.accounts import Account
from noria.engine.catalog.create_statements import (
    create_routine_text,
    create_table_text,
    create_view_text,
)
from noria.engine.catalog.relations import DatabaseInfo, Definition, decode_definition
from noria.engine.catalog.schema_history import Replaced, decode_account
from noria.schema import Routine, SqlView, Table
from noria.storage.log import Record
from noria.values.json.documents import dump


class Event(NamedTuple):
    database: str | None
    table: str | None
    operation: str
    old: str | None
    new: str | None


def schema_events(record: Record, viewers: Sequence[Account]) -> Iterator[Event]:
    """A commit's schema changes, as far as each of the viewers may see them."""
    replaced = Replaced.of(record.metadata)
    if replaced is None:
        return
    for old, new in _pairs(record, replaced):
        sides = [side for side in (old, new) if side is not None]
        operation = _operation(old, new, replaced) if sides else None
        if operation is not None and all(starmap(_may_see, product(viewers, sides))):
            yield Event(*_name(sides[-1]), operation, _describe(old), _describe(new))
    if not all(viewer.sees_accounts for viewer in viewers):
        return
    for name, before in replaced.accounts.items():
        encoded = record.metadata[f"account/{name}"]
        after = None if encoded is None else decode_account(encoded)
        yield Event(
            None,
            None,
            f"{_verb(before, after)} USER",
            _describe_account(before, False),
            _describe_account(after, name in replaced.new_passwords),
        )


def _pairs(record: Record, replaced: Replaced) -> list[tuple[Definition | None, Definition | None]]:
    """Each definition before and after. A table that got a new id is found by its name."""
    pairs = [
        (decode_definition(key, encoded), decode_definition(key, record.metadata[key]))
        for key, encoded in replaced.definitions.items()
    ]
    made = {_name(new): new for old, new in pairs if old is None and isinstance(new, Table)}
    joined = [
        (old, made.pop(_name(old), None) if new is None and isinstance(old, Table) else new)
        for old, new in pairs
        if old is not None or not isinstance(new, Table)
    ]
    return [*joined, *((None, new) for new in made.values())]


def _operation(old: Definition | None, new: Definition | None, replaced: Replaced) -> str | None:
    if isinstance(old, Table) and isinstance(new, Table):
        if _name(old) != _name(new):
            return "RENAME TABLE"
        if _describe(old) == _describe(new):
            if old.id != new.id and new.id in replaced.empty_tables:
                return "TRUNCATE TABLE"
            if old.id == new.id and old.indexes != new.indexes:
                return None  # an automatic index, which users do not see
    subject = new or old
    kind = {DatabaseInfo: "DATABASE", SqlView: "VIEW"}.get(type(subject), "TABLE")
    return f"{_verb(old, new)} {subject.kind if isinstance(subject, Routine) else kind}"


def _verb(old: object, new: object) -> str:
    return "CREATE" if old is None else "DROP" if new is None else "ALTER"


def _name(definition: Definition) -> tuple[str, str | None]:
    if isinstance(definition, DatabaseInfo):
        return definition.name, None
    return definition.database, definition.name


def _may_see(viewer: Account, definition: Definition) -> bool:
    """The rights that SHOW CREATE asks for."""
    if isinstance(definition, SqlView):
        return {"SELECT", "SHOW VIEW"} <= viewer.privileges(definition.database, definition.name)
    if isinstance(definition, Routine):
        return viewer.name == definition.definer or "SELECT" in viewer.privileges()
    database, table = _name(definition)
    return viewer.sees(database, table or "")


def _describe(definition: Definition | None) -> str | None:
    if definition is None:
        return None
    if isinstance(definition, DatabaseInfo):
        return dump({"name": definition.name, "collation": definition.collation})
    if isinstance(definition, Table):
        text = create_table_text(definition, 1, "+00:00")
    elif isinstance(definition, Routine):
        text = create_routine_text(definition)
    else:
        text = create_view_text(definition)
    return dump({"schema": definition.database, "name": definition.name, "definition": text})


def _describe_account(account: Account | None, new_password: bool) -> str | None:
    if account is None:
        return None
    grants = {
        f"{db or '*'}.{table or '*'}".replace("\0", " "): sorted(h)
        for db, table, h in account.each_grant()
        if h
    }
    facts: dict[str, Any] = {"account": account.name, "locked": account.locked, "grants": grants}
    return dump(facts | {"password_changed": True} if new_password else facts)
