"""Comparisons, BETWEEN, IN and LIKE. Their arguments stay as written until they are compiled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from noria.errors import WRONG_ARGUMENTS
from noria.errors.values import INCORRECT_VALUE
from noria.values import numeric, types
from noria.values.codegen import Code, Emitter, as_tuple, guards_of
from noria.values.coercion import casts
from noria.values.coercion.conversions import (
    DATES,
    NUMBERS,
    STRINGS,
    TEMPORALS,
    Converter,
    chain,
    converter,
)
from noria.values.coercion.domains import COMPARED_DATES, comparison_key, comparison_type, widener
from noria.values.expressions import Call, Column, Constant, Expr, Parameter
from noria.values.functions.logic import NEVER_NULL, connect, truth_type
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Takes,
    convert,
    implements,
    inlined,
    rewritten,
)
from noria.values.functions.temporal_comparisons import (
    is_column,
    is_fixed,
    with_temporals_converted,
)
from noria.values.keys import same_domain
from noria.values.settings import Settings
from noria.values.temporal import datetimes
from noria.values.temporal.invalid_dates import ZERO_DATETIME, has_zero_part
from noria.values.text import patterns
from noria.values.text.collations import SYSTEM
from noria.values.types import Kind, SqlType, Value

_PYTHON_OPERATORS = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def domain_of(arguments: Sequence[Expr], operation: str) -> SqlType:
    return comparison_type([argument.type for argument in arguments], operation)


def compared(emitter: Emitter, expression: Expr, domain: SqlType) -> Code:
    return emitter.operand(expression, comparison_key(expression, domain))


def _compare(left: Code, operator: str, right: Code) -> Code:
    return Code(f"({left.text} {operator} {right.text})", left.guards + right.guards, boolean=True)


@rewritten(*_PYTHON_OPERATORS, "<=>", arity=2)
def comparison(site: CallSite) -> Expr:
    domain_of(site.arguments, site.name)  # refuses an illegal mix of collations
    type = NEVER_NULL if site.name == "<=>" else truth_type(site.arguments)
    return Call(site.name, _read_constants(site), type)


def _read_constants(site: CallSite) -> tuple[Expr, ...]:
    """The arguments, with constants read as the YEAR or DATETIME that they are compared with.

    `widener` reads text for a session in UTC that does not allow invalid days.
    """
    zone, invalid_days = site.settings.time_zone, site.settings.temporal_mode.invalid_days
    has_year = any(type.name == "year" for type in site.types)
    kinds = {type.kind for type in site.types}
    is_local = zone != "+00:00" and Kind.DATETIME in kinds
    is_local = is_local or (invalid_days and not kinds.isdisjoint(DATES))

    def read(argument: Expr) -> Expr:
        if not isinstance(argument, Constant | Parameter):
            return argument
        if is_local and argument.type.kind is Kind.TEXT:
            return Call("LOCAL DATETIME", (argument,), types.datetime(6), (zone, invalid_days))
        if has_year and argument.type.kind in (*NUMBERS, Kind.TEXT):
            return Call("FULL YEAR", (argument,), argument.type)
        return argument

    arguments = with_temporals_converted(with_times_dated(site), site)
    _check_literals(arguments, site)
    first, *others = map(read, arguments)
    return _rounded_for(first, others), *[_rounded_for(other, [first]) for other in others]


def _check_literals(arguments: Sequence[Expr], site: CallSite) -> None:
    """MySQL converts a literal to the type that it is compared with before it reads a row."""
    literals, kinds = site.settings.literals, {argument.type.kind for argument in arguments}
    if kinds <= {*STRINGS, Kind.NULL}:
        casts.check_literals_fit(arguments, site.settings, site.name, compared=True)
    if literals is None or len(arguments) > 2 or site.settings.temporal_mode.invalid_days:
        return
    for literal, other in (arguments, arguments[::-1]):
        kind = other.type.kind
        is_checked = kind in DATES or (literals.is_strict and kind in NUMBERS and is_column(other))
        if is_checked and literal.type.kind is Kind.TEXT:
            # Blank text is a clean zero as a double, but not as a DECIMAL.
            read = (
                converter(literal.type, other.type)
                if kind is Kind.DECIMAL
                else widener(literal, domain_of(arguments, site.name))
            )
            assert read is not None
            if kind in DATES and not site.settings.temporal_mode.zero_parts:
                read = chain(read, _refuse_zero_parts) or read
            in_planning = kind in NUMBERS and other.type.name != "bigint"
            literals.check(literal, read, in_planning)


def _refuse_zero_parts(moment: Value) -> None:
    if has_zero_part(moment) and moment != ZERO_DATETIME:
        raise INCORRECT_VALUE("DATETIME", moment)


def _rounded_for(number: Expr, others: Sequence[Expr]) -> Expr:
    """Against doubles or text, MySQL makes a double of a number, which a long one does not survive.

    But a column keeps its digits against a constant or text, as it does when its index is used.
    """
    is_long = number.type.name in ("bigint", "decimal")

    def rounds(other: Expr) -> bool:
        if isinstance(number, Column):
            return other.type.kind is Kind.DOUBLE and not is_fixed(other)
        return other.type.kind in (Kind.DOUBLE, Kind.TEXT)

    if is_long and all(map(rounds, others)):
        return Call(
            "NEAREST DOUBLE", (number,), replace(types.DOUBLE, nullable=number.type.nullable)
        )
    return number


@implements("NEAREST DOUBLE")
def read_nearest_double(call: Call) -> Converter:
    return float if call.arguments[0].type.kind is Kind.INTEGER else numeric.to_double


@implements("NEAREST DOUBLE LIST")
def read_nearest_doubles(call: Call) -> Converter:
    return _for_each(read_nearest_double(call))


def without_json(arguments: Sequence[Expr], settings: Settings) -> list[Expr]:
    """Unlike `=`, BETWEEN and CASE take JSON as its number or its text. So null matches 'null'."""
    has_number = any(each.type.kind in NUMBERS for each in arguments)
    takes = Takes.DOUBLE if has_number else Takes.TEXT
    return [
        convert(each, takes, settings) if each.type.kind is Kind.JSON else each
        for each in arguments
    ]


def with_lenient_dates(arguments: Sequence[Expr]) -> tuple[Expr, ...]:
    """`=` and `<` refuse a literal that is no date. BETWEEN, IN and CASE only warn of it."""
    if not any(argument.type.kind in DATES for argument in arguments):
        return tuple(arguments)
    return tuple(
        replace(each, type=replace(each.type, coercibility=SYSTEM))
        if isinstance(each, Constant | Parameter) and each.type.kind in STRINGS
        else each
        for each in arguments
    )


def with_times_dated(site: CallSite) -> tuple[Expr, ...]:
    """The arguments of a comparison. Beside a date, a TIME is one of today."""
    if not any(type.kind in DATES for type in site.types):
        return site.arguments
    return tuple([casts.on_today(argument, site.settings) for argument in site.arguments])


@implements("FULL YEAR")
def read_full_year(call: Call) -> Converter:
    """One or two digits mean 1970 to 2069, but the number 0 is the zero year."""

    def full_year(value: Value) -> Value:
        if isinstance(value, str):
            digits = value.strip()
            is_short = len(digits) <= 2 and digits.isascii() and digits.isdigit()
            return str(full_year(int(digits)) or 2000) if is_short else value
        if 0 < value < 100 and value == int(value):
            return value + (2000 if value < 70 else 1900)
        return value

    return full_year


@implements("FULL YEAR LIST")
def read_full_years(call: Call) -> Converter:
    return _for_each(read_full_year(call))


@implements("LOCAL DATETIME LIST")
def read_local_datetimes(call: Call) -> Converter:
    return _for_each(read_local_datetime(call))


def _for_each(read: Converter) -> Converter:
    return lambda values: tuple([None if value is None else read(value) for value in values])


@implements("LOCAL DATETIME")
def read_local_datetime(call: Call) -> Converter:
    otherwise, zone = widener(call.arguments[0], call.type), str(call.options[0])
    assert otherwise is not None
    mode = COMPARED_DATES._replace(invalid_days=bool(call.options[1]))
    return lambda text: datetimes.parse_datetime(text, time_zone=zone, mode=mode) or otherwise(text)


@inlined(*_PYTHON_OPERATORS, "<=>")
def emit_comparison(emitter: Emitter, call: Call) -> Code:
    domain = domain_of(call.arguments, call.function)
    left, right = [compared(emitter, argument, domain) for argument in call.arguments]
    if call.function == "<=>":
        return Code(f"({left.value} == {right.value})", boolean=True)
    return _compare(left, _PYTHON_OPERATORS[call.function], right)


@rewritten("BETWEEN", arity=3)
def between(site: CallSite) -> Expr:
    site = replace(site, arguments=with_lenient_dates(without_json(site.arguments, site.settings)))
    needle, low, high = site.arguments
    domain = domain_of(site.arguments, "between")
    pairs = [domain_of([needle, bound], "between") for bound in (low, high)]
    kinds = {type.kind for type in site.types}
    is_same = kinds <= {Kind.INTEGER, Kind.DECIMAL, Kind.NULL} or all(
        same_domain(domain, pair) for pair in pairs
    )
    is_mixed = not kinds.isdisjoint(TEMPORALS) and not kinds.isdisjoint(NUMBERS)
    is_mixed = is_mixed or (Kind.TIME in kinds and not kinds.isdisjoint(STRINGS))
    if is_mixed:  # all three are compared in one way
        needle, low, high = arguments = _read_constants(site)
        if domain_of(arguments, "between").kind not in TEMPORALS:
            return Call("BETWEEN", arguments, truth_type(arguments))
    if is_column(needle) and (is_same or needle.type.kind is Kind.INTEGER):
        return site.call("AND", site.call(">=", needle, low), site.call("<=", needle, high))
    return Call("BETWEEN", _read_constants(site), truth_type(site.arguments))


@inlined("BETWEEN")
def emit_between(emitter: Emitter, call: Call) -> Code:
    domain = domain_of(call.arguments, "between")
    needle, low, high = [compared(emitter, argument, domain) for argument in call.arguments]
    name = Code(needle.text)
    # Both bounds are read first, so that a bad one warns whatever the other decides.
    bounds = [Code(emitter.temporary(), nullable=True) for _ in range(2)]
    read = as_tuple(f"({a.text} := {b.value})" for a, b in zip(bounds, (low, high), strict=True))
    low, high = map(emitter.named, bounds)
    both = connect(emitter, "AND", [_compare(name, ">=", low), _compare(name, "<=", high)])
    return Code(both.text, (*needle.guards, read), nullable=True)


@rewritten("IN", arity=(2, MANY))
def membership(site: CallSite) -> Expr:
    site = replace(site, arguments=with_lenient_dates(site.arguments))
    if all(type.kind in (*STRINGS, Kind.NULL) for type in site.types):
        domain_of(site.arguments, " IN ")
    for type in set(site.types[1:]):
        comparison_type([site.arguments[0].type, type], " IN ")
    return Call("IN", _in_one_collation(_read_constants(site), site), truth_type(site.arguments))


def _in_one_collation(arguments: tuple[Expr, ...], site: CallSite) -> tuple[Expr, ...]:
    """All the strings of an IN decide its collation together, and not pair by pair."""
    needle, *candidates = arguments
    strings = dict.fromkeys(each.type for each in candidates if each.type.kind in STRINGS)
    if needle.type.kind not in STRINGS or len(strings) < 2:
        return arguments
    shared = comparison_type([needle.type, *strings], " IN ")
    apart = {t for t in strings if not same_domain(comparison_type([needle.type, t]), shared)}
    return needle, *[
        casts.cast(each, shared, site.settings) if each.type in apart else each
        for each in candidates
    ]


@inlined("IN")
def emit_membership(emitter: Emitter, call: Call) -> Code:
    """The needle is compared with each candidate in the domain of that pair."""
    needle, *candidates = call.arguments
    domains = {
        type: comparison_type([needle.type, type], " IN ")
        for type in {candidate.type for candidate in candidates}
    }
    groups: dict[SqlType, list[Expr]] = {}
    for candidate in candidates:
        groups.setdefault(domains[candidate.type], []).append(candidate)
    value, tests = emitter.operand(needle), []
    for domain, group in groups.items():
        key = comparison_key(needle, domain)
        text = f"{emitter.constant(key)}({value.text})" if key else value.text
        keys = emitter.operand(Call("KEYS", tuple(group), domain))
        tests.append(_contains(Code(text), keys))
    found = tests[0] if len(tests) == 1 else connect(emitter, "OR", tests)
    return Code(found.value, value.guards, True, truth=Code(found.is_true, value.guards).is_true)


@inlined("KEYS")
def emit_keys(emitter: Emitter, call: Call) -> Code:
    """The set of an IN's candidates, as keys in the domain that is this call's type."""
    values = [
        compared(emitter, each, call.type).value
        if comparison_key(each, call.type)
        else emitter.code(each).value
        for each in call.arguments
    ]
    return Code(f"{{{', '.join(values)}}}")


@rewritten("IN LIST", arity=2)
def list_membership(site: CallSite) -> Expr:
    site = replace(site, arguments=with_lenient_dates(site.arguments))
    domain_of(site.arguments, " IN ")
    needle, candidates = _read_constants(site)
    if isinstance(candidates, Call) and candidates is not site.arguments[1]:
        candidates = replace(candidates, function=f"{candidates.function} LIST")
    return Call("IN LIST", (needle, candidates), types.BOOLEAN)


@inlined("IN LIST")
def emit_list_membership(emitter: Emitter, call: Call) -> Code:
    needle, candidates = call.arguments
    domain = domain_of(call.arguments, " IN ")
    key = comparison_key(candidates, domain)

    def keys(values: tuple[Value, ...]) -> set[Any]:
        assert key is not None
        return {None if value is None else key(value) for value in values}

    return _contains(
        compared(emitter, needle, domain), emitter.operand(candidates, keys if key else set)
    )


def _contains(needle: Code, keys: Code) -> Code:
    test, guards = f"{needle.text} in {keys.text}", guards_of([needle, keys])
    text = f"(1 if {test} else None if None in {keys.text} else 0)"
    return Code(text, guards, nullable=True, truth=Code(test, guards).is_true)


@rewritten("LIKE", arity=2)
def like(site: CallSite) -> Expr:
    call = Call("LIKE", site.arguments, truth_type(site.arguments), site.options)
    if len(patterns.escape_of(call)) > 1:
        raise WRONG_ARGUMENTS("ESCAPE")
    like_domain(call)
    casts.check_literals_fit(site.arguments, site.settings, "like", compared=True)
    return call


@inlined("LIKE")
def emit_like(emitter: Emitter, call: Call) -> Code:
    text, pattern = call.arguments
    domain, escape = like_domain(call), patterns.escape_of(call)
    subject = emitter.operand(text, _as_string(text, domain))
    as_string = _as_string(pattern, domain)
    matches = emitter.operand(
        pattern, chain(as_string, lambda value: patterns.matcher(value, escape, domain.collation))
    )
    return Code(f"{matches.text}({subject.text})", guards_of([subject, matches]), boolean=True)


@inlined("FOLD FOR LIKE")
def emit_fold_for_like(emitter: Emitter, call: Call) -> Code:
    return emitter.apply(patterns.folder(str(call.arguments[0].type.collation)), call.arguments)


@inlined("LIKE FOLDED")
def emit_like_folded(emitter: Emitter, call: Call) -> Code:
    """LIKE over what FOLD FOR LIKE gave. Its options are the escape and the collation."""
    (folded, pattern), (escape, collation) = call.arguments, map(str, call.options)
    as_string = _as_string(pattern, types.varchar(collation=collation))
    subject = emitter.operand(folded)
    matches = emitter.operand(
        pattern, chain(as_string, lambda value: patterns.folded_matcher(value, escape, collation))
    )
    return Code(f"{matches.text}({subject.text})", guards_of([subject, matches]), boolean=True)


def _as_string(expression: Expr, domain: SqlType) -> Converter | None:
    if expression.type.kind in STRINGS:
        return widener(expression, domain)
    return converter(expression.type, domain)


def like_domain(call: Call) -> SqlType:
    sources = [argument.type for argument in call.arguments]
    return casts.string_type(sources, Settings(), "like", compared=True)
