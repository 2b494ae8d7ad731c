"""The limit on the length of a string or a document that an expression makes.

The compiler passes each long result to `checked`. That is enough for a function whose result is at
most a few times as long as its arguments. Any other asks `refuses` first, or uses `gathered`.
"""

from collections.abc import Iterable
from typing import AnyStr

from noria.errors.values import RESULT_TOO_LONG
from noria.values.evaluation import current, warn
from noria.values.types import Value

MAX_LENGTH = 64 << 20
"""In bytes: max_allowed_packet. A longer result is NULL, with a warning."""
LARGE_LENGTH = 64 << 10
"""A few hundred longer results, made between two pauses of a statement, can fill the memory."""

_MOST_BYTES_OF_A_CHARACTER = 4


def refuses(function: str, length: int) -> bool:
    """Whether a result is too long to make. Hot callers save the call up to LARGE_LENGTH."""
    if length > MAX_LENGTH:
        warn(RESULT_TOO_LONG(function.lower(), MAX_LENGTH))
        return True
    if length > LARGE_LENGTH:
        current().check_memory()
    return False


def checked(function: str, result: Value) -> Value:
    length = len(result)
    may_be_longer = length * _MOST_BYTES_OF_A_CHARACTER > MAX_LENGTH >= length
    if may_be_longer and isinstance(result, str) and not result.isascii():
        length = len(result.encode(errors="replace"))
    return None if refuses(function, length) else result


def gathered(function: str, pieces: Iterable[AnyStr]) -> list[AnyStr] | None:
    """The pieces of a result. None as soon as they are too long."""
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece)
        if length > MAX_LENGTH:
            break
    return None if refuses(function, length) else kept
