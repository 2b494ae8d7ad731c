"""One generated function for a repeated write of one row, where nothing is out of the ordinary.

For `UPDATE stories SET votes = votes + 1 WHERE id = ?` it is about:

    def write(parameters, session, work):
        old = work.find(by_id, (parameters[0],), True)
        row = [*old]
        row[2] = store_votes(row[2] + 1, 1)
        work.put(stories, old, tuple(row))
        return Done(1)

It decides nothing about errors, warnings, waits, cascades or a change of key. At the first sign of
one it raises or gives None, before it has changed anything, and an `Editor` runs the statement from
its start. So it takes the locks that an editor would, in the same order, and it never pauses.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from noria.engine.admin.session_values import session_value
from noria.engine.results import Done
from noria.engine.transactions.key_lookups import KeyLookup
from noria.engine.transactions.workspace import RowWrite
from noria.engine.writes.foreign_keys import restricts
from noria.engine.writes.inserts import PreparedInsert
from noria.engine.writes.keys import TableKeys, UniqueKey
from noria.engine.writes.rows import Field, Formula, RowRules
from noria.engine.writes.updates import PreparedChange, update_summary
from noria.storage.building import duplicate_entry
from noria.storage.store import Store
from noria.values.codegen import Code, Emitter, some
from noria.values.compiler import emit_key, emit_result
from noria.values.expressions import Expr, Parameter
from noria.values.functions import is_volatile
from noria.values.functions.logic import condition
from noria.values.functions.registry import EMITTERS

_CHECKS_FOREIGN_KEYS = "if session.variables.get('foreign_key_checks')"


def compile_one_row(statement: PreparedInsert | PreparedChange, store: Store) -> RowWrite[Done]:
    """The statement must say that it `changes_one_row`."""
    if isinstance(statement, PreparedInsert):
        writer: _RowWriter = _InsertWriter(statement, store)
    else:
        writer = _ChangeWriter(statement)
    writer.statements += writer.lines
    write: RowWrite[Done] = writer.load(None)
    return write


class _RowWriter(Emitter):
    """In its code, `old` is the stored row, `row` the list being built, and `new` its tuple."""

    arguments = "parameters, session, work"
    null_id: str | None = None
    """What NULL and DEFAULT leave in the AUTO_INCREMENT column, if they ask for the next id."""

    def __init__(self, rules: RowRules, keys: TableKeys) -> None:
        super().__init__(EMITTERS, is_volatile, hoisting=False)
        self.rules, self.keys, self.lines = rules, keys, list[str]()
        self.table, self.done = self.constant(keys.table), self.constant(Done)
        self._indent, self._is_in_definition = 0, False

    def line(self, text: str) -> None:
        self.lines.append(" " * self._indent + text)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.line(head + ":")
        self._indent += 1
        yield
        self._indent -= 1

    def give_up_if(self, test: str) -> None:
        self.line(f"if {test}: return None")

    def end(self, result: str, *effects: str) -> None:
        """Make the changes and return. Nothing is undone, so only the first of them may raise."""
        self.give_up_if("session.frame.warnings")
        for line in (*effects, f"return {self.done}({result})"):
            self.line(line)

    def code(self, expression: Expr) -> Code:
        if self._is_in_definition and isinstance(expression, Parameter):
            wanted = self.constant(self.rules.session_values[expression.index])
            return Code(f"{self.constant(session_value)}(session, {wanted})", nullable=True)
        return super().code(expression)

    def value(self, expression: Expr, is_in_definition: bool = False) -> str:
        """The parameters of a table's own expression are not the statement's."""
        self._is_in_definition = is_in_definition
        text = emit_result(self, expression).value
        self._is_in_definition = False
        return text

    def store(self, field: Field, value: str) -> None:
        slot, store, required = field
        self.line(f"if (value := {value}) is not None:")
        self.line(f" row[{slot}] = {self.constant(store)}(value, 1)")
        null = self.null_id if self.keys.table.by_slot[slot].auto_increment else None
        self.line("else: return None" if required and not null else f"else: row[{slot}] = {null}")

    def assign(self, formulas: Iterable[Formula], are_in_definition: bool = False) -> None:
        for field, _, expression in formulas:
            column = self.keys.table.by_slot[field[0]]
            if expression is not None:
                self.store(field, self.value(expression, are_in_definition))
            elif column.default is not None:
                self.assign([self.rules.default(column)], True)
            else:
                self.store(field, self.constant(None))

    def check(self) -> None:
        self.assign(self.rules.generated, True)
        for check in self.rules.checks:
            self.give_up_if(f"{self.value(check.expression, True)} is not None")

    def differ(self, slots: Iterable[int]) -> str:
        return some(f"row[{slot}] != old[{slot}]" for slot in sorted(slots))

    def revise(
        self,
        assigned: Sequence[int],
        timestamps: list[Formula],
        results: tuple[str, str],
        *after: str,
    ) -> None:
        """As `Editor.revise`. The results are for an unchanged row and for a changed one."""
        self.assign(self.rules.generated, True)
        with self.block("if tuple(row) == old"):
            self.end(results[0], *after)
        self.assign(timestamps, True)
        self.check()
        if slots := self.keys.constrained & self.keys.changed_with(assigned):
            self.give_up_if(self.differ(slots))
        self.end(results[1], f"work.put({self.table}, old, tuple(row))", *after)


class _ChangeWriter(_RowWriter):
    def __init__(self, statement: PreparedChange) -> None:
        [target], source = statement.targets, statement.source
        assert isinstance(source, KeyLookup)
        super().__init__(target.rules, target.keys)
        if not target.assignments.slots:
            self._find(source, "0")
            self._delete()
            return
        none, same, changed = (repr(update_summary(*n, 0)) for n in ((0, 0), (1, 0), (1, 1)))
        self._find(source, f"0, 0, {none}")
        self.assign(target.assignments.formulas)
        if len(source.outputs) > target.end:
            self.line(f"del row[{target.end}:]")
        results = f"int(session.found_rows), 0, {same}", f"1, 0, {changed}"
        self.revise(target.assignments.slots, target.timestamps, results)

    def _find(self, source: KeyLookup, no_match: str) -> None:
        access = self.constant(source.access)
        self.line("row = ()")  # an expression too deep for one line is a function of the row
        if source.count is not None:
            self.give_up_if(f"not {self.value(source.count)}")
        self.give_up_if(f"None in (key := {emit_key(self, source.key)})")
        with self.block(f"if (row := work.find({access}, key, True)) is None"):
            self.end(no_match, f"work.keep_absent({access}, key)")
        for test in source.conditions:
            with self.block(f"if not {condition(self, test).is_true}"):
                self.end(no_match)
        if source.gives_stored_row:
            self.line("old, row = row, [*row]")
        else:
            self.line(f"row = [{', '.join(map(self.value, source.outputs))}]")
            self.line(f"old = tuple(row[:{self.keys.table.width}])")

    def _delete(self) -> None:
        links = [(not restricts(link.foreign_key.on_delete), link) for link in self.keys.children]
        for cascades, link in sorted(links, key=lambda pair: pair[0]):
            key, access = self.constant(link.key), self.constant(link.access)
            with self.block(f"{_CHECKS_FOREIGN_KEYS} and None not in (key := {key}(old))"):
                self.give_up_if(f"work.find({access}, key, {cascades})")
        self.end("1", f"work.put({self.table}, old, None)")


class _InsertWriter(_RowWriter):
    def __init__(self, statement: PreparedInsert, store: Store) -> None:
        self._plan = plan = statement.plan
        super().__init__(plan.rules, plan.keys)
        self._store = self.constant(store)
        self.null_id = "None" if plan.zero_is_an_id else "0"
        self._build(statement)
        self._id, self._use_new_id, use_id = "0", "pass", "pass"
        if plan.counter is not None:
            self._number(plan.counter)
            reserve = f"{self._store}.reserve_ids({self.table}, 1, {plan.largest_id})"
            # A duplicate uses up the id that it would have had, as in InnoDB.
            self._id, self._use_new_id = "id", f"if is_new: {reserve}"
            use_id = f"if is_new: session.last_insert_id = {reserve}"
        if self.keys.row_id is not None:
            self.line(f"row[{self.keys.row_id}] = {self._store}.next_row_id({self.table})")
        self.line("new = tuple(row)")
        for unique in self.keys.unique:
            key, access = self.constant(unique.key), self.constant(unique.access)
            # Each stored row has raised the counter, so none has an id that is yet to be given.
            may_exist = "" if unique in plan.unique_given_a_new_id else "id < next_id and "
            found = f"(old := work.find({access}, key, {plan.overwrites}))"
            with self.block(f"if {may_exist}None not in (key := {key}(new)) and {found}"):
                self._on_duplicate(unique)
        for link in self.keys.parents:
            self.line(f"{_CHECKS_FOREIGN_KEYS}: {self.constant(link.check)}(new, work.find)")
        effects = [f"work.put({self.table}, None, new)", use_id]
        if plan.counter is not None:
            effects.append(f"else: {self._store}.raise_next_id({self.table}, id + 1)")
        self.end(f"1, {self._id}", *effects)

    def _build(self, statement: PreparedInsert) -> None:
        self.line(f"row = {self.constant(self._plan.starting_row)}.copy()")
        if statement.rows_parameter is None:
            self.assign(statement.rows[0].formulas)
        else:
            self.give_up_if(f"len(rows := parameters[{statement.rows_parameter}]) != 1")
            self.line("values = rows[0]")
            for place, field in enumerate(statement.fields):
                self.store(field, f"values[{place}]")
        self.assign(self._plan.defaults, True)
        self.check()

    def _number(self, slot: int) -> None:
        """The next id is only looked at, so that giving up leaves no gap."""
        self.line(f"next_id = {self._store}.next_id({self.table})")
        with self.block(f"if is_new := (id := row[{slot}]) == {self.null_id}"):
            self.line(f"id = row[{slot}] = next_id")
        self.give_up_if(f"not 0 <= id <= {self._plan.largest_id}")

    def _on_duplicate(self, unique: UniqueKey) -> None:
        plan, keys = self._plan, self.keys
        if plan.on_duplicate:
            self.line("row = [*old, *new]")
            self.assign(plan.on_duplicate.formulas)
            self.line(f"del row[{keys.table.width}:]")
            id = "0" if plan.counter is None else f"old[{plan.counter}] % (1 << 64)"
            results = "int(session.found_rows)", f"2, {id}"
            self.revise(plan.on_duplicate.slots, plan.timestamps, results, self._use_new_id)
        elif plan.replace and unique is keys.unique[-1] and not keys.children:
            self.give_up_if(self.differ(keys.constrained))
            with self.block(f"if not {self.differ(keys.table.by_slot)}"):
                self.end(f"1, {self._id}")
            self.end(f"2, {self._id}", f"work.put({self.table}, old, new)")
        elif plan.ignore and not plan.replace:
            arguments = f"{self.table}, {self.constant(unique.definition)}, new"
            warn = f"session.warn({self.constant(duplicate_entry)}({arguments}))"
            self.end("0", warn, self._use_new_id)
        else:
            self.line("return None")
