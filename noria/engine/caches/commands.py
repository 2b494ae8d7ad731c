"""CREATE CACHE, DROP CACHE, SHOW CACHES and SHOW GRAPH."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import chain
from time import time
from typing import TypeVar

import msgspec

from noria.dataflow.views import View
from noria.engine.admin.session_values import session_value_type
from noria.engine.caches.cache_maintenance import end_finished_pins
from noria.engine.caches.listing import Listed, list_caches
from noria.engine.caches.merging import merge_caches, merge_nodes
from noria.engine.caches.nodes import GraphRow, list_nodes
from noria.engine.caches.pins import MOST_PINS, PinDefinition, Pins, metadata_key
from noria.engine.caches.shapes import MOST_CHARACTERS, shape_of
from noria.engine.caches.warming import let_writers_by
from noria.engine.reads.select import Read
from noria.engine.reads.view_registry import ViewOrigin
from noria.engine.results import Done, Result, ResultSet
from noria.engine.session import Session
from noria.engine.state import run_command
from noria.errors import caches as errors
from noria.sql.commands.caches import CreateCache, DropCache, ShowCaches, ShowGraph
from noria.sql.literal_values import client_codec
from noria.sql.statements import RequiredPrivilege, ResultColumn, Select
from noria.sql.templates import PreparedText, prepare_text
from noria.values.types import BIGINT, Row, decimal, varchar

T = TypeVar("T")

MOST_NAME_CHARACTERS = 64

_TEXT = varchar(MOST_CHARACTERS + 1)
_CACHES = tuple(
    ResultColumn(name, type)
    for name, type in {
        "name": varchar(MOST_NAME_CHARACTERS),
        "query": _TEXT,
        "keys": BIGINT,
        "bytes": BIGINT,
        "hits": BIGINT,
        "misses": BIGINT,
        "hit_rate": decimal(5, 4),
        "write_seconds": decimal(18, 6),
        "pin": varchar(128),
    }.items()
)
_NODES = tuple(
    ResultColumn(name, BIGINT if name in ("id", "keys", "bytes") else _TEXT)
    for name in GraphRow._fields
)


@run_command.register
def _create(command: CreateCache, session: Session) -> Result:
    session.transaction.commit()
    pins = _pins(session)
    end_finished_pins(pins, session)
    sql = command.query.encode(client_codec(session.settings), "surrogateescape")
    text = prepare_text(sql, session.settings)
    origin = _origin(text, session)
    _check_may_pin(origin, session)
    name = shape_of(origin).name if command.name is None else command.name
    if not 0 < len(name) <= MOST_NAME_CHARACTERS:
        raise errors.WRONG_CACHE_NAME(name[:100], MOST_NAME_CHARACTERS)
    key = metadata_key(name)
    existing = pins.by_key.get(key)
    if existing is None and len(pins.by_key) >= MOST_PINS:
        raise errors.TOO_MANY_CACHES(MOST_PINS)
    if existing and (command.name is not None or existing.shape != shape_of(origin)):
        raise errors.CACHE_EXISTS(name)
    definition = PinDefinition(
        name, command.query, origin, time(), command.ttl_seconds, command.uses
    )
    entry: dict[str, bytes | None] = {key: msgspec.json.encode(definition)}
    session.commit({}, entry)
    if not text.parameter_count:
        _fill(command.query, session)
    return Done(info=f"Cache: {name}")


@run_command.register
def _drop(command: DropCache, session: Session) -> Result:
    session.transaction.commit()
    pins, key = _pins(session), metadata_key(command.name)
    pin = pins.by_key.get(key)
    if pin is not None and _may_see(session, pin.definition.origin, None):
        _check_may_pin(pin.definition.origin, session)
        session.commit({}, {key: None})
        return Done()
    if not any(_in_every_process(partial(_drop_automatic, command.name.lower()), session)):
        raise errors.UNKNOWN_CACHE(command.name[:100])
    return Done()


def _drop_automatic(name: str, session: Session) -> bool:
    pins = _pins(session)
    automatic = {
        view: origin
        for view, origin in pins.origins.items()
        if view.alive
        and view not in pins.views.pinned
        and _may_see(session, origin, view)
        and shape_of(origin).name == name
    }
    for view, origin in automatic.items():
        _check_may_pin(origin, session)
        pins.views.drop(view, "DROP CACHE named it")
    return bool(automatic)


@run_command.register
def _show_caches(command: ShowCaches, session: Session) -> Result:
    end_finished_pins(_pins(session), session)
    own, *others = _in_every_process(_caches, session)
    caches = merge_caches(chain(own, *others)) if others else own
    return ResultSet(_CACHES, list(map(_cache_row, caches)))


def _caches(session: Session) -> list[Listed]:
    return _gathered(list_caches(_pins(session), partial(_may_see, session)), session)


@run_command.register
def _show_graph(command: ShowGraph, session: Session) -> Result:
    session.shared.accounts.check(session.account, RequiredPrivilege("PROCESS", "", ""))
    return ResultSet(_NODES, list(map(tuple, merge_nodes(_in_every_process(nodes_of, session)))))


def nodes_of(session: Session) -> list[GraphRow]:
    return _gathered(list_nodes(session.shared.graph), session)


def _in_every_process(job: Callable[[Session], T], session: Session) -> list[T]:
    """This one's result comes first."""
    return [job(session), *session.shared.wait_for_workers(job, session)]


