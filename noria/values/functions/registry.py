"""The table of SQL functions, and the decorators that add to it.

A plain function declares what its arguments are converted to. It is not called if one of them is
NULL, and it may return None. Its Python signature gives its arity, defaults and `*rest` included;
the last of `takes` repeats.

    @function("REPEAT", takes=(Takes.STRING, Takes.INTEGER), returns=same_string)
    def repeat(text: AnyStr, count: int) -> AnyStr:
        return text * count

`returns` is a type, or a function from the `CallSite` of the call to a type. A fixed text type gets
the connection's collation, and yields to a column's as a literal does.

A function whose work depends on types, options or settings is `specialized`: it gets the typed
`Call` once, and returns what is called for each row. `options` puts settings into the call.

    @specialized("FROM_UNIXTIME", takes=(Takes.DECIMAL,), returns=types.datetime(),
                 options=lambda site: (site.settings.time_zone,))
    def from_unixtime(call: Call) -> Callable[[Decimal], datetime]: ...

A function that is spelled with others, or that types itself, is `rewritten`:

    @rewritten("ISNULL", arity=1)
    def is_null(site: Site) -> Expr:
        return site.call("IS NULL", *site.arguments)

A function reports a bad argument with `evaluation.warn`. `lengths` bounds the size of its result.

A DECIMAL argument may have more digits than its type's scale, as a quotient does. A DECIMAL result
is rounded to its scale by the compiler, unless its type has `hidden_digits`.
`noria.values.numeric` has the contexts.
"""

import enum
import inspect
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypedDict, TypeVar, Unpack

from noria.errors import NOT_SUPPORTED
from noria.errors.values import WRONG_ARGUMENT_COUNT
from noria.values import types
from noria.values.codegen import Code, Emitter
from noria.values.coercion import casts
from noria.values.coercion.conversions import NUMBERS, TEMPORALS
from noria.values.expressions import Call, Expr
from noria.values.settings import Settings
from noria.values.text.collations import LITERAL
from noria.values.types import Kind, SqlType, Value

MANY = sys.maxsize
"""The upper arity of a function that takes any number of arguments."""


class Takes(enum.Enum):
    """What an argument is converted to. One that cannot be converted becomes NULL."""

    ANY = "as it is"
    INTEGER = "int, rounded"
    DECIMAL = "Decimal"
    DOUBLE = "float"
    NUMBER = "int, Decimal or float: what arithmetic would make of it"
    TEXT = "str"
    BINARY = "bytes, in the argument's own character set"
    STRING = "str; but bytes if the call's STRING arguments together are binary"
    DATE = "date or InvalidDate"
    DATETIME = "datetime or InvalidDatetime"
    COMPLETE_DATE = "as DATE, but not one with a zero month or day"
    COMPLETE_DATETIME = "as DATETIME, but not one with a zero month or day"
    TIME = "timedelta"
    MOMENT = "as it is, but JSON is unquoted, and an offset is moved to the session's zone"
    JSON = "a JSON document: text is parsed"


@dataclass(frozen=True, slots=True)
class CallSite:
    """One call of a function, while it is being typed."""

    name: str
    arguments: tuple[Expr, ...]
    """Converted as `takes` says."""
    settings: Settings
    options: tuple[Hashable, ...] = ()
    written: tuple[Expr, ...] = ()
    """The arguments before they were converted."""

    @property
    def types(self) -> list[SqlType]:
        return [argument.type for argument in self.arguments]

    def call(self, name: str, *arguments: Expr, options: tuple[Hashable, ...] = ()) -> Expr:
        return build(name, arguments, self.settings, options)


Implementation: TypeAlias = Callable[..., Value]
Returns: TypeAlias = SqlType | Callable[[CallSite], SqlType]
Arity: TypeAlias = int | tuple[int, int]
Needs: TypeAlias = Literal["now", "session"]


class Traits(TypedDict, total=False):
    accepts_null: bool
    """Call the function even if an argument is NULL."""
    volatile: bool
    """Evaluate it anew for each row, and never cache a query that has it."""
    needs: Needs
    """Comes as an extra first argument, which `takes` and the arity count like any other."""
    constant_arguments: Iterable[int]
    """The positions whose value decides the result's type: they come as Constant."""
    options: Callable[[CallSite], tuple[Hashable, ...]]
    """Gives options to append to the call's own."""


@dataclass(frozen=True, slots=True)
class Definition:
    arity: tuple[int, int]
    build: Callable[[CallSite], Expr]
    traits: Traits


FUNCTIONS: dict[str, Definition] = {}
EMITTERS: dict[str, Callable[[Emitter, Call], Code]] = {}
"""How each `Call.function` is compiled."""

_Plain = TypeVar("_Plain", bound=Implementation)
_Factory = TypeVar("_Factory", bound=Callable[[Call], Implementation])
_Builder = TypeVar("_Builder", bound=Callable[[CallSite], Expr])
_Emit = TypeVar("_Emit", bound=Callable[[Emitter, Call], Code])


def function(
    *names: str, takes: Sequence[Takes] = (), returns: Returns, **traits: Unpack[Traits]
) -> Callable[[_Plain], _Plain]:
    def register(implementation: _Plain) -> _Plain:
        declare = specialized(
            *names, takes=takes, returns=returns, arity=_arity_of(implementation), **traits
        )
        declare(lambda call: implementation)
        return implementation

    return register


