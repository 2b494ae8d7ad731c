"""The reply cache: views' answers as clients are sent them, found by the request alone.

A hit parses and encodes nothing. For the server, a request is a packet and a payload is the bytes
to write. For the embedded API, a request is the SQL and its arguments, and a payload is the rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from noria.dataflow.views import Answer
from noria.engine.results import Result, ResultSet
from noria.engine.state import Shared
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.statements import Bound

_REPLY_BYTES = 230
_MOST_REPLIES = 16
"""Of one answer. A comment that names each request would otherwise add one for every read."""


@dataclass(slots=True)
class ViewResult(ResultSet):
    """Rows that a view gave, and whose reply can therefore be cached."""

    answer: Answer
    template: Template
    commit: int
    """The newest commit when the statement began. A later one may have changed its meaning."""


class Reply:
    """It is replaced and never changed, but for `until`, since threads read it with no lock."""

    __slots__ = (
        "answer", "cache", "columns", "digest", "payload", "request", "rows_found", "size",
        "stamp", "template", "until", "warnings",
    )  # fmt: skip
    served, row_count = "hit", -1
    error: SqlError | None = None

    def __init__(self, cache: ReplyCache, request: Any, payload: Any, result: ViewResult) -> None:
        self.cache, self.request, self.payload = cache, request, payload
        self.answer = answer = result.answer
        self.template, self.columns = result.template, result.columns
        self.digest = result.template.digest
        self.rows_found, self.warnings = answer.rows_found, answer.warnings
        self.size = _REPLY_BYTES + len(request) + len(payload)
        self.stamp, self.until = max(answer.stamp, result.template.named_at), answer.until
        """It is right from the commit `stamp` on, and before the commit `until`."""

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
        reply = self[request] = Reply(self, request, payload, result)
        others = [old for old in answer.copies if old.is_kept()] if answer.copies else []
        if len(others) >= _MOST_REPLIES:
            others.pop(0).discard()
        answer.set_copies((*others, reply))
        shared.graph.settle()
        return reply


NO_REPLIES = ReplyCache()
