"""A query as a function. A hit is one dict lookup, and takes no lock.

That is safe because a commit puts its replies out of date before it is published, and a reply's
rows never change.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol, cast

from noria.embedded.arguments import PLAIN
from noria.embedded.columns import row_class
from noria.embedded.link import Link
from noria.embedded.statements import Statements
from noria.embedded.subscriptions import Subscription
from noria.engine.results import ResultSet


class View(Protocol):
    def __call__(self, *arguments: Any) -> Sequence[Any]: ...

    def subscribe(
        self, *arguments: Any, after: int | None = None, after_commit: int | None = None
    ) -> Subscription:
        """The rows for these arguments, and then each commit's changes to them."""


def make_view(link: Link, statements: Statements, sql: str, named_rows: bool) -> View:
    count = statements.check_query(sql)
    session, plain, store, locked = link.session, PLAIN, link.store, link.locks.for_writing

    def miss(arguments: tuple[Any, ...]) -> Sequence[Any]:
        result = statements.execute(sql, arguments, wants_view=True)
        assert isinstance(result, ResultSet)
        rows = result.rows
        return tuple(map(row_class(result.columns), rows) if named_rows else rows)

    def view_of_one(argument: Any, /) -> Sequence[Any]:
        """The commonest case, spared the packing of its argument and a loop."""
        if type(argument) in plain:
            reply = link.replies.get((sql, argument))
            if reply is not None and reply.stamp <= store.published < reply.until and not locked:
                answer = reply.answer
                answer.uses += 1
                answer.view.hits += 1
                session.previous = reply
                return reply.payload  # type: ignore[no-any-return]
        return miss((argument,))

    def view(*arguments: Any) -> Sequence[Any]:
        for argument in arguments:
            if type(argument) not in plain:
                return miss(arguments)
        reply = link.replies.get(head + arguments)
        if reply is None or locked or not reply.stamp <= store.published < reply.until:
            return miss(arguments)
        rows, answer = reply.payload, reply.answer
        answer.uses += 1
        answer.view.hits += 1
        session.previous = reply
        if named_rows:
            return tuple(map(row_class(reply.columns), rows))
        return rows  # type: ignore[no-any-return]

    head = (sql,)
    made: Any = view_of_one if count == 1 and not named_rows else view
    made.subscribe = partial(Subscription, link, sql, named_rows)
    return cast("View", made)
