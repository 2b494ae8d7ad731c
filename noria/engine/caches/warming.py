"""Choosing the hottest keys, and making their answers before anyone reads them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from heapq import heappush, heappushpop
from itertools import count

from noria.dataflow.memory import row_bytes
from noria.dataflow.views import Answer, View
from noria.engine.admin.session_values import session_value_type
from noria.engine.caches.pins import PinDefinition
from noria.engine.caches.saved import Encoded, Saved, decode, encode
from noria.engine.reads.select import Read
from noria.engine.reads.view_registry import ViewOrigin
from noria.engine.session import Session
from noria.errors import SqlError
from noria.sql.literal_values import client_codec
from noria.sql.templates import PreparedText, prepare_text
from noria.values.rendering import sql_literal
from noria.values.types import Row, Value

MOST_KEYS = 20_000
MOST_KEY_BYTES = 4096
BUDGET_SHARE = 0.8
"""Warming stops here, so that it evicts nothing that is being read now."""
_MOST_COLD_KEYS = 1000
"""Of those that were read only once."""
_CHUNK = 1000
_WRITER_SECONDS = 0.005


def hottest_keys(
    origins: Mapping[View, ViewOrigin], tick: Callable[[], None]
) -> tuple[list[ViewOrigin], list[tuple[int, int, Encoded]]]:
    """The hottest of all, and each view's hottest, so that every view comes back."""
    views = [(view, origin) for view, origin in origins.items() if not origin.reads_session]
    firsts: list[tuple[int, int, int, Row]] = []
    heap: list[tuple[int, int, int, Row]] = []
    serials = count()
    for place, (view, _) in enumerate(views):
        answers = list(view.answers.values())
        best: Answer | None = None
        for start in range(0, len(answers), _CHUNK):
            floor = heap[0][0] if len(heap) >= MOST_KEYS else -1
            for answer in answers[start : start + _CHUNK]:
                if best is None or answer.uses > best.uses:
                    best = answer
                if answer.uses > floor and (answer.uses or len(heap) < _MOST_COLD_KEYS):
                    push = heappush if len(heap) < MOST_KEYS else heappushpop
                    push(heap, (answer.uses, next(serials), place, answer.key))
            tick()
        if best is not None:
            firsts.append((best.uses, next(serials), place, best.key))
    chosen: dict[tuple[int, int], tuple[int, int, Encoded]] = {}
    for number, (uses, _, place, key) in enumerate(sorted(firsts + heap, reverse=True)):
        if _key_bytes(key) <= MOST_KEY_BYTES:
            with suppress(KeyError):
                chosen[place, id(key)] = place, uses, encode(key)
        if not number % 64:
            tick()
    return [origin for _, origin in views], list(chosen.values())


def let_writers_by(session: Session) -> None:
    """Call this before finding a template to warm: the schema may change in the wait."""
    while session.shared.fills.hold_up_writers:
        session.sleep(_WRITER_SECONDS)


def restore(session: Session, pinned: list[PinDefinition], saved: Saved | None) -> Iterator[None]:
    """A step for each key. What no longer resolves, or is no longer allowed, is passed over."""
    memory = session.shared.graph.memory
    for uses, read, parameters in _wanted(session, pinned, saved):
        if memory.used > memory.limit * BUDGET_SHARE:
            return
        if read is not None:
            with suppress(SqlError):
                if isinstance(answer := read.cached.warm(session, parameters), Answer):
                    answer.uses = max(answer.uses, (uses + 1) // 2)
        yield


def _wanted(
    session: Session, pinned: list[PinDefinition], saved: Saved | None
) -> Iterator[tuple[int, Read | None, list[Value]]]:
    for definition in pinned:
        if not definition.origin.reads_session:
            yield 1, *_find(session, definition.origin, definition.query, None)
    if saved is None:
        return
    coldest = {place: key for place, _, key in saved.keys}
    for place, uses, key in saved.keys:
        origin = saved.origins[place]
        read, parameters = _find(session, origin, origin.text, decode(key))
        other = decode(coldest.pop(place)) if place in coldest else None
        if read is not None and other is not None and len(other) == len(parameters):
            with suppress(SqlError):
                # As a second sighting does, this shows which parameters are not constants.
                read.cached.variants(parameters).notice(other, parameters)
        yield uses, read, parameters


def _find(
    session: Session, origin: ViewOrigin, sql: str, key: Row | None
) -> tuple[Read | None, list[Value]]:
    """In the context that it came from, so that the clients find the template made too."""
    let_writers_by(session)
    context = session.contexts.enter(origin.settings, origin.account)
    try:
        text = _prepare(sql, origin)
        if key is not None and len(key) == len(text.spellings):
            text = _with_values(text, key, client_codec(origin.settings))
        if text.parameter_count:
            return None, []
        type_of = partial(session_value_type, session)
        template, parameters = context.templates.lookup_prepared(text, (), type_of)
    except SqlError:
        return None, []
    finally:
        session.contexts.leave(context)
    read = template.read
    is_usable = read is not None and read.obstacle is None and not template.bound.session_values
    return read if is_usable else None, parameters


def _prepare(sql: str, origin: ViewOrigin) -> PreparedText:
    return prepare_text(sql.encode(client_codec(origin.settings), "replace"), origin.settings)


def _with_values(text: PreparedText, key: Row, codec: str) -> PreparedText:
    spellings = [_spelling(value).encode(codec, "replace") for value in key]
    return replace(
        text, parameter_count=0, spellings=spellings, values=key, only_placeholders=False
    )


def _spelling(value: Value) -> str:
    if isinstance(value, tuple):
        return f"IN ({', '.join(map(sql_literal, value))})"
    return sql_literal(value)


def _key_bytes(key: Row) -> int:
    return row_bytes(key) + sum(row_bytes(value) for value in key if isinstance(value, tuple))
