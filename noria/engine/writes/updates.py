"""UPDATE and DELETE, of one table or of several."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from noria.engine.results import Done
from noria.engine.state import SessionState, Shared
from noria.engine.transactions.key_lookups import KeyLookup, key_lookup
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.assignments import Assignments
from noria.engine.writes.editor import ROWS_BETWEEN_TICKS, Editor
from noria.engine.writes.keys import TableKeys
from noria.engine.writes.rows import BoundFormula, RowRules
from noria.engine.writes.sources import QuerySource
from noria.engine.writes.through_views import ViewCondition
from noria.errors.writes import ROW_MOVED, VIEW_CHECK_FAILED
from noria.sql.statements import Delete, Update, WriteTarget
from noria.values.settings import Settings
from noria.values.types import Key, Parameters, Row, Value


class TargetPlan:
    def __init__(self, target: WriteTarget, shared: Shared, settings: Settings) -> None:
        self.rules = RowRules(target.table, settings)
        self.keys = TableKeys(target.table, shared.catalog)
        self.start, self.end = target.offset, target.offset + target.table.width
        self.assignments = Assignments(target.assignments, self.rules, shared)
        assigned = self.assignments.slots
        self.timestamps = self.rules.timestamps(assigned) if assigned else []
        self.view = view = target.view
        self.view_check = ViewCondition(view.check, shared) if view and view.check else None


class PreparedChange:
    """The query runs to its end first, so that the statement never reads its own changes."""

    def __init__(self, statement: Update | Delete, shared: Shared, settings: Settings) -> None:
        targets, query = statement.targets, statement.query
        self._ignore = statement.ignore
        self.targets = [TargetPlan(target, shared, settings) for target in targets]
        self._tables = tuple(target.table for target in targets)
        self.source = key_lookup(query) or QuerySource(query, targets, shared)
        self._names_id = any(target.assignments.names_id for target in self.targets)
        if isinstance(statement, Update):
            self._step = self._update
            cascades = not all(
                each.keys.updates_in_place(each.assignments.slots) for each in self.targets
            )
        else:
            self._step = self._delete
            cascades = any(target.keys.cascades_deletes for target in self.targets)
        by_key = isinstance(self.source, KeyLookup)
        self._rows_may_change = not by_key and (cascades or len(set(self._tables)) < len(targets))
        """After the query has read them, and before their turn comes."""
        first, self.keys = self.targets[0], self.targets[0].keys
        self.changes_one_row = (
            by_key
            and len(targets) == 1
            and not (first.assignments.has_subquery or first.view_check)
        )

    def run(self, session: SessionState, parameters: list[Value]) -> Done:
        return session.transaction.write(self._tables, partial(self._step, session, parameters))

    def _results(
        self, session: SessionState, work: Workspace, parameters: Parameters
    ) -> Sequence[Row]:
        if isinstance(self.source, KeyLookup):
            return self.source.rows(work, parameters)
        return self.source.rows(session, work, parameters)

    def _update(self, session: SessionState, parameters: Parameters, work: Workspace) -> Done:
        results = self._results(session, work, parameters)
        matched = changed = 0
        for target in self.targets:
            editor = Editor(target.rules, target.keys, session, self._ignore)
            editor.work = work
            formulas = target.assignments.bind(editor, parameters)
            changes: Iterable[tuple[Row, list[Value]]]
            changes = self._assigned(target, editor, results, formulas, parameters)
            if target.assignments.has_subquery:
                changes = list(changes)  # so that no subquery reads what has been changed
            for old, row in changes:
                matched += 1
                if self._ignore:
                    changed += bool(editor.ignoring(editor.revise, old, row, target.timestamps))
                else:
                    changed += editor.revise(old, row, target.timestamps)
        return Done(
            matched if session.found_rows else changed,
            session.last_insert_id if self._names_id and matched else 0,
            update_summary(matched, changed, len(session.warnings)),
        )

    def _assigned(
        self,
        target: TargetPlan,
        editor: Editor,
        results: Sequence[Row],
        formulas: list[BoundFormula],
        parameters: Parameters,
    ) -> Iterator[tuple[Row, list[Value]]]:
        """Each row, and what the assignments make of it."""
        stays_in_view = target.view_check and target.view_check.bind(editor, parameters)
        for result, old in self._distinct(target, editor, results):
            inputs, row = list(result), list(old)
            for formula in formulas:
                editor.assign(row, (formula,), inputs)
                slot = formula[0][0]
                inputs[target.start + slot] = row[slot]
            if stays_in_view and target.view:
                editor.generate(row)
                inputs[target.start : target.end] = row
                if not stays_in_view(inputs):
                    if not self._ignore:
                        raise VIEW_CHECK_FAILED(target.view.name)
                    editor.warn(VIEW_CHECK_FAILED(target.view.name))
                    continue
            yield old, row

    def _delete(self, session: SessionState, parameters: Parameters, work: Workspace) -> Done:
        results = self._results(session, work, parameters)
        deleted = 0
        for target in self.targets:
            editor = Editor(target.rules, target.keys, session, self._ignore)
            editor.work = work
            for _, old in self._distinct(target, editor, results):
                deleted += 1
                if self._ignore:
                    editor.ignoring(editor.remove, old)
                else:
                    editor.remove(old)
            deleted -= editor.warnings
        return Done(deleted)

    def _distinct(
        self, target: TargetPlan, editor: Editor, results: Sequence[Row]
    ) -> Iterator[tuple[Row, Row]]:
        """Each row of the target once, with the first result that has it."""
        seen: set[Key] = set()
        for number, result in enumerate(results, 1):
            if not number % ROWS_BETWEEN_TICKS:
                editor.session.tick()
            row = result[target.start : target.end]
            key = target.keys.primary_key(row)
            if key in seen or None in key:
                continue
            seen.add(key)
            editor.number = len(seen)
            current = editor.current(row) if self._rows_may_change else row
            if current is not None:
                yield result, current
            elif target.assignments.slots:
                raise ROW_MOVED(target.keys.table.name)


def update_summary(matched: int, changed: int, warnings: int) -> str:
    return f"Rows matched: {matched}  Changed: {changed}  Warnings: {warnings}"
