"""Turns a physical plan into the source of one Python function, and loads it.

For `SELECT title FROM stories JOIN votes ON story = stories.id WHERE user = ?` it is about:

    def bind(parameters):
        p0 = parameters[0]
        def f1(context):
            for r2 in context.read(c0, (p0,)):
                for r3 in context.read(c1, (r2[0],)):
                    yield (r3[1],)
        return f1

Plans of one shape have the same source, which is compiled only once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from time import perf_counter
from typing import TypeAlias

from noria.execution.context import TICK_ROWS
from noria.execution.plan import Columns, Consumer, Function, PhysicalPlan, Pipeline, RowSource
from noria.values.codegen import Code, Emitter, as_tuple
from noria.values.compiler import emit_result
from noria.values.expressions import Call, Column, Expr
from noria.values.functions import is_volatile
from noria.values.functions.logic import condition
from noria.values.functions.registry import EMITTERS
from noria.values.keys import canonical
from noria.values.rows import picker
from noria.values.types import Parameters, Row

Run: TypeAlias = Callable[..., Iterable[Row]]
"""From an execution context, and a tuple of arguments if the plan has any, to rows."""

_MOST_FUSED = 8
"""Operators in one function. Python allows only 20 loops inside one another."""
_ROW_COUNTER = cycle(range(TICK_ROWS))
"""Inner loops share it and tick at each 0, so that many short loops pause as one long one does."""


@dataclass
class OperatorCounters:
    """What EXPLAIN ANALYZE shows of one operator. The time includes that of its inputs."""

    runs: int = 0
    rows: int = 0
    seconds: float = 0.0

    def count(self, rows: Iterator[Row | None]) -> Iterator[Row | None]:
        self.runs += 1
        started = perf_counter()
        for row in rows:
            self.seconds += perf_counter() - started
            self.rows += row is not None
            yield row
            started = perf_counter()
        self.seconds += perf_counter() - started


@dataclass(frozen=True)
class CompiledPlan:
    plan: PhysicalPlan
    outputs: Columns
    arguments: Columns | None = None
    """The columns that the plan takes from its caller."""
    counters: dict[PhysicalPlan, OperatorCounters] | None = None
    """If given, each operator counts its rows and time here."""

    @cached_property
    def bind(self) -> Callable[[Parameters], Run]:
        writer = self._writer(hoisting=True)
        bind: Callable[[Parameters], Run] = writer.load(lambda values: self._unhoisted(values))
        return bind

    @property
    def source(self) -> str:
        return self._writer(hoisting=True).source()

    @cached_property
    def _unhoisted(self) -> Callable[[Parameters], Run]:
        bind: Callable[[Parameters], Run] = self._writer(hoisting=False).load(None)
        return bind

    def _writer(self, hoisting: bool) -> PlanWriter:
        writer = PlanWriter(hoisting, self.counters)
        writer.main(self.plan, self.outputs, self.arguments)
        return writer


@dataclass
class _Scope:
    """One function that is being written."""

    around: _Scope | None
    yields_steps: bool = False
    lines: list[str] = field(default_factory=list)
    indent: int = 1
    loops: int = 0
    """Those around the present line that may run more than once."""
    operators: int = 0
    """How many are fused at the present line."""
    values: dict[int, str] = field(default_factory=dict)
    """The code for each column that is in scope, by its id."""
    whole_rows: dict[str, str] = field(default_factory=dict)
    """For the code that would copy a row, the row's own name."""
    borrowed: dict[str, str] = field(default_factory=dict)
    """Its parameters, each with the code for its value in the scope around."""


