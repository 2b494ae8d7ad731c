"""Turns expressions into the source of a Python function.

For `a + ? > 3` as a predicate, the source is about:

    def make(constants, unhoisted):
        c0, c1 = constants
        def bind(parameters):
            p0 = parameters[0]
            return lambda row: (t1 := row[0]) is not None and p0 is not None and t1 + p0 > c1
        return bind

Values reach the function only as `constants`, so queries of one shape share its compiled code.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from noria.errors import NOT_SUPPORTED, SqlError
from noria.values.evaluation import current
from noria.values.expressions import Call, Column, Constant, Expr, Parameter
from noria.values.lengths import LARGE_LENGTH, checked
from noria.values.types import Kind, Value

_MAX_DEPTH = 16
"""Deeper parts become functions of their own: Python's parser limits nesting."""
_MAX_REMEMBERED_SOURCE = 8192
_HOISTED = """\
  row, context, evaluation = None, None, current()
  noticed, kept = evaluation.noticed, len(evaluation.warnings)
  try:
{}
  except SqlError:
   evaluation.noticed += 1
  if noticed != evaluation.noticed:
   evaluation.noticed, evaluation.warnings[kept:] = noticed, ()
   return unhoisted(parameters)"""


class Code(NamedTuple):
    """A value, which is NULL unless all the guards hold."""

    text: str
    """Evaluated only after the guards, which may bind names for it. It needs no parentheses."""
    guards: tuple[str, ...] = ()
    nullable: bool = False
    """Whether the text itself may give None."""
    boolean: bool = False
    """Whether the text is to be read as true or false, for 1 or 0."""
    truth: str | None = None
    """A shorter way to say that the value is TRUE, with no guards."""

    @property
    def value(self) -> str:
        text = f"(1 if {self.text} else 0)" if self.boolean else self.text
        return f"({text} if {' and '.join(self.guards)} else None)" if self.guards else text

    @property
    def is_true(self) -> str:
        return self.truth or every([*self.guards, self.text])


def every(conditions: Iterable[str]) -> str:
    return f"({' and '.join(conditions) or 'True'})"


def some(conditions: Iterable[str]) -> str:
    return f"({' or '.join(conditions) or 'False'})"


def as_tuple(parts: Iterable[str]) -> str:
    return "(" + "".join([part + ", " for part in parts]) + ")"


def guards_of(codes: Iterable[Code]) -> tuple[str, ...]:
    return tuple([guard for code in codes for guard in code.guards])


