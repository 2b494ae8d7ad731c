"""A follower's routers, as they are on a reader."""

from noria.cluster.following.binlog.router import BinlogRouter
from noria.cluster.following.replaying import NoriaRouter
from noria.cluster.following.router import FollowerRouter
from noria.cluster.upstream import ForwardedState, ForwardedStatement
from noria.cluster.workers.link import WorkerLink
from noria.cluster.workers.proxies import sees_all_sessions
from noria.cluster.workers.replica import Replica
from noria.cluster.workers.router import WriterUpstream, sets_globals
from noria.engine.admin.flush_caches import FlushCaches
from noria.engine.admin.replication_status import ShowReplicaStatus
from noria.engine.replies import Reply
from noria.engine.results import Result
from noria.engine.router import Found, RoutedStatement
from noria.engine.template import Template
from noria.sql.commands.caches import ShowCaches, ShowGraph, Subscribe
from noria.sql.commands.purge import PurgeBefore, PurgeTo
from noria.sql.commands.variables import Set

_OF_THE_WRITER = (
    FlushCaches,
    PurgeBefore,
    PurgeTo,
    ShowCaches,
    ShowGraph,
    ShowReplicaStatus,
    Subscribe,
)


class FollowingReaderRouter(FollowerRouter):
    """Of what runs on this server, it gives the writer all that a reader cannot know.

    That includes the past, since views here skip commits. The transaction stays where it is.
    """

    def connect(self, link: WorkerLink, replica: Replica) -> None:
        self.writer = WriterUpstream(self.session, link, self._apply_to_session)
        self._replica = replica

    def is_ready(self) -> bool:
        return self.session.as_of is None and super().is_ready()

    def runs_at_once(self, found: Found) -> bool:
        return not self._needs_writer(found[0]) and super().runs_at_once(found)

    def can_read(self) -> bool:
        return self.catch_up() and self._replica.advance_soon(self.session)

    def can_refresh(self, reply: Reply) -> bool:
        return self.session.as_of is None and super().can_refresh(reply)

    def is_local(self, template: Template) -> bool:
        return not _sets(template, "noria_snapshot") and super().is_local(template)

    def close(self) -> None:
        self.writer.close()
        super().close()

    def _run_on_this_server(self, statement: RoutedStatement, found: Found) -> Result:
        session = self.session
        if not self._needs_writer(found[0]):
            return super()._run_on_this_server(statement, found)
        if not self._replica.knows_account_names():
            self._replica.advance(session)
        session.frame.is_counted = session.frame.digest is not None  # or else the writer counts it
        self.writer.login = self.upstream.user, self.upstream.password, self._has_seen
        counts = session.last_insert_id, session.previous.row_count, session.frame.rows_found
        state = ForwardedState.of(session)
        request = ForwardedStatement(statement.sql, statement.arguments, state, None, *counts)
        return self._run_on(self.writer, request)

    def _needs_writer(self, template: Template) -> bool:
        command, in_transaction = template.command, self.transaction.active
        if isinstance(command, Subscribe) or _sets(template, "noria_as_of"):
            return not in_transaction  # in which they fail, and only this process knows of it
        return (
            isinstance(command, _OF_THE_WRITER)
            or (command is None and self.session.as_of is not None)
            or sets_globals(command)
            or sees_all_sessions(template.bound, self.session)
        )


class NoriaReaderRouter(FollowingReaderRouter, NoriaRouter):
    pass


class BinlogReaderRouter(FollowingReaderRouter, BinlogRouter):
    pass


def _sets(template: Template, variable: str) -> bool:
    return isinstance(template.command, Set) and variable in template.command.system_variables
