"""The local tables of a followed database, and the position that they are at.

The position is written in the same batch as the rows, so each transaction applies exactly once.
A table that cannot go on is withdrawn from the catalog, which sends its queries upstream.
"""

from collections.abc import Callable, Collection, Iterable
from time import monotonic

from noria.cluster.following.binlog.copy_state import CopyState, encode_checkpoint
from noria.cluster.following.binlog.editing import Editors, TableEditor, orphans
from noria.cluster.following.binlog.events import (
    AFTER_FLAGS,
    ROWS,
    TABLE_MAP,
    TABLE_NUMBER,
    TYPE,
    Transaction,
    read_statement,
)
from noria.cluster.following.binlog.exclusions import Exclusions
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.binlog.rows import (
    Mismatch,
    RowReader,
    checks_foreign_keys,
    mapped_name,
)
from noria.cluster.following.binlog.statements import StatementEffect, effect_of_event, redefined
from noria.cluster.following.binlog.stream import Checkpoint
from noria.cluster.following.binlog.values import unfit_value
from noria.engine.catalog.relations import encode_definition, metadata_key
from noria.engine.database import Database
from noria.engine.scheduling import Signal
from noria.engine.state import SessionState
from noria.schema import Table
from noria.storage.log import CHECKPOINT_KEY

_MOST_TABLE_MAPS = 10_000

_Target = tuple[TableEditor, RowReader] | None


