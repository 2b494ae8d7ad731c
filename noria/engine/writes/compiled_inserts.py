"""A generated function for an INSERT of one row of literals, where nothing is out of the ordinary.

For `INSERT INTO votes (story, user) VALUES (?, ?)` it is about:

    def insert(session, values, work):
        v1, v2 = values
        if v1 is None or v2 is None: return None
        v1, v2 = store1(v1, 1), store2(v2, 1)
        v0 = id = reserve_id()
        work.put(table, None, (v0, v1, v2))

It decides nothing about errors, warnings or duplicates. At the first sign of one it gives None,
before it has changed anything, and `Insertion` runs the statement from its start.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from noria.engine.results import Done
from noria.engine.state import SessionState
from noria.engine.transactions.workspace import Direct
from noria.engine.writes.insertion import InsertPlan
from noria.engine.writes.rows import Field
from noria.errors import SqlError
from noria.storage.store import Store
from noria.values.codegen import as_tuple, load_function
from noria.values.types import Row

CompiledInsert: TypeAlias = Callable[[SessionState, Row, Direct], Done | None]


def compile_insert(
    plan: InsertPlan, fields: Sequence[Field], store: Store
) -> CompiledInsert | None:
    """None if the table has more to do for a row than to check its values and keys."""
    rules, keys, table, counter = plan.rules, plan.keys, plan.table, plan.counter
    if rules.generated or rules.checks or plan.defaults or table.triggers:
        return None
    if keys.row_id is not None or plan.zero_is_an_id or plan.id_value is not int:
        return None
    # What is checked before an id is taken must not depend on the id.
    keyed = [key.definition.slots for key in keys.unique[1:]]
    keyed += [link.foreign_key.slots for link in keys.parents]
    if counter is not None and (
        table.primary.slots != (counter,) or any(counter in k for k in keyed)
    ):
        return None
    names: dict[str, Any] = {"table": table, "store": store, "Done": Done, "SqlError": SqlError}
    names |= {f"v{slot}": value for slot, value in enumerate(plan.starting_row)}
    names |= {f"store{slot}": storer for slot, storer, _ in fields}
    row = as_tuple([f"v{slot}" for slot in range(table.width)])
    lines = [f"{as_tuple([f'v{slot}' for slot, _, _ in fields])} = values", "try:"]
    for slot, _, required in fields:
        lines.append(f" if v{slot} is not None: v{slot} = store{slot}(v{slot}, 1)")
        lines += [" else: return None"] if required and slot != counter else []
    lines.append(f" row = {row}")
    for number, link in enumerate(keys.parents):
        names[f"check{number}"] = link.check
        lines.append(f" check{number}(row, work.find)")
    lines.append("except SqlError: return None")
    for number, unique in enumerate(keys.unique):
        names[f"key{number}"], names[f"access{number}"] = unique.key, unique.access
        is_given = f"v{counter} and " if counter is not None and not number else ""
        found = f"None not in (key := key{number}(row)) and work.find(access{number}, key)"
        lines.append(f"if {is_given}{found}: return None")
    if counter is None:
        lines.append("id = 0")
    else:
        lines += [
            f"if (id := v{counter}):",
            " if id < 0: return None",
            " store.raise_next_id(table, id + 1)",
            f"elif (id := store.reserve_ids(table, 1, {plan.largest_id})) > {plan.largest_id}:",
            " return None",
            "else:",
            " session.last_insert_id = id",
            f" row = {row.replace(f'v{counter}, ', 'id, ')}",
        ]
    lines += ["work.put(table, None, row)", "return Done(1, id)"]
    insert: CompiledInsert = load_function("insert", "session, values, work", lines, names)
    return insert
