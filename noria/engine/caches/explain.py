"""EXPLAIN: how a query's result is kept up to date, and the operators that do it."""

import json
from collections.abc import Iterator

from noria import errors
from noria.dataflow.graph import Graph
from noria.dataflow.lookups import Lookup
from noria.dataflow.operator import Operator
from noria.dataflow.operators.aggregate import Aggregate
from noria.dataflow.operators.apply import Apply
from noria.dataflow.operators.reader import Cached
from noria.dataflow.operators.recursive import Recursive
from noria.dataflow.operators.scan import Scan
from noria.dataflow.operators.window import Window
from noria.engine.results import Done, Result, ResultSet
from noria.engine.session import Session
from noria.engine.state import run_command
from noria.errors import admin
from noria.schema import TableColumn
from noria.sql.commands.caches import Explain, ExplainLast, FlushCaches
from noria.sql.statements import RequiredPrivilege, ResultColumn
from noria.values.types import Row, varchar

_PLAN = tuple(ResultColumn(name, varchar(1024)) for name in ("operator", "maintenance", "detail"))
_TEXT = (ResultColumn("EXPLAIN", varchar(16_383)),)
_LAST = tuple(ResultColumn(name, varchar(1024)) for name in ("served", "reason", "statement"))

_RECOMPUTED_FOR: dict[type[Operator], str] = {
    Recursive: "recursion has no delta rule",
    Aggregate: "an aggregate depends on a parameter that is not a key",
    Window: "a window depends on a parameter that is not a key",
    Apply: "a subquery depends on a parameter that is not a key",
}


@run_command.register
def _explain(command: Explain, session: Session) -> Result:
    rows = _plan(command.statement, session)
    if command.format == "TREE":
        lines = (f"{name} ({': '.join(filter(None, notes))})" for name, *notes in rows)
        return ResultSet(_TEXT, [("\n".join(lines),)])
    if command.format == "JSON":
        names = [column.name for column in _PLAN]
        operators = [dict(zip(names, row, strict=True)) for row in rows]
        return ResultSet(_TEXT, [(json.dumps({"operators": operators}, indent=2),)])
    return ResultSet(_PLAN, rows)


def _plan(statement: str, session: Session) -> list[Row]:
    template, parameters = session.find(statement, None)
    read = template.read
    if read is None:
        raise errors.NOT_SUPPORTED("EXPLAIN of a statement other than SELECT")
    account = session.shared.accounts.rights_of(session.account)
    # A plan names what is behind a SQL view, so the definer's rights are not enough.
    if not all(
        need.privilege in account.privileges(need.database, need.table)
        for need in template.bound.needs
    ):
        raise admin.VIEW_NOT_EXPLAINED()
    if read.obstacle is not None:
        summary = "Query", "uncached", f"It runs at each read: {read.obstacle}."
        return [summary, *_lines(read.executable.root, "uncached")]
    # A graph of its own, so that explaining a query does not give it a view.
    root = read.variants(parameters).plan(parameters, Graph(session.shared.store)).root
    root.route(Lookup())
    summary = "Query", "deltas", "It is maintained by deltas."
    if reasons := sorted({_RECOMPUTED_FOR[k] for k in _on_read(root) if k in _RECOMPUTED_FOR}):
        detail = f"It runs again over cached inputs when one changes: {'; '.join(reasons)}."
        summary = "Query", "recomputed", detail
    return [summary, *_lines(root, "on read")]


@run_command.register
def _explain_last(command: ExplainLast, session: Session) -> Result:
    text, served = session.previous
    if served in ("hit", "miss"):
        return ResultSet(_LAST, [(f"view {served}", "", text)])
    return ResultSet(_LAST, [("uncached", served, text) if served else ("not a read", "", text)])


@run_command.register
def _flush(command: FlushCaches, session: Session) -> Result:
    session.shared.accounts.check(session.account, RequiredPrivilege("RELOAD", "", ""))
    session.shared.graph.flush()
    return Done()


def _on_read(node: Operator) -> Iterator[type[Operator]]:
    if not isinstance(node, Cached):
        yield type(node)
        for used in node.uses:
            yield from _on_read(used)


def _column_name(column: TableColumn) -> str:
    return column.name or ("row id" if column.row_id else "indexed expression")


def _lines(node: Operator, maintenance: str, depth: int = 1) -> Iterator[Row]:
    name, detail = node.describe(), ""
    if isinstance(node, Cached):
        name, maintenance = "Reader", "deltas"
    elif isinstance(node, Scan):
        columns = [_column_name(node.table.by_slot[slot]) for slot in node.slots]
        indexes = [index.name for index in node.indexes.values()]
        detail = f"columns: {', '.join(columns) or 'none'}; indexes: {', '.join(indexes)}"
    yield "  " * depth + name, maintenance, detail
    for used in node.uses:
        yield from _lines(used, maintenance, depth + 1)
