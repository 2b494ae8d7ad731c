"""The channel between the writer and one reader.

It carries pickles, which is safe only because it is a socket pair that the writer made: it has no
address, and no process but these two holds an end.
"""

import pickle
from collections import deque
from collections.abc import Callable
from typing import Any

from mysql_adapter.scheduling import Fiber
from noria.cluster.framing import FramedLink


class WorkerLink(FramedLink):
    def __init__(self, receive: Callable[[int, Any], None]) -> None:
        super().__init__()
        self._receive = receive

    def send(self, session_id: int, message: object) -> None:
        """Each session waits for an answer before it sends more, which bounds the buffer."""
        self.send_frame(pickle.dumps((session_id, message), pickle.HIGHEST_PROTOCOL))

    def frame_received(self, data: bytearray) -> None:
        self._receive(*pickle.loads(data))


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
