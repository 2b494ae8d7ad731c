"""The channel between the writer and one reader.

It carries pickles, which is safe only because it is a socket pair that the writer made: it has no
address, and no process but these two holds an end.
"""

import asyncio
import pickle
from collections import deque
from collections.abc import Callable
from struct import Struct
from typing import Any, cast

from mysql_adapter.scheduling import Fiber

_LENGTH = Struct("<Q")


class WorkerLink(asyncio.Protocol):
    def __init__(self, receive: Callable[[int, Any], None]) -> None:
        self._receive = receive
        self._unread = bytearray()
        self._unsent: list[bytes] = []
        self._loop = asyncio.get_running_loop()
        self.lost: asyncio.Future[None] = self._loop.create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.lost.done():
            self.lost.set_result(None)

    def send(self, session_id: int, message: object) -> None:
        """The messages of one pass of the loop travel together.

        Each session waits for an answer before it sends more, which bounds the buffer.
        """
        data = pickle.dumps((session_id, message), pickle.HIGHEST_PROTOCOL)
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent += _LENGTH.pack(len(data)), data

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not self._transport.is_closing():
            self._transport.write(b"".join(unsent))

    def data_received(self, data: bytes) -> None:
        unread = self._unread
        unread += data
        while len(unread) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(unread)[0]
            if len(unread) < end:
                return
            session_id, message = pickle.loads(unread[_LENGTH.size : end])
            del unread[:end]
            self._receive(session_id, message)


class Mailbox:
    """The messages for one session, from the loop to that session's fiber."""

    def __init__(self, fiber: Fiber) -> None:
        self._fiber = fiber
        self._messages: deque[Any] = deque()
        self._waiting = False

    def put(self, message: object) -> None:
        self._messages.append(message)
        if self._waiting:
            self._fiber.wake()

    def take(self) -> Any:
        self._waiting = True
        while not self._messages:
            self._fiber.leave()
        self._waiting = False
        return self._messages.popleft()
