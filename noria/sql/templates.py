"""Finds the template of a statement, so that statements that differ in literals are bound once.

A *shape* is the text between the literals, and the literals' types. Within a shape, templates
differ in the few literals that the binder looked at, in the outcomes of their tests of literals
(`Switch`), and in the types of the variables they read.
"""

import re
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors.queries import EMPTY_QUERY
from noria.schema import Relations
from noria.sql.binder import VariableType, bind_source
from noria.sql.commands import parse_command_source
from noria.sql.literal_patterns import LiteralPatterns
from noria.sql.literal_values import INTRODUCERS, LiteralReader, introduced_charset, row_expressions
from noria.sql.parsing.source import CASE_VALUE, Scope, Source, refuse_placeholders
from noria.sql.prepared import PreparedText, prepare_text, with_literals
from noria.sql.statements import Bound, Command, LiteralCheck, SessionValue, Switch
from noria.values.coercion.casts import type_signature
from noria.values.settings import Settings
from noria.values.types import Value

__all__ = ["PreparedText", "Templates", "prepare_text"]

T = TypeVar("T")

StatementKind: TypeAlias = Literal["query", "write", "command"]

_BOUND = re.compile(
    rb"\s*(?:\(|(?:select|with|values|table|(?P<write>insert|replace|update|delete))\b)", re.I
)
_CALL = re.compile(rb"\s*call\b", re.I)
_LIST_MARKS = {b"I": b"IN (?)", b"V": b"VALUES (?)"}
"""What `Source` puts for a list, by the list's first letter."""
_MAX_COMMANDS = 256
_MAX_COMMAND_SIZE = 256
_LONG_STATEMENT = 128 << 10
_BYTES_PER_PLACE = 4096
"""A long template takes the places of several, so that the capacity bounds memory."""


class _Guard(NamedTuple):
    """What tells the templates of a shape apart."""

    spelled: tuple[int, ...]
    pinned: tuple[int, ...]
    variables: tuple[SessionValue, ...]
    switches: tuple[Switch, ...]

    def key(
        self, spellings: Sequence[bytes], values: list[Value], variable_type: VariableType
    ) -> Hashable:
        return (
            *[spellings[index] for index in self.spelled],
            # Equal values can differ, as 1.0 and 1.00 do, or 1 and 1.0 in a list.
            *[repr(values[index]) for index in self.pinned],
            *map(variable_type, self.variables),
            *[switch.outcome(values) for switch in self.switches],
        )


_NO_GUARD = _Guard((), (), (), ())


@dataclass(slots=True, eq=False)
class _Entry(Generic[T]):
    template: T
    shape: Hashable
    guard: _Guard
    key: Hashable
    counts: tuple[int, ...]
    checks: tuple[LiteralCheck, ...]
    places: int
    is_repeated: bool = False
    has_pattern: bool = True


def _signature(value: Value) -> Hashable:
    kind = type(value)
    if kind is tuple:
        return frozenset(map(type_signature, value))
    if kind is list:
        return "rows", len(value[0]), row_expressions(value)
    return type_signature(value)


def _row_count(value: Value) -> int:
    """Drivers bind LIMIT's number as text, or as a double."""
    if isinstance(value, str | bytes) and value.isascii() and value.isdigit() and len(value) < 21:
        value = int(value)
    if not isinstance(value, int | float | Decimal) or not 0 <= value < 1 << 64 or value % 1:
        raise WRONG_ARGUMENTS("LIMIT")
    return int(value)