def _pins(session: Session) -> Pins:
    pin_policy = session.contexts.views.pin_policy
    assert isinstance(pin_policy, Pins)
    return pin_policy


def _origin(text: PreparedText, session: Session) -> ViewOrigin:
    contexts = session.contexts
    bound = session.context.templates.describe(text, partial(session_value_type, session))
    session.context.check_rights(bound)
    if not isinstance(bound.statement, Select) or bound.statement.into:
        raise errors.NO_VIEW("it is not a SELECT that returns rows")
    origin = ViewOrigin.of(bound, session.settings, session.account)
    if obstacle := Read(bound.statement, bound, origin, contexts.views, session.shared).obstacle:
        raise errors.NO_VIEW(obstacle)
    return origin


def _fill(query: str, session: Session) -> None:
    let_writers_by(session)
    template, parameters = session.find(query)
    assert template.read is not None
    answer = template.read.cached.warm(session, parameters)
    if isinstance(answer, str):
        session.warn(errors.NOT_FILLED(answer))


def _check_may_pin(origin: ViewOrigin, session: Session) -> None:
    """As an index does, a pin makes every write to its tables pay."""
    for need in origin.needs:
        if need.definer is None:
            session.shared.accounts.check(session.account, replace(need, privilege="INDEX"))


def _may_see(session: Session, origin: ViewOrigin, view: View | None) -> bool:
    needs = [need for need in origin.needs if need.definer is None]
    if view is not None and len(needs) == len(origin.needs):
        # A view outlives the renaming of its table, which may now be someone else's.
        tables = filter(None, map(session.shared.catalog.table, view.table_ids))
        needs += [RequiredPrivilege("SELECT", table.database, table.name) for table in tables]
    account = session.shared.accounts.rights_of(session.account)
    return all(need.privilege in account.privileges(need.database, need.table) for need in needs)


def _cache_row(cache: Listed) -> Row:
    rate = None if cache.hit_rate is None else Decimal(f"{cache.hit_rate:.4f}")
    figures = cache.keys, cache.bytes, cache.hits, cache.misses
    return cache.name, cache.query, *figures, rate, Decimal(f"{cache.write_seconds:.6f}"), cache.pin


def _gathered(rows: Iterable[T], session: Session) -> list[T]:
    gathered = []
    for row in rows:
        gathered.append(row)
        session.tick()
    return gathered