class Copy(CopyState):
    def __init__(
        self,
        local: Database,
        session: SessionState,
        database: str,
        flavor: Flavor,
        forget_rights: Callable[[], None],
    ) -> None:
        super().__init__(local, database, flavor)
        self._session, self._forget_rights = session, forget_rights
        self._editors = Editors(session)
        self._targets: dict[bytes, _Target] = {}
        """By the text of a table map."""
        self._withdrawn: set[str] = set()
        """By the next commit."""
        self._hidden: set[int] = set()
        self._hidden_until: Position | None = None
        self.exclusions = Exclusions()
        self._advanced = Signal()

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in self._shared.catalog.tables()}

    def unreadable(self) -> set[int]:
        tables = self._shared.catalog.tables() if self._withdrawn else ()
        return self._hidden | {table.id for table in tables if table.name in self._withdrawn}

    def wait_for(self, position: Position, session: SessionState, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not self.covers(position) and (left := deadline - monotonic()) > 0:
            session.scheduler.wait(self._advanced, left)
        return self.covers(position)

    def mapped_table(self, table_map: bytes, tables: Iterable[Table]) -> Table | None:
        fold = str.lower if self.ignores_case else str
        database, name = map(fold, mapped_name(table_map))
        if database != fold(self.database):
            return None
        return next((table for table in tables if fold(table.name) == name), None)

    def rewind(self) -> None:
        """Forget whatever is not committed, before a new stream."""
        self._editors.clear()
        self._targets.clear()
        self.exclusions.due = 0

    def start_over(self) -> None:
        self.rewind()
        self.exclusions = Exclusions()
        self._withdrawn.update(self.tables)
        self._commit(None)

    def add(self, tables: Collection[Table], checkpoint: Checkpoint, later: Position) -> None:
        """List tables that hold the rows of the checkpoint, and were read before `later`.

        A schema change in between may have shown another table, or other columns, under the name.
        So they are hidden until the stream has passed that point without withdrawing them.
        """
        self._hidden.update(table.id for table in tables)
        self._hidden_until = later
        self._forget_rights()
        self._commit(checkpoint, tables)

    def withdraw(self, name: str, reason: str) -> None:
        """Reads of the table stop now, and the next `apply` drops it. Any fiber may call this."""
        if name not in self._withdrawn:
            self._withdrawn.add(name)
            self.exclusions.postpone(name, reason)
            self._forget_rights()

    def apply(self, transactions: list[Transaction], checkpoint: Checkpoint) -> None:
        """They make one commit."""
        for _, events, _ in transactions:
            self._stage(events)
        if transactions or self._withdrawn:
            self._commit(checkpoint)

    def _stage(self, events: list[bytes]) -> None:
        mapped: dict[bytes, _Target] = {}
        for event in events:
            if event[TYPE] == TABLE_MAP:
                known = self._targets.get(event[AFTER_FLAGS:])
                mapped[event[TABLE_NUMBER]] = known or self._target(event)
            elif event[TYPE] not in ROWS:
                self._obey(event)
            elif (target := mapped.get(event[TABLE_NUMBER])) is not None:
                editor, reader = target
                name, cascades = editor.table.name, checks_foreign_keys(event)
                try:
                    for old, new in reader.changes(event) if name not in self._withdrawn else ():
                        editor.apply(old, new, cascades)
                except Mismatch as error:
                    self.withdraw(name, str(error))
                except ValueError as error:
                    self._refuse(name, unfit_value(error))
                self._session.tick()

    def _target(self, table_map: bytes) -> _Target:
        key = table_map[AFTER_FLAGS:]
        if key not in self._targets:
            table, target = self.mapped_table(table_map, self._shared.catalog.tables()), None
            if table is not None and table.name not in self._withdrawn:
                try:
                    target = self._editors.of(table), RowReader(table_map, table)
                except ValueError as error:
                    self._refuse(table.name, str(error))
            if len(self._targets) >= _MOST_TABLE_MAPS:
                self._targets.clear()
            self._targets[key] = target
        return self._targets[key]

    def _obey(self, event: bytes) -> None:
        match effect_of_event(event, self.database):
            case StatementEffect.ACCOUNTS:
                self._forget_rights()
            case StatementEffect.UNKNOWN_ROWS:
                for name in self.tables:
                    self.withdraw(name, "a change was logged without rows that Noria can read")
            case StatementEffect.SCHEMA:
                names = self.tables.keys() | self.exclusions.reasons.keys()
                changed = redefined(read_statement(event), self.database, names)
                self.exclusions.note_change(changed)
                self._withdrawn |= changed

    def _refuse(self, name: str, reason: str) -> None:
        self._withdrawn.add(name)
        self.exclusions.refuse(name, reason)

    def _tables_to_remove(self) -> list[Table]:
        if not self._withdrawn:
            return []
        tables, names = self.tables, self._withdrawn.copy()
        for name, reason in orphans([tables[name] for name in tables.keys() - names]).items():
            self.exclusions.explain(name, reason)
            names.add(name)
        return [tables[name] for name in names & tables.keys()]

    def _commit(self, checkpoint: Checkpoint | None, added: Collection[Table] = ()) -> None:
        withdrawn, removed = self._withdrawn.copy(), self._tables_to_remove()
        gone = {table.id for table in removed}
        changes = {t: rows for t, rows in self._editors.changes().items() if t.id not in gone}
        definitions: dict[str, bytes | None] = dict.fromkeys(map(metadata_key, removed))
        definitions |= {metadata_key(table): encode_definition(table) for table in added}
        stored = checkpoint and encode_checkpoint(checkpoint)
        self._session.wait_for_fills([*changes, *removed])
        if definitions:
            self._shared.commit(changes, "", definitions | {CHECKPOINT_KEY: stored})
        else:
            # Neither the catalog nor its history need see a commit that only moves the checkpoint.
            commit = self._shared.store.commit(changes, "", {CHECKPOINT_KEY: stored})
            self._shared.follow(commit, changes)
        self.reach(stored, self._shared.store.last_commit, checkpoint)
        self._withdrawn -= withdrawn
        self._editors.clear()
        for table in removed:
            self._shared.store.drop_rows(table)
            self.exclusions.due = 0  # a snapshot since its withdrawal has taken it for copied
        if definitions or withdrawn:
            self._editors.forget()
            self._targets.clear()
        shows = self._hidden_until is not None and self.covers(self._hidden_until)
        if shows:
            self._hidden, self._hidden_until = set(), None
        if removed or shows:
            self._forget_rights()
        if self._advanced.listeners:
            advanced, self._advanced = self._advanced, Signal()
            advanced.set()
