"""EXPLAIN: how a query's result is kept up to date, and the plan that computes it."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

from noria import errors
from noria.dataflow.graph import Graph
from noria.dataflow.operators import ReaderLookup, StateLookup, UpqueryCall
from noria.engine.reads.select import Read
from noria.engine.results import Result, ResultSet
from noria.engine.session import Session
from noria.engine.state import run_command
from noria.errors import admin
from noria.execution.compiler import CompiledPlan, OperatorCounters
from noria.execution.context import ExecutionContext
from noria.execution.operators.aggregates import HashAggregate
from noria.execution.operators.recursion import Recursion
from noria.execution.operators.sorts import WindowAggregate
from noria.execution.plan import PhysicalPlan
from noria.planner.upqueries import Upqueries
from noria.sql.commands.caches import Explain, ExplainLast
from noria.sql.statements import ResultColumn
from noria.values.types import Row, Value, varchar

_PLAN = tuple(ResultColumn(name, varchar(1024)) for name in ("operator", "maintenance", "detail"))
_TEXT = (ResultColumn("EXPLAIN", varchar(16_383)),)
_LAST = tuple(ResultColumn(name, varchar(1024)) for name in ("served", "reason", "statement"))

_RECOMPUTED_FOR: dict[type[PhysicalPlan], str] = {
    Recursion: "recursion has no delta rule",
    HashAggregate: "an aggregate depends on a parameter that is not a key",
    WindowAggregate: "a window depends on a parameter that is not a key",
}


@run_command.register
def _explain(command: Explain, session: Session) -> Result:
    read, parameters = _query(command.statement, session)
    if command.format == "CODE":
        plans = _with_upqueries(_compiled(read, parameters, session))
        return ResultSet(_TEXT, [(compiled.source,) for compiled in plans])
    rows = list((_analyzed if command.analyze else _planned)(read, parameters, session))
    if command.format == "TREE":
        lines = (f"{name} ({': '.join(filter(None, notes))})" for name, *notes in rows)
        return ResultSet(_TEXT, [("\n".join(lines),)])
    if command.format == "JSON":
        names = [column.name for column in _PLAN]
        operators = [dict(zip(names, row, strict=True)) for row in rows]
        return ResultSet(_TEXT, [(json.dumps({"operators": operators}, indent=2),)])
    return ResultSet(_PLAN, rows)


def _query(statement: str, session: Session) -> tuple[Read, list[Value]]:
    template, parameters = session.find(statement, None)
    if template.read is None:
        raise errors.NOT_SUPPORTED("EXPLAIN of a statement other than SELECT")
    account = session.shared.accounts.rights_of(session.account)
    # A plan names what is behind a SQL view, so the definer's rights are not enough.
    if not all(
        need.privilege in account.privileges(need.database, need.table)
        for need in template.bound.needs
    ):
        raise admin.VIEW_NOT_EXPLAINED()
    return template.read, parameters


def _compiled(read: Read, parameters: list[Value], session: Session) -> CompiledPlan:
    if read.obstacle is not None:
        return read.stored.executable.plan_for(parameters)
    # A graph of its own, so that explaining a query does not give it a view.
    graph = Graph(session.shared.store, Upqueries(session.shared.statistics))
    return read.cached.variants(parameters).plan(parameters, graph).answer_plan()


def _upquery(plan: PhysicalPlan) -> CompiledPlan | None:
    """What a lookup in the graph's state runs at a hole."""
    match plan:
        case ReaderLookup():
            return plan.open_reader().parent_plan
        case StateLookup():
            return plan.node.parent_plan
    return plan.upquery if isinstance(plan, UpqueryCall) else None


def _with_upqueries(compiled: CompiledPlan) -> Iterator[CompiledPlan]:
    yield compiled
    for upquery in filter(None, map(_upquery, compiled.plan.walk())):
        yield from _with_upqueries(upquery)


def _planned(read: Read, parameters: list[Value], session: Session) -> Iterator[Row]:
    plan = _compiled(read, parameters, session).plan
    if read.obstacle is not None:
        yield "Query", "uncached", f"It runs at each read: {read.obstacle}."
        yield from _lines(plan, "uncached")
        return
    if reasons := sorted({_RECOMPUTED_FOR[k] for k in _on_read(plan) if k in _RECOMPUTED_FOR}):
        detail = f"It runs again over cached inputs when one changes: {'; '.join(reasons)}."
        yield "Query", "recomputed", detail
    else:
        yield "Query", "deltas", "It is maintained by deltas."
    yield from _lines(plan, "on read")


def _analyzed(read: Read, parameters: list[Value], session: Session) -> Iterator[Row]:
    counters: dict[PhysicalPlan, OperatorCounters] = {}
    compiled = replace(read.stored.executable.plan_for(parameters), counters=counters)
    rows, _ = read.stored.snapshot(session)
    context = ExecutionContext(rows, session.tick)
    deque(compiled.bind(parameters)(context), maxlen=0)
    yield "Query", "uncached", "It was run from storage, as it is when no view has its result."
    yield from _lines(compiled.plan, "", counters)


@run_command.register
def _explain_last(command: ExplainLast, session: Session) -> Result:
    bound, served = session.previous.bound, session.previous.served
    text = "" if bound is None else bound.text
    if served in ("hit", "miss"):
        return ResultSet(_LAST, [(f"view {served}", "", text)])
    return ResultSet(_LAST, [("uncached", served, text) if served else ("not a read", "", text)])


def _on_read(plan: PhysicalPlan) -> Iterator[type[PhysicalPlan]]:
    if not isinstance(plan, ReaderLookup):
        yield type(plan)
        for input in plan.inputs():
            yield from _on_read(input)


def _lines(
    plan: PhysicalPlan,
    maintenance: str,
    counters: Mapping[PhysicalPlan, OperatorCounters] | None = None,
) -> Iterator[Row]:
    return (line for _, line in plan_lines(plan, maintenance, counters))


def plan_lines(
    plan: PhysicalPlan,
    maintenance: str,
    counters: Mapping[PhysicalPlan, OperatorCounters] | None = None,
    depth: int = 1,
) -> Iterator[tuple[PhysicalPlan, Row]]:
    """Each operator, with its row of EXPLAIN."""
    name, detail = plan.describe()
    inputs = [upquery.plan] if (upquery := _upquery(plan)) else plan.inputs()
    maintenance = "deltas" if isinstance(plan, ReaderLookup) else maintenance
    rows, cost, _, setup, *_ = plan.estimate
    notes = [detail, f"estimated rows: {max(rows, 1):.0f}", f"cost: {cost + setup:.0f}"]
    if counters is not None:
        actual = counters.get(plan, OperatorCounters())
        notes += f"rows: {actual.rows}", f"loops: {actual.runs}", f"ms: {actual.seconds * 1e3:.3f}"
    yield plan, ("  " * depth + name, maintenance, "; ".join(filter(None, notes)))
    for input in inputs:
        yield from plan_lines(input, maintenance, counters, depth + 1)