class Emitter:
    """Collects one function's source. What no column affects is hoisted to `bind`."""

    arguments = "parameters"
    """Those of `bind`."""

    def __init__(
        self,
        emitters: Mapping[str, Callable[["Emitter", Call], Code]],
        is_volatile: Callable[[str], bool],
        hoisting: bool,
    ) -> None:
        self._emitters, self._is_volatile, self._hoisting = emitters, is_volatile, hoisting
        self._constants: list[Any] = []
        self._parameters: set[int] = set()
        self._hoisted: list[str] = []
        self.statements: list[str] = []
        """Definitions of functions, which `result` may use."""
        self.result = ""
        """What `bind` returns."""
        self._fixed: dict[int, tuple[bool, Expr]] = {}
        self._names = 0
        self._depth = 0

    def constant(self, value: Any) -> str:
        self._constants.append(value)
        return f"c{len(self._constants) - 1}"

    def temporary(self, letter: str = "t") -> str:
        self._names += 1
        return f"{letter}{self._names}"

    def column(self, id: int) -> str:
        return f"row[{id:d}]"

    def subexpression(self, call: Call) -> str:
        """The call, as a function of its own."""
        name = self.temporary("f")
        self.statements.append(f"def {name}(row): return {self.code(call).value}")
        return f"{name}(row)"

    def code(self, expression: Expr) -> Code:
        if isinstance(expression, Column):
            return Code(self.column(expression.id), nullable=True)
        if isinstance(expression, Constant):
            return Code(self.constant(expression.value), nullable=expression.value is None)
        if isinstance(expression, Parameter):
            self._parameters.add(expression.index)
            return Code(f"p{expression.index:d}", nullable=True)
        if not isinstance(expression, Call) or expression.function not in self._emitters:
            raise NOT_SUPPORTED(getattr(expression, "function", "a subquery in this place"))
        if self._hoisting and self.is_fixed(expression):
            return self._hoist(lambda: self.code(expression))
        if self._depth >= _MAX_DEPTH:
            self._depth = 0
            text, self._depth = self.subexpression(expression), _MAX_DEPTH
            return Code(text, nullable=True)
        self._depth += 1
        code = self._emitters[expression.function](self, expression)
        self._depth -= 1
        return code

    def limited(self, call: Call, code: Code) -> Code:
        """The same value, unless it is a string past the limit on length."""
        if call.type.kind not in (Kind.TEXT, Kind.BINARY, Kind.JSON):
            return code
        name, check = self.temporary(), self.constant(partial(checked, call.function))
        is_short = f"({name} := {code.text}) is None or len({name}) <= {LARGE_LENGTH}"
        return Code(f"({name} if {is_short} else {check}({name}))", code.guards, nullable=True)

    def named(self, code: Code) -> Code:
        """The same value, as a name that is not None and may be used many times."""
        if code.text.isidentifier() and not code.boolean:
            check = (f"{code.text} is not None",) if code.nullable else ()
            return Code(code.text, code.guards + check)
        name, text = self.temporary(), Code(code.text, boolean=code.boolean).value
        return Code(name, (*code.guards, f"({name} := {text}) is not None"))

    def operand(self, expression: Expr, through: Callable[[Value], Any] | None = None) -> Code:
        """A name for the expression's value, after a conversion that is hoisted if it can be."""
        if through is None:
            return self.named(self.code(expression))
        if self._hoisting and self.is_fixed(expression):
            return self.named(self._hoist(lambda: self.apply(through, [expression])))
        return self.named(self.apply(through, [expression]))

    def apply(
        self, function: Callable[..., Value], arguments: Sequence[Expr], accepts_null: bool = False
    ) -> Code:
        if accepts_null:
            texts, guards = [self.code(argument).value for argument in arguments], guards_of([])
        else:
            operands = [self.operand(argument) for argument in arguments]
            texts, guards = [operand.text for operand in operands], guards_of(operands)
        return Code(f"{self.constant(function)}({', '.join(texts)})", guards, nullable=True)

    def is_fixed(self, expression: Expr) -> bool:
        """Whether the value is the same for every row."""
        known, pending = self._fixed, [expression]
        while pending:
            part = pending.pop()
            if id(part) in known:
                continue
            if not isinstance(part, Call):
                known[id(part)] = isinstance(part, Constant | Parameter), part
            elif unknown := [each for each in part.arguments if id(each) not in known]:
                pending += [part, *unknown]
            else:
                fixed = all(known[id(each)][0] for each in part.arguments)
                known[id(part)] = fixed and not self._is_volatile(part.function), part
        return known[id(expression)][0]

    def source(self) -> str:
        lines = [
            "def make(constants, unhoisted):",
            f" [{', '.join([f'c{at}' for at in range(len(self._constants))])}] = constants",
            f" def bind({self.arguments}):",
            *[f"  p{at} = parameters[{at}]" for at in sorted(self._parameters)],
            *["  " + statement for statement in self.statements],
            *([_HOISTED.format("\n".join(self._hoisted))] if self._hoisted else []),
            f"  return {self.result}",
            " return bind",
        ]
        return "\n".join(lines)

    def load(self, unhoisted: Callable[..., Any] | None) -> Any:
        """The function that binds parameters and gives `result`.

        If a hoisted part fails or warns, `unhoisted` binds instead: the part may never be reached.
        """
        source = self.source()
        load = _load_remembered if len(source) <= _MAX_REMEMBERED_SOURCE else _load
        return load(source)(self._constants, unhoisted)

    def _hoist(self, emit: Callable[[], Code]) -> Code:
        self._hoisting = False
        value = emit().value
        self._hoisting = True
        name = self.temporary()
        self._hoisted.append(f"   {name} = {value}")
        return Code(name, nullable=True)


def _load(source: str) -> Any:
    # A traceback asks the loader for the source, so that it can show the generated lines.
    loader = SimpleNamespace(get_source=lambda name: source)
    namespace: dict[str, Any] = {"SqlError": SqlError, "current": current, "partial": partial}
    namespace.update(__name__="generated", __loader__=loader)
    exec(compile(source, f"{hash(source):x}/generated", "exec"), namespace)
    return namespace["make"]


_load_remembered = lru_cache(maxsize=2048)(_load)