def specialized(
    *names: str,
    takes: Sequence[Takes] = (),
    returns: Returns,
    arity: Arity | None = None,
    **traits: Unpack[Traits],
) -> Callable[[_Factory], _Factory]:
    """The arity is the length of `takes` unless it is given. Calls are named by the first name."""

    def typed(site: CallSite) -> Expr:
        site = replace(site, arguments=_converted(site, takes))
        result = returns(site) if callable(returns) else _fixed_type(returns, site.settings)
        options = site.options + (traits["options"](site) if "options" in traits else ())
        return Call(names[0], site.arguments, result, options)

    def register(factory: _Factory) -> _Factory:
        rewritten(*names, arity=len(takes) if arity is None else arity, **traits)(typed)
        implements(names[0], accepts_null=traits.get("accepts_null", False))(factory)
        return factory

    return register


def rewritten(
    *names: str, arity: Arity, **traits: Unpack[Traits]
) -> Callable[[_Builder], _Builder]:
    def register(builder: _Builder) -> _Builder:
        bounds = (arity, arity) if isinstance(arity, int) else arity
        FUNCTIONS.update(dict.fromkeys(names, Definition(bounds, builder, traits)))
        return builder

    return register


def implements(name: str, accepts_null: bool = False) -> Callable[[_Factory], _Factory]:
    """Give the implementation of a `Call` that a `rewritten` function builds by hand."""

    def register(factory: _Factory) -> _Factory:
        EMITTERS[name] = lambda emitter, call: emitter.limited(
            call, emitter.apply(factory(call), call.arguments, accepts_null)
        )
        return factory

    return register


def inlined(*names: str) -> Callable[[_Emit], _Emit]:
    """Give the Python source of a `Call`: for operators, which are too hot for a function call."""

    def register(emit: _Emit) -> _Emit:
        EMITTERS.update(dict.fromkeys(names, emit))
        return emit

    return register


def build(
    name: str, arguments: Sequence[Expr], settings: Settings, options: Sequence[Hashable] = ()
) -> Expr:
    definition = FUNCTIONS.get(name)
    if definition is None:
        raise NOT_SUPPORTED(name)
    least, most = definition.arity
    if not least <= len(arguments) <= most:
        raise WRONG_ARGUMENT_COUNT(name)
    written = tuple(arguments)
    return definition.build(CallSite(name, written, settings, tuple(options), written))


def same_string(site: CallSite) -> SqlType:
    """A result in the collation of the string arguments, or binary if they are."""
    strings = [type for type in site.types if type.kind in (Kind.TEXT, Kind.BINARY)]
    return casts.string_type(strings, site.settings, site.name)


def convert(argument: Expr, takes: Takes, settings: Settings) -> Expr:
    """One argument, converted as declaring it with `takes` would."""
    source = argument.type
    match takes:
        case Takes.ANY:
            return argument
        case Takes.MOMENT:
            if source.kind is Kind.JSON:
                argument = build("JSON_UNQUOTE", [argument], settings)
            return casts.in_session_zone(argument, settings)
        case Takes.NUMBER:
            target = casts.numeric_type(source)
        case Takes.DECIMAL:
            target = casts.decimal_type(source)
        case Takes.STRING:
            target = casts.string_type([source], settings)
        case Takes.TEXT:
            target = casts.text_type(source, settings)
        case Takes.COMPLETE_DATE | Takes.COMPLETE_DATETIME:
            wanted = Takes.DATE if takes is Takes.COMPLETE_DATE else Takes.DATETIME
            return casts.complete_date(convert(argument, wanted, settings), source)
        case Takes.DATE | Takes.DATETIME:
            is_date = takes is Takes.DATE
            target = types.DATE if is_date else types.datetime(casts.seconds_scale(source))
            if source.kind not in TEMPORALS:  # MONTH('2019-03-00') is 3 in every SQL mode
                settings = settings.without_modes("NO_ZERO_IN_DATE")
            if source.kind in NUMBERS:  # and MONTH(0) is 0
                settings = settings.without_modes("NO_ZERO_DATE")
        case Takes.TIME:
            target = types.time(casts.seconds_scale(source))
        case _:
            target = _TARGETS[takes]
    return casts.coerce(argument, target, settings)


_TARGETS = {
    Takes.INTEGER: types.BIGINT,
    Takes.DOUBLE: types.DOUBLE,
    Takes.BINARY: types.varbinary(),
    Takes.JSON: types.JSON,
}


def _converted(site: CallSite, takes: Sequence[Takes]) -> tuple[Expr, ...]:
    if not takes:
        return site.arguments
    settings, last = site.settings, len(takes) - 1
    pairs = [(argument, takes[min(at, last)]) for at, argument in enumerate(site.arguments)]
    strings = [argument for argument, wanted in pairs if wanted is Takes.STRING]
    shared = casts.string_type([each.type for each in strings], settings, site.name)
    casts.check_literals_fit(strings, settings, site.name.lower())
    return tuple(
        casts.coerce(argument, shared, settings)
        if wanted is Takes.STRING
        else convert(argument, wanted, settings)
        for argument, wanted in pairs
    )


def _fixed_type(type: SqlType, settings: Settings) -> SqlType:
    if type.kind is Kind.TEXT and type.collation == types.DEFAULT_COLLATION:
        return replace(type, collation=casts.text_collation(settings), coercibility=LITERAL)
    return type


def _arity_of(implementation: Implementation) -> tuple[int, int]:
    parameters = inspect.signature(implementation).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
    required = sum(each.default is each.empty for each in named)
    return required, len(named) if len(named) == len(parameters) else MANY
