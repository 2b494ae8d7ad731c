"""The owner's side: answering peers from this process's views."""

import logging
from asyncio import TimerHandle, get_running_loop
from collections.abc import Callable
from contextlib import closing, nullcontext

from msgspec.msgpack import encode

from mysql_adapter.scheduling import Fiber
from noria.cluster.sharding import messages
from noria.cluster.sharding.history import History
from noria.cluster.sharding.messages import Answered, Ask, Declined, Heartbeat
from noria.cluster.sharding.peer import SILENCE_SECONDS, Peer
from noria.engine.catalog.accounts import UNCHECKED
from noria.engine.database import Database
from noria.engine.router import Found
from noria.engine.session import Session
from noria.errors import SqlError

log = logging.getLogger(__name__)

MOST_ROWS = 2000
_MOST_AT_ONCE = 64
_CATCH_UP_STEPS, _STEP_SECONDS = 5, 0.002


class Answering:
    """Each ask in progress has a fiber and a session, which are kept for later ones."""

    def __init__(self, database: Database, catch_up: Callable[[Session], object]) -> None:
        self._database, self._catch_up, self._loop = database, catch_up, get_running_loop()
        self._fibers: list[Fiber] = []
        self._idle: list[Fiber] = []
        self._asks: dict[Fiber, tuple[Peer, Ask]] = {}
        self._timer: TimerHandle | None = None

    def start(self, peer: Peer, ask: Ask) -> None:
        if len(self._asks) >= _MOST_AT_ONCE:
            peer.send(Declined(ask.serial))
            return
        if self._idle:
            fiber = self._idle.pop()
        else:
            fiber = Fiber(self._loop, nullcontext(), lambda: self._serve(fiber))
            self._fibers.append(fiber)
        self._asks[fiber] = peer, ask
        fiber.wake()
        if self._asks and self._timer is None:
            self._beat()

    def close(self) -> None:
        self._asks.clear()
        while self._fibers:
            self._fibers.pop().cancel()

    def _beat(self) -> None:
        for peer in {peer for peer, _ in self._asks.values()}:
            peer.send(Heartbeat())
        self._timer = self._loop.call_later(SILENCE_SECONDS / 4, self._beat) if self._asks else None

    def _serve(self, fiber: Fiber) -> None:
        with closing(self._database.new_session(fiber)) as session:
            session.account = UNCHECKED
            session.transaction.autocommit = True  # or it would keep its first snapshot for ever
            session.change_settings(session.settings)
            while True:
                peer, ask = self._asks[fiber]
                peer.send_frame(self._reply(session, ask, peer.history))
                del self._asks[fiber]
                self._idle.append(fiber)
                while fiber not in self._asks:
                    fiber.leave()

    def _reply(self, session: Session, ask: Ask, history: History) -> bytes:
        frame = session.begin_statement(ask.sql)
        try:
            reply = encode(self._answer(session, ask, history))
            if len(reply) <= messages.LONGEST_MESSAGE:
                return reply
        except (SqlError, RecursionError, MemoryError, *messages.CANNOT_ENCODE):
            pass  # if it is the query's own error, the peer will meet it too
        except Exception:
            log.exception("A peer could not be answered")
        finally:
            session.end_statement(frame)
            self._database.graph.settle()
        return encode(Declined(ask.serial))

    def _answer(self, session: Session, ask: Ask, history: History) -> Answered | Declined:
        database = self._database
        if (commit := self._commit_at(history, ask.position, session)) is None:
            return Declined(ask.serial, is_behind=True)
        template, parameters = _find(session, ask)
        if template.read is None or not template.may_run_at_once:
            return Declined(ask.serial)
        answer, tables = template.read.cached.read(session, parameters, True), template.bound.tables
        if isinstance(answer, str) or len(answer.rows) > MOST_ROWS:
            return Declined(ask.serial)
        # The answer is right now. Was it right at the peer's commit, under the same definitions?
        changed_at = max(database.store.changed_at(table.id) for table in tables)
        is_stamped = commit > database.graph.last_skipped and answer.stamp <= commit < answer.until
        is_right = ask.may_be_newer or changed_at <= commit or is_stamped
        if not (is_right and database.schema_history.last <= commit and history.can_read(tables)):
            return Declined(ask.serial)
        rows = list(map(messages.pack, answer.rows))
        return Answered(ask.serial, rows, answer.rows_found, list(answer.warnings))

    def _commit_at(self, history: History, position: str, session: Session) -> int | None:
        """The peer may have had the last commit a moment before this process."""
        for _ in range(_CATCH_UP_STEPS):
            self._catch_up(session)
            commit = history.commit_at(position)
            if commit is not None and commit <= self._database.store.published:
                return commit
            session.sleep(_STEP_SECONDS)
        return None


def _find(session: Session, ask: Ask) -> Found:
    if ask.settings != session.settings:
        session.change_settings(ask.settings)
    if ask.arguments is None:
        return session.look_up(ask.sql)
    found = session.look_up_prepared(session.prepare(ask.sql), messages.unpack(ask.arguments))
    assert found is not None
    return found
