"""The link to one peer, and whether that peer is worth asking."""

from asyncio import BaseTransport
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from math import inf
from time import monotonic

from msgspec import DecodeError
from msgspec.msgpack import encode

from noria.cluster.framing import FramedLink
from noria.cluster.sharding import messages
from noria.cluster.sharding.history import History
from noria.cluster.sharding.messages import Answered, Ask, Declined, Hello, Message
from noria.engine.scheduling import Signal
from noria.engine.state import SessionState

SILENCE_SECONDS = 0.1
"""How long a read waits for a peer that says nothing."""
SHORTEST_REST, LONGEST_REST = 1.0, 60.0


@dataclass(slots=True)
class _Pending:
    arrived: Signal = field(default_factory=Signal)
    reply: Answered | Declined | None = None


class Peer(FramedLink):
    longest = 2 * messages.LONGEST_MESSAGE

    def __init__(
        self,
        hello: Hello,
        history: History,
        on_hello: Callable[["Peer", Hello], None],
        on_ask: Callable[["Peer", Ask], None],
    ) -> None:
        super().__init__()
        self._own_hello, self._on_hello, self._on_ask = hello, on_hello, on_ask
        self.history = history
        self.hello: Hello | None = None
        """None until it has shown that it runs the same release."""
        self.silent_since = inf
        """Since when it has left a read waiting in vain, if nothing has come from it since."""
        self._heard = self._rests_until = 0.0
        self._rest = SHORTEST_REST
        self._pending: dict[int, _Pending] = {}
        self.serials = count()

    @property
    def is_usable(self) -> bool:
        return self.silent_since == inf and monotonic() >= self._rests_until

    def connection_made(self, transport: BaseTransport) -> None:
        super().connection_made(transport)
        self.send(self._own_hello)

    def send(self, message: Message) -> None:
        self.send_frame(encode(message))

    def ask(self, ask: Ask, session: SessionState, patience: float) -> Answered | None:
        """None if the caller must compute the key itself."""
        self.send(ask)
        pending = self._pending[ask.serial] = _Pending()
        deadline = monotonic() + SILENCE_SECONDS + patience
        try:
            while not session.wait(pending.arrived, SILENCE_SECONDS):
                if (now := monotonic()) > min(deadline, self._heard + SILENCE_SECONDS):
                    self.silent_since = min(self.silent_since, now)
                    self._leave_alone()
                    return None
        finally:
            del self._pending[ask.serial]
        if isinstance(pending.reply, Answered):
            self._rest = SHORTEST_REST
            return pending.reply
        if pending.reply is not None and pending.reply.is_behind:
            self._leave_alone()
        return None

    def _leave_alone(self) -> None:
        """For twice as long each time, until it gives an answer."""
        if (now := monotonic()) >= self._rests_until:
            self._rests_until, self._rest = now + self._rest, min(2 * self._rest, LONGEST_REST)

    def frame_received(self, data: bytearray) -> None:
        try:
            message = messages.decode(data)
        except DecodeError:
            message = None
        self._heard, self.silent_since = monotonic(), inf
        if isinstance(message, Hello) and message.release == self._own_hello.release:
            self.hello = message
            self._on_hello(self, message)
        elif message is None or self.hello is None:
            self.close()
        elif isinstance(message, Ask):
            self._on_ask(self, message)
        elif isinstance(message, Answered | Declined) and message.serial in self._pending:
            pending = self._pending[message.serial]
            pending.reply = message
            pending.arrived.set()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self._rests_until = inf
        for pending in self._pending.values():
            pending.arrived.set()