class PlanWriter(Emitter):
    def __init__(
        self, hoisting: bool, counters: dict[PhysicalPlan, OperatorCounters] | None
    ) -> None:
        super().__init__(EMITTERS, is_volatile, hoisting)
        self._counters = counters
        self._scope = _Scope(None)

    def main(self, plan: PhysicalPlan, outputs: Columns, arguments: Columns | None) -> None:
        if arguments is not None:
            self._name_row("arguments", arguments)
        if self._counters is not None or self._is_source_of(plan, outputs):
            self._line(f"return {self.stream(plan, outputs)}")
        elif plan.estimate.unique:  # a list costs less than a generator
            self._line(f"return {self.collect(plan, outputs)}")
        else:
            self.produce(plan, lambda: self._line(f"yield {self.row(outputs)}"))
        self._finish("run", ["context"] if arguments is None else ["context", "arguments"])
        self.result = "run"

    # Expressions

    def column(self, id: int) -> str:
        return self._find(self._scope, id)

    def subexpression(self, call: Call) -> str:
        with self._function() as function:
            self._line(f"return {self.code(call).value}")
        return function.call

    def value(self, expression: Expr) -> str:
        return emit_result(self, expression).value

    def is_true(self, test: Expr) -> str:
        return condition(self, test).is_true

    def key(self, expression: Expr) -> Code:
        return self.operand(expression, canonical(expression.type))

    def row(self, columns: Sequence[Column]) -> str:
        copy = as_tuple([self.column(column.id) for column in columns])
        return self._scope.whole_rows.get(copy, copy)

    def define(self, columns: Sequence[Column], values: Sequence[Expr]) -> None:
        for column, expression in zip(columns, values, strict=True):
            text = self.value(expression)
            if isinstance(expression, Call) and not text.isidentifier():
                self._line(f"{(name := self.temporary())} = {text}")
                text = name
            self._scope.values[column.id] = text

    def function(self, columns: Sequence[Column], result: Callable[[], str]) -> str:
        with self._function("row") as function:
            self._name_row("row", columns)
            self._line(f"return {result()}")
        arguments = ", ".join([function.name, "context", *function.arguments])
        return f"partial({arguments})"

    # Statements

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self._line(head + ":")
        self._scope.indent += 1
        yield
        self._scope.indent -= 1

    def produce(self, plan: PhysicalPlan, consume: Consumer) -> None:
        is_deep = self._scope.operators >= _MOST_FUSED and isinstance(plan, Pipeline)
        if is_deep or self._counters is not None:
            self._loop(self.generator(plan, plan.columns).call, plan, consume)
        else:
            self._fuse(plan, consume)

    def collect(self, plan: PhysicalPlan, columns: Sequence[Column]) -> str:
        name = self.temporary()
        if self._is_source_of(plan, columns) and not self._scope.yields_steps:
            self._line(f"{name} = [*{self.stream(plan, columns)}]")
        else:
            self._line(f"{name} = []")
            self.produce(plan, lambda: self._line(f"{name}.append({self.row(columns)})"))
        return name

    def stream(self, plan: PhysicalPlan, columns: Sequence[Column]) -> str:
        if self._counters is not None or not self._is_source_of(plan, columns):
            return self.generator(plan, columns).call
        assert isinstance(plan, RowSource)
        if tuple(columns) == plan.columns:
            return plan.rows(self)
        pick = picker(map(plan.columns.index, columns))
        return f"map({self.constant(pick)}, {plan.rows(self)})"

    def generator(
        self, plan: PhysicalPlan, columns: Sequence[Column], yields_steps: bool = False
    ) -> Function:
        with self._function(yields_steps=yields_steps) as function:
            self._fuse(plan, lambda: self._line(f"yield {self.row(columns)}"))
        if self._counters is None:
            return function
        count = self.constant(self._counters.setdefault(plan, OperatorCounters()).count)
        measured = self.temporary()
        self.statements.append(f"def {measured}(*all): return {count}({function.name}(*all))")
        return Function(measured, function.arguments)

    def _fuse(self, plan: PhysicalPlan, consume: Consumer) -> None:
        scope = self._scope
        scope.operators += 1
        if isinstance(plan, Pipeline):
            plan.produce(self, consume)
        else:
            assert isinstance(plan, RowSource)
            self._loop(plan.rows(self), plan, consume)
        scope.operators -= 1

    def _loop(self, rows: str, plan: PhysicalPlan, consume: Consumer) -> None:
        scope, name = self._scope, self.temporary("r")
        repeats = not plan.estimate.unique
        with self.block(f"for {name} in {rows}"):
            if repeats and scope.yields_steps:
                self._line("yield None")
            elif repeats and (scope.loops or scope.around or not plan.ticks):
                self._line(f"if not next({self.constant(_ROW_COUNTER)}): context.tick()")
            scope.loops += repeats
            self._name_row(name, plan.columns)
            consume()
            scope.loops -= repeats

    def _is_source_of(self, plan: PhysicalPlan, columns: Sequence[Column]) -> bool:
        return isinstance(plan, RowSource) and set(columns) <= set(plan.columns)

    # Scopes

    @contextmanager
    def _function(self, *own: str, yields_steps: bool = False) -> Iterator[Function]:
        """All functions stand side by side, since Python also limits how far code is indented."""
        function, around = Function(self.temporary("f"), []), self._scope
        self._scope = scope = _Scope(around, yields_steps)
        yield function
        self._finish(function.name, ["context", *scope.borrowed, *own])
        self._scope = around
        function.arguments.extend(scope.borrowed.values())

    def _finish(self, name: str, parameters: list[str]) -> None:
        self.statements += [f"def {name}({', '.join(parameters)}):", *self._scope.lines]

    def _find(self, scope: _Scope, id: int) -> str:
        if id not in scope.values:
            assert scope.around is not None, f"column {id} is not in scope"
            scope.values[id] = name = self.temporary()
            scope.borrowed[name] = self._find(scope.around, id)
        return scope.values[id]

    def _name_row(self, name: str, columns: Sequence[Column]) -> None:
        items = [f"{name}[{place}]" for place in range(len(columns))]
        self._scope.values.update(zip([column.id for column in columns], items, strict=True))
        if items:
            self._scope.whole_rows[as_tuple(items)] = name

    def _line(self, text: str) -> None:
        self._scope.lines.append(" " * self._scope.indent + text)
