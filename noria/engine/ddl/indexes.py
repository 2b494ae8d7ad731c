"""Automatic indexes: built for upqueries while writers go on, and never in a user's way.

They take no lock. One whose table a schema statement starts on is given up, and can be asked for
again later.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from noria.engine.catalog.relations import encode_definition, metadata_key
from noria.engine.state import SessionState
from noria.schema import Index, IndexPart, Table


def add_automatic_index(session: SessionState, table_id: int, slots: Sequence[int]) -> Index | None:
    """Returns an index that starts with these slots, or None if the table changed meanwhile."""
    store, table = session.shared.store, session.shared.catalog.table(table_id)
    if table is None or not _undisturbed(session, table) or not table.by_slot.keys() >= set(slots):
        return None
    for index in (table.primary, *table.indexes):
        if index.holds_whole_values and index.slots[: len(slots)] == tuple(slots):
            return index
    id = store.new_id()
    index = Index(id, f"automatic_{id}", tuple(map(IndexPart, slots)), automatic=True)
    with ExitStack() as undo:
        undo.callback(store.drop_index, table, index)
        with closing(store.build_index(table, index)) as steps:  # type: ignore[type-var]
            for _ in steps:
                session.tick()
                if not _undisturbed(session, table):
                    return None
        if not _commit_indexes(session, table, (*table.indexes, index)):
            return None
        undo.pop_all()
    return index


def drop_automatic_index(session: SessionState, table_id: int, index_id: int) -> bool:
    """Returns whether it is gone. It stays while a schema statement is at work on its table."""
    table = session.shared.catalog.table(table_id)
    if table is None:
        return True
    kept = tuple(index for index in table.indexes if index.id != index_id or not index.automatic)
    return kept == table.indexes or _commit_indexes(session, table, kept)


def _undisturbed(session: SessionState, table: Table) -> bool:
    catalog = session.shared.catalog
    return catalog.table(table.id) is table and table.id not in catalog.changing


def _commit_indexes(session: SessionState, table: Table, indexes: tuple[Index, ...]) -> bool:
    session.wait_for_fills([table])
    if not _undisturbed(session, table):
        return False
    encoded = encode_definition(replace(table, indexes=indexes))
    session.commit({}, {metadata_key(table): encoded})
    return True
