"""Finding and comparing strings as their collation does."""

from collections.abc import Callable, Hashable
from functools import cache

from noria.values import types
from noria.values.coercion import casts
from noria.values.expressions import Call, Column, Constant, Expr, walk
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    function,
    rewritten,
    same_string,
    specialized,
)
from noria.values.keys import canonical
from noria.values.lengths import gathered
from noria.values.text.collations import COLLATIONS
from noria.values.types import Kind, SqlType, Value

_PIECE = 1024
STRING = Takes.STRING


def shared_type(site: CallSite) -> tuple[Hashable, ...]:
    """As an option: the type in which a call's strings are compared."""
    return (same_string(site),)


def comparison_type(call: Call) -> SqlType:
    type = call.options[-1]
    assert isinstance(type, SqlType)
    return type


def _key_of(call: Call) -> Callable[[Value], Value]:
    return canonical(comparison_type(call)) or (lambda text: text)


class _Folding(dict[int, str]):
    """A table for `str.translate` that gives one character for all that are equal to it.

    MySQL compares runs of equal byte length when it searches, so e matches E but not é.
    """

    def __init__(self, collation: str) -> None:
        self._key = canonical(types.varchar(1, collation)) or str
        self._is_unicode = COLLATIONS[collation].charset.startswith("utf8")
        self._first: dict[Hashable, str] = {}

    def __missing__(self, code: int) -> str:
        character = chr(code)
        size = len(character.encode()) if self._is_unicode else 1
        self[code] = folded = self._first.setdefault((self._key(character), size), character)
        return folded


_folding = cache(_Folding)


@specialized(
    "LOCATE",
    takes=(STRING, STRING, Takes.INTEGER),
    returns=types.BIGINT,
    arity=(2, 3),
    options=shared_type,
)
def locate(call: Call) -> Implementation:
    """The position of the first string in the second, or 0. A third argument is where to start."""
    collation = comparison_type(call).collation
    folding = None if not collation or collation.endswith("bin") else _folding(collation)

    def position(needle: Value, text: Value, start: int = 1) -> int:
        if folding is not None:
            needle, text = needle.translate(folding), text.translate(folding)
        return int(text.find(needle, start - 1)) + 1 if start > 0 else 0

    return position


@rewritten("INSTR", arity=2)
def instr(site: CallSite) -> Expr:
    """The position of the second string in the first, or 0."""
    return site.call("LOCATE", *reversed(site.arguments))


@specialized("STRCMP", takes=(STRING, STRING), returns=types.BIGINT, options=shared_type)
def strcmp(call: Call) -> Implementation:
    """-1, 0 or 1, as the first string sorts before, with or after the second."""
    key = _key_of(call)

    def compare(left: Value, right: Value) -> int:
        left, right = key(left), key(right)
        return int(left > right) - int(left < right)

    return compare


@rewritten("FIND_IN_SET", arity=2)
def find_in_set(site: CallSite) -> Expr:
    """The position of a string in a list separated by commas, or among a SET's members; or 0."""
    needle, listed = site.arguments
    found = site.call("FIND IN LIST", needle, listed)
    if listed.type.kind is not Kind.SET or any(isinstance(part, Column) for part in walk(needle)):
        return found
    members = ",".join(listed.type.members)
    declared = Constant(members, casts.string_type([listed.type], site.settings))
    return site.call("IF", found, site.call("FIND IN LIST", needle, declared), found)


@specialized("FIND IN LIST", takes=(STRING, STRING), returns=types.BIGINT, options=shared_type)
def _find_in_list(call: Call) -> Implementation:
    key = _key_of(call)
    comma: Value = b"," if comparison_type(call).kind is Kind.BINARY else ","

    def position(needle: Value, members: Value) -> int:
        if not members:
            return 0
        # The comma at the end makes trailing spaces count.
        wanted = key(needle + comma)
        pairs = enumerate(members.split(comma), 1)
        return next((at for at, member in pairs if key(member + comma) == wanted), 0)

    return position


@rewritten("FIELD", arity=(2, MANY))
def field(site: CallSite) -> Expr:
    """The position of the first argument among the others, or 0."""
    kinds = {type.kind for type in site.types} - {Kind.NULL}
    if kinds <= {Kind.INTEGER, Kind.DECIMAL, Kind.BIT}:
        return site.call("FIELD OF VALUES", *site.arguments)
    if kinds.isdisjoint((Kind.INTEGER, Kind.DECIMAL, Kind.BIT, Kind.DOUBLE)):
        return site.call("FIELD OF STRINGS", *site.arguments)
    doubles = [casts.coerce(argument, types.DOUBLE, site.settings) for argument in site.arguments]
    return site.call("FIELD OF VALUES", *doubles)


@function("FIELD OF VALUES", returns=types.BIGINT, accepts_null=True)
def _field_of_values(needle: Value, *values: Value) -> int:
    return values.index(needle) + 1 if needle is not None and needle in values else 0


@specialized(
    "FIELD OF STRINGS",
    takes=(STRING,),
    returns=types.BIGINT,
    arity=(2, MANY),
    options=shared_type,
    accepts_null=True,
)
def _field_of_strings(call: Call) -> Implementation:
    key = _key_of(call)
    return lambda *texts: _field_of_values(*[text if text is None else key(text) for text in texts])


@specialized("WEIGHT_STRING", takes=(STRING,), returns=types.varbinary(), options=shared_type)
def weight_string(call: Call) -> Implementation:
    """Bytes that sort as the string does in its collation."""
    name = comparison_type(call).collation
    if not name:
        return bytes
    weigh = COLLATIONS[name].weight_string

    def weights(text: str) -> bytes | None:
        if len(text) > _PIECE:  # a character can have dozens of bytes of weights
            pieces = (weigh(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
            if gathered("weight_string", pieces) is None:
                return None
        return weigh(text)

    return weights


def _name(text: str) -> Constant:
    return Constant(text, types.varchar(64))


@rewritten("COLLATION", arity=1)
def collation(site: CallSite) -> Expr:
    """The name of the argument's collation."""
    type = site.types[0]
    return _name("utf8mb4_bin" if type.kind is Kind.JSON else type.collation or "binary")


@rewritten("CHARSET", arity=1)
def charset(site: CallSite) -> Expr:
    """The name of the argument's character set."""
    type = site.types[0]
    name = "utf8mb4_bin" if type.kind is Kind.JSON else type.collation
    return _name(COLLATIONS[name].charset if name else "binary")


@rewritten("COERCIBILITY", arity=1)
def coercibility(site: CallSite) -> Expr:
    """How readily the argument's collation yields to another's, from 0 to 6."""
    type = site.types[0]
    is_string = type.kind in (Kind.TEXT, Kind.BINARY, Kind.ENUM, Kind.SET, Kind.JSON)
    rank = type.coercibility if is_string else 6 if type.kind is Kind.NULL else 5
    return Constant(rank, types.BIGINT)