class Templates(Generic[T]):
    """`build` makes what the caller keeps for a template, and `discard` lets it go."""

    def __init__(
        self,
        relations: Relations,
        settings: Settings,
        build: Callable[[Bound], T],
        discard: Callable[[T], None],
        capacity: int = 2000,
    ) -> None:
        self._relations, self._settings = relations, settings
        self._build, self._discard, self._free = build, discard, capacity
        self._reader = LiteralReader(settings)
        self._shapes: dict[Hashable, dict[_Guard, dict[Hashable, _Entry[T]]]] = {}
        self._recent: OrderedDict[_Entry[T], None] = OrderedDict()
        self._commands: dict[bytes, T] = {}
        self._patterns: LiteralPatterns[_Entry[T]] = LiteralPatterns(self._reader, capacity)

    def lookup(
        self, sql: bytes, variable_type: VariableType, tick: Callable[[], None] | None = None
    ) -> tuple[T, list[Value]]:
        if len(sql) <= _MAX_COMMAND_SIZE and sql in self._commands:
            return self._commands[sql], []
        if (known := self._patterns.find(sql)) is not None:
            entry, values = known
            if entry in self._recent:
                self._recent.move_to_end(entry)
                for check in entry.checks:
                    check.run(values)
                return entry.template, values
        reader = self._reader
        if not (
            _BOUND.match(sql)
            or _BOUND.match(reader.splitter.strip_comments(sql))
            or (_CALL.match(sql) and _is_plain_call(reader.splitter.split(sql)[0]))
        ):
            return self._command(sql), []
        texts, spellings = reader.splitter.split(sql)
        if len(sql) > _LONG_STATEMENT and tick is not None:
            values = [reader.read_long(spelling, tick) for spelling in spellings]
        else:
            readers = reader.by_first_byte
            values = [readers[spelling[0]](spelling) for spelling in spellings]
        if b"?" in sql:
            refuse_placeholders(spellings, values)
        entry = self._find(texts, spellings, values, variable_type)
        guard = entry.guard
        if entry.is_repeated and entry.has_pattern and not (guard.variables or guard.switches):
            fixed = {*guard.spelled, *guard.pinned}
            learnt = self._patterns.learn(sql, texts, spellings, values, fixed, entry)
            entry.has_pattern = learnt
        return entry.template, values

    def lookup_prepared(
        self, prepared: PreparedText, arguments: Sequence[Value], variable_type: VariableType
    ) -> tuple[T, list[Value]]:
        values = prepared.fill(arguments)
        if _is_command(prepared) and not _is_plain_call(prepared.texts):
            if not arguments:
                return self.lookup(prepared.sql, variable_type)
            sql = self._reader.splitter.strip_comments(prepared.sql)
            return self.lookup(with_literals(sql, arguments, self._settings), variable_type)
        entry = self._find(prepared.texts, prepared.spellings, values, variable_type)
        return entry.template, values

    def lookup_in_program(self, text: str, scope: Scope, variable_type: VariableType) -> T:
        """A stored program's statements have variables, so their literals stay constants."""
        shape = text, scope
        entry = self._known(shape, (), [], variable_type)
        if entry is None:
            entry = self._add(shape, Source.of_text(text, self._settings, scope), variable_type)
        return entry.template

    def describe(self, prepared: PreparedText, variable_type: VariableType) -> Bound:
        """Binds with no arguments, for the result's columns and for early errors."""
        if _is_command(prepared):
            if prepared.parameter_count:
                return Bound(
                    Command(), b"?".join(prepared.texts).decode(self._reader.codec, "replace")
                )
            return self._bind_command(prepared.sql)
        values = prepared.fill([None] * prepared.parameter_count)
        source = Source(prepared.texts, prepared.spellings, values, self._reader)
        return bind_source(source, self._relations, self._settings, variable_type)

    def kind_of(self, sql: bytes) -> StatementKind:
        """By its first word alone, so a write that begins with WITH counts as a query."""
        start = _BOUND.match(sql) or _BOUND.match(self._reader.splitter.strip_comments(sql))
        return "command" if start is None else "write" if start["write"] else "query"

    def without_values(self, sql: bytes) -> str:
        """The text that its template would have, with no binding. Empty if it cannot be split."""
        try:
            texts, spellings = self._reader.splitter.split(sql)
        except SqlError:
            return ""
        marks = [_LIST_MARKS.get(spelling[:1].upper(), b"?") for spelling in spellings]
        joined = b"".join(text + mark for text, mark in zip(texts, [*marks, b""], strict=True))
        text = joined.decode(self._reader.codec, "replace")
        return "" if "'" in text or text.count('"') % 2 else text  # a string that is not closed

    def forget(self, test: Callable[[T], bool]) -> None:
        for entry in [entry for entry in self._recent if test(entry.template)]:
            self._remove(entry)
        for sql in [sql for sql, template in self._commands.items() if test(template)]:
            self._discard(self._commands.pop(sql))

    def _find(
        self,
        texts: tuple[bytes, ...],
        spellings: Sequence[bytes],
        values: list[Value],
        variable_type: VariableType,
    ) -> _Entry[T]:
        shape = (texts, *map(_signature, values))
        for index, spelling in enumerate(spellings):
            if spelling[0] in INTRODUCERS:
                shape += ((index, introduced_charset(spelling)),)
        entry = self._known(shape, spellings, values, variable_type)
        if entry is None:
            entry = self._add(shape, Source(texts, spellings, values, self._reader), variable_type)
        for check in entry.checks:
            check.run(values)
        for index in entry.counts:
            value = values[index]
            if type(value) is not int or value < 0:
                values[index] = _row_count(value)
        return entry

    def _known(
        self,
        shape: Hashable,
        spellings: Sequence[bytes],
        values: list[Value],
        variable_type: VariableType,
    ) -> _Entry[T] | None:
        for guard, entries in self._shapes.get(shape, {}).items():
            key = () if guard is _NO_GUARD else guard.key(spellings, values, variable_type)
            if entry := entries.get(key):
                self._recent.move_to_end(entry)
                entry.is_repeated = True
                return entry
        return None

    def _add(self, shape: Hashable, source: Source, variable_type: VariableType) -> _Entry[T]:
        if source.text.lstrip()[:4].upper() == "CALL":
            bound = Bound(parse_command_source(source), source.text.strip())
        else:
            bound = bind_source(source, self._relations, self._settings, variable_type)
        variables = tuple(v for v in bound.session_values if _may_change_type(v, source.scope))
        spelled, pinned = tuple(sorted(source.spelled)), tuple(sorted(source.pinned))
        if source.constant:
            spelled = pinned = ()
        guard = _Guard(spelled, pinned, variables, bound.switches)
        guard = _NO_GUARD if guard == _NO_GUARD else guard
        key = guard.key(source.spellings, list(source.values), variable_type)
        size = len(source.text) + sum(len(source.spellings[index]) for index in guard.pinned)
        places = 1 + size // _BYTES_PER_PLACE
        counts = tuple(source.counts)
        entry = _Entry(self._build(bound), shape, guard, key, counts, bound.checks, places)
        # `build` may have paused, and let another session add the same template.
        if twin := self._shapes.get(shape, {}).get(guard, {}).get(key):
            self._discard(entry.template)
            return twin
        while self._recent and self._free < places:
            self._remove(next(iter(self._recent)))
        self._shapes.setdefault(shape, {}).setdefault(guard, {})[key] = entry
        self._recent[entry] = None
        self._free -= places
        return entry

    def _remove(self, entry: _Entry[T]) -> None:
        del self._recent[entry]
        self._free += entry.places
        guards = self._shapes[entry.shape]
        del guards[entry.guard][entry.key]
        if not guards[entry.guard]:
            del guards[entry.guard]
        if not guards:
            del self._shapes[entry.shape]
        self._discard(entry.template)
        del entry.template  # the literal patterns may keep the entry a while

    def _bind_command(self, sql: bytes) -> Bound:
        if not sql.strip(b"; \t\r\n"):
            raise EMPTY_QUERY()
        source = Source.of_bytes(sql, self._reader)
        return Bound(parse_command_source(source), source.text.strip())

    def _command(self, sql: bytes) -> T:
        bound = self._bind_command(sql)
        template = self._build(bound)
        reusable = isinstance(bound.statement, Command) and bound.statement.reusable
        if reusable and len(sql) <= _MAX_COMMAND_SIZE:
            if len(self._commands) >= _MAX_COMMANDS:
                self._discard(self._commands.pop(next(iter(self._commands))))
            self._commands[sql] = template
        return template


def _may_change_type(value: SessionValue, scope: Scope | None) -> bool:
    if value.source == "local_variable":
        return scope is not None and value.slot == scope.slots.get(CASE_VALUE)
    return value.source == "user_variable"


def _is_plain_call(texts: Sequence[bytes]) -> bool:
    """Each of its literals is a whole argument, and so can be a parameter of its template."""
    return (
        _CALL.match(texts[0]) is not None
        and b"".join(texts).count(b"(") == 1
        and all(text.rstrip().endswith((b"(", b",")) for text in texts[:-1])
        and all(text.lstrip().startswith((b")", b",")) for text in texts[1:])
    )


def _is_command(prepared: PreparedText) -> bool:
    return not _BOUND.match(prepared.texts[0])
