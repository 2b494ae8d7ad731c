"""The reply cache: views' answers as clients are sent them, found by the request alone.

A hit parses and encodes nothing. For the server, a request is a packet and a payload is the bytes
to write. For the embedded API, a request is the SQL and its arguments, and a payload is the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import Struct

from noria.dataflow.views import Answer
from noria.engine.digests.registry import Digest
from noria.engine.results import Result, ResultSet
from noria.engine.state import Shared
from noria.engine.template import Template
from noria.sql.statements import Bound, ResultColumn
from noria.values.evaluation import Condition

_REPLY_BYTES = 230


@dataclass(slots=True)
class ViewResult(ResultSet):
    """Rows that a view gave, and whose reply can therefore be cached."""

    answer: Answer
    template: Template
    commit: int
    """The newest commit when the statement began. A later one may have changed its meaning."""


class Reply(Struct, eq=False, gc=False):
    """It is replaced and never changed, but for `until`, since threads read it with no lock.

    It is freed with its answer, and like that is hidden from the cycle collector.
    """

    payload: Any
    stamp: int
    until: int
    """It is right from the commit `stamp` on, and before the commit `until`."""
    answer: Answer
    digest: Digest
    rows_sent: int
    template: Template
    columns: tuple[ResultColumn, ...]
    rows_found: int
    warnings: Sequence[Condition]
    cache: ReplyCache
    request: Any
    size: int
    served, row_count, error = "hit", -1, None

    @property
    def bound(self) -> Bound:
        return self.template.bound

    def is_kept(self) -> bool:
        """False once it is replaced, or a change of schema or rights has emptied its cache."""
        return self.cache.get(self.request) is self

    def discard(self) -> None:
        if self.is_kept():
            del self.cache[self.request]


class _Session(Protocol):
    shared: Shared

    def admit(self, reply: Reply) -> bool: ...

    def can_refresh(self, reply: Reply) -> bool: ...

    def refresh(self, reply: Reply) -> Result: ...


class ReplyCache(dict[Any, Reply]):
    """The replies of the sessions that have the same account, settings and protocol."""

    __slots__ = ("__weakref__",)

    def serve(self, session: _Session, request: object) -> Reply | Result | None:
        """The reply if it is right for the session, or else the result of running it again."""
        reply = self.get(request)
        if reply is None or session.admit(reply):
            return reply
        return session.refresh(reply) if session.can_refresh(reply) else None

    def keep(
        self, session: _Session, request: object, payload: object, result: ViewResult
    ) -> Reply | None:
        """Cache a result's reply, unless something has changed since its statement began."""
        answer, shared = result.answer, session.shared
        if not answer.size or result.commit != shared.store.last_commit:
            return None
        reply = self.add(request, payload, answer, result.template, result.columns)
        shared.graph.settle()
        return reply

    def add(
        self,
        request: Any,
        payload: Any,
        answer: Answer,
        template: Template,
        columns: tuple[ResultColumn, ...],
    ) -> Reply:
        """The answer must be in its view, and the graph must be settled afterwards."""
        stamp = answer.stamp if answer.stamp > template.named_at else template.named_at
        reply = self[request] = Reply(
            payload, stamp, answer.until, answer, template.digest, len(answer.rows), template,
            columns, answer.rows_found, answer.warnings, self, request,
            _REPLY_BYTES + len(request) + len(payload),
        )  # fmt: skip
        answer.add_copy(reply)
        return reply


NO_REPLIES = ReplyCache()
