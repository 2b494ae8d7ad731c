"""The asking side: who owns a key, and reading it from there."""

from collections.abc import Callable
from hashlib import blake2b
from importlib.metadata import version
from secrets import token_bytes

from noria.cluster.sharding import messages
from noria.cluster.sharding.answering import Answering
from noria.cluster.sharding.copies import Copies
from noria.cluster.sharding.history import History
from noria.cluster.sharding.messages import Answered, Ask, Hello
from noria.cluster.sharding.peer import Peer
from noria.dataflow.views import View
from noria.engine.database import Database
from noria.engine.results import ResultSet
from noria.engine.router import Found, RoutedStatement
from noria.engine.session import Session

FETCH_SECONDS, FETCH_SECONDS_PER_BYTE = 0.0003, 2e-8
"""Roughly what a fetch costs both peers, with the wait."""
LEAST_MISSES = 8
"""Before so many, a view's cost is mostly that of planning it."""
FETCHES, FAILED_FETCHES = "Noria_peer_fetches", "Noria_peer_failed_fetches"
FETCHED = "a peer keeps its key"
_LONGEST_QUERY = 64 << 10
_PATIENCE = 4
"""Times the cost of computing a key, for an owner that says it is still at it."""


def server_name() -> bytes:
    return token_bytes(16)


class Shards:
    def __init__(
        self,
        database: Database,
        server: bytes,
        number: int = 0,
        processes: int = 1,
        catch_up: Callable[[Session], object] = lambda _: None,
    ) -> None:
        """Create it on the event loop. A worker answers peers only after its `catch_up`."""
        self._database, self.hello = database, Hello(version("noria"), server, number, processes)
        self._name = _name_of(self.hello)
        self._answering, self._copies = Answering(database, catch_up), Copies(database.graph)
        self.peers: dict[bytes, Peer] = {}
        """By name: those that own keys now."""
        database.totals.update({FETCHES: 0, FAILED_FETCHES: 0})

    def new_link(self, history: History, on_hello: Callable[[Peer, Hello], None]) -> Peer:
        """The protocol of a connection to a peer, which is only answered until it is joined."""
        return Peer(self.hello, history, on_hello, self._answering.start)

    def join(self, peer: Peer, hello: Hello) -> None:
        def leave(_: object) -> None:
            if self.peers.get(name) is peer:
                del self.peers[name]

        self.peers[name := _name_of(hello)] = peer
        peer.lost.add_done_callback(leave)

    def other_servers(self) -> int:
        servers = {peer.hello.server for peer in self.peers.values() if peer.hello}
        return len(servers - {self.hello.server})

    def close(self) -> None:
        self._answering.close()

    def owner_of(self, found: Found) -> tuple[Peer, View] | None:
        """None unless the query's key is a hole here, is costly, and is another peer's."""
        template, parameters = found
        if not self.peers or template.read is None or not template.may_run_at_once:
            return None
        view = template.read.cached.view_lacking(parameters)
        if view is None or view.misses < LEAST_MISSES or _worth(view) <= 1:
            return None
        self._copies.make_room()
        # Rendezvous hashing: when a peer comes or goes, only its own keys change hands.
        key = blake2b(ascii((template.bound.text, parameters)).encode()).digest()
        owner = max([self._name, *self.peers], key=lambda name: blake2b(key + name).digest())
        return None if owner == self._name else (self.peers[owner], view)

    def fetch(
        self, session: Session, statement: RoutedStatement, found: Found, peer: Peer, view: View
    ) -> ResultSet | None:
        """None if this process is to compute the key. Its rights have been checked already."""
        (template, parameters), frame = found, session.frame
        assert template.read is not None
        select, key = template.read.select, tuple(parameters)
        is_timed = select.max_execution_time or session.variables.get("max_execution_time")
        if is_timed or self._copies.wants(view, key, _worth(view)):
            return None
        if not peer.is_usable or (answered := self._ask(session, statement, peer, view)) is None:
            self._copies.note_spare(view, key)
            return None
        self._database.totals.update((FETCHES, template.counter))
        frame.digest, frame.served = template.digest, FETCHED
        frame.rows_found = answered.rows_found
        frame.warnings += answered.warnings
        return ResultSet(select.columns_for(parameters), [*map(messages.unpack, answered.rows)])

    def _ask(
        self, session: Session, statement: RoutedStatement, peer: Peer, view: View
    ) -> Answered | None:
        sql, arguments, transaction = statement.sql, statement.arguments, session.transaction
        commit = transaction.read_point()
        if commit < self._database.schema_history.last or session.as_of is not None:
            return None
        if (position := peer.history.position_of(commit)) is None:
            return None
        if len(sql) + len(ascii(arguments)) > _LONGEST_QUERY:
            return None
        try:
            packed = None if arguments is None else messages.pack(arguments)
            may_be_newer = peer.history.is_one_server and transaction.fixed_point() is None
            ask = Ask(next(peer.serials), sql, packed, session.settings, position, may_be_newer)
            answered = peer.ask(ask, session, _PATIENCE * view.miss_seconds / view.misses)
        except messages.CANNOT_ENCODE:
            return None
        self._database.totals[FAILED_FETCHES] += answered is None
        return answered


def _name_of(hello: Hello) -> bytes:
    return b"%b %d" % (hello.server, hello.number)


def _worth(view: View) -> float:
    """How many fetches cost as much as computing one of its keys."""
    size = view.bytes / max(len(view.answers), 1)
    return view.miss_seconds / view.misses / (FETCH_SECONDS + size * FETCH_SECONDS_PER_BYTE)
