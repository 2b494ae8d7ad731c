"""Regular expressions."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors import functions as errors
from noria.values import types
from noria.values.evaluation import current
from noria.values.expressions import Call
from noria.values.functions.registry import Implementation, Takes, same_string, specialized
from noria.values.functions.results import long_string
from noria.values.functions.searching import comparison_type, shared_type
from noria.values.lengths import MAX_LENGTH, refuses
from noria.values.text.regular_expressions import compile_pattern, parse_replacement
from noria.values.types import Kind, Value

if TYPE_CHECKING:
    from regex import Match

STRING, INTEGER, TEXT = Takes.STRING, Takes.INTEGER, Takes.TEXT

TIME_LIMIT = 0.75
"""Seconds for one call, however long its text: no other connection runs meanwhile."""


def _timed_out(*search: object) -> SqlError:
    """A query that fails in its view runs again from storage, and must not time out twice."""
    current().timeouts.add(hash(search))
    return errors.REGEXP_TIMEOUT()


def _refuse_repeat(*search: object) -> None:
    if (timeouts := current().timeouts) and hash(search) in timeouts:
        raise errors.REGEXP_TIMEOUT()


def _matches(
    text: str, pattern: str, flags: str, position: int, nth: int
) -> Iterator["Match[str]"]:
    """The nth match alone, or all of them if `nth` is 0."""
    compiled = compile_pattern(pattern, flags)
    if not 1 <= position <= len(text) + 1:
        raise errors.REGEXP_INDEX()
    _refuse_repeat(compiled, text, position, nth)
    found = compiled.finditer(text, position - 1, timeout=TIME_LIMIT)
    skipped = max(0, min(nth - 1, MAX_LENGTH))
    try:
        yield from islice(found, skipped, skipped + 1) if nth else found
    except (TimeoutError, MemoryError):
        raise _timed_out(compiled, text, position, nth) from None


def _case_flag(call: Call) -> str:
    return "i" if (comparison_type(call).collation or "").endswith("_ci") else "c"


def _for_strings(call: Call, search: Implementation) -> Implementation:
    """A binary string is searched as text with one character for each byte."""
    if comparison_type(call).kind is not Kind.BINARY:
        return search

    def search_bytes(*arguments: Value) -> Value:
        result = search(*[a.decode("latin-1") if isinstance(a, bytes) else a for a in arguments])
        return result.encode("latin-1") if isinstance(result, str) else result

    return search_bytes


@specialized(
    "REGEXP_LIKE",
    takes=(STRING, STRING, TEXT),
    returns=types.BOOLEAN,
    arity=(2, 3),
    options=shared_type,
)
def regexp_like(call: Call) -> Implementation:
    """Whether the text has a match. The flags are c, i, m, n and u."""
    case = _case_flag(call)

    def has_match(text: str, pattern: str, flags: str = "") -> int:
        compiled = compile_pattern(pattern, case + flags)
        _refuse_repeat(compiled, text)
        try:
            return 1 if compiled.search(text, timeout=TIME_LIMIT) else 0
        except (TimeoutError, MemoryError):
            raise _timed_out(compiled, text) from None

    return _for_strings(call, has_match)


@specialized(
    "REGEXP_INSTR",
    takes=(STRING, STRING, INTEGER, INTEGER, INTEGER, TEXT),
    returns=types.BIGINT,
    arity=(2, 6),
    options=shared_type,
)
def regexp_instr(call: Call) -> Implementation:
    """The position at which the nth match starts or ends, or 0."""
    case = _case_flag(call)

    def place(
        text: str, pattern: str, start: int = 1, nth: int = 1, end: int = 0, flags: str = ""
    ) -> int:
        if end not in (0, 1):
            raise WRONG_ARGUMENTS("regexp_instr: return_option must be 1 or 0.")
        found = next(_matches(text, pattern, case + flags, start, nth or 1), None)
        return found.span()[end] + 1 if found else 0

    return _for_strings(call, place)


@specialized(
    "REGEXP_SUBSTR",
    takes=(STRING, STRING, INTEGER, INTEGER, TEXT),
    returns=same_string,
    arity=(2, 5),
    options=shared_type,
)
def regexp_substr(call: Call) -> Implementation:
    """The text of the nth match, or NULL."""
    case = _case_flag(call)

    def matched(text: str, pattern: str, start: int = 1, nth: int = 1, flags: str = "") -> Value:
        found = next(_matches(text, pattern, case + flags, start, nth or 1), None)
        return found[0] if found else None

    return _for_strings(call, matched)


@specialized(
    "REGEXP_REPLACE",
    takes=(STRING, STRING, STRING, INTEGER, INTEGER, TEXT),
    returns=long_string,
    arity=(3, 6),
    options=shared_type,
)
def regexp_replace(call: Call) -> Implementation:
    """The text with every match, or the nth, replaced. `$1` stands for a group."""
    case = _case_flag(call)

    def replaced(
        text: str, pattern: str, new: str, start: int = 1, nth: int = 0, flags: str = ""
    ) -> str | None:
        parts, copied, size, pieces = [], 0, len(text), None
        for found in _matches(text, pattern, case + flags, start, nth):
            if pieces is None:  # once, since this loop's time counts towards the limit
                pieces = parse_replacement(new, found.re)
            first, last = found.span()
            parts.append(text[copied:first])
            copied, size = last, size - last + first
            for piece in pieces:
                parts.append(part := piece if isinstance(piece, str) else found[piece] or "")
                if (size := size + len(part)) > MAX_LENGTH and refuses("regexp_replace", size):
                    return None
        return "".join(parts) + text[copied:]

    return _for_strings(call, replaced)
