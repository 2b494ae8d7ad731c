"""A stream that carries whole messages, each after its length."""

import asyncio
from abc import ABC, abstractmethod
from struct import Struct
from typing import cast

_LENGTH = Struct("<Q")


class FramedLink(asyncio.Protocol, ABC):
    longest = 1 << 63
    """A longer message ends the link."""

    def __init__(self) -> None:
        self._transport: asyncio.Transport | None = None
        self._unread = bytearray()
        self._unsent: list[bytes] = []
        self._loop = asyncio.get_running_loop()
        self.lost: asyncio.Future[None] = self._loop.create_future()

    @abstractmethod
    def frame_received(self, data: bytearray) -> None: ...

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.lost.done():
            self.lost.set_result(None)

    def close(self) -> None:
        self._unread.clear()
        if self._transport is not None:
            self._transport.abort()

    def send_frame(self, data: bytes) -> None:
        """The messages of one pass of the loop travel together."""
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent += _LENGTH.pack(len(data)), data

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if self._transport is not None and not self._transport.is_closing():
            self._transport.write(b"".join(unsent))

    def data_received(self, data: bytes) -> None:
        unread = self._unread
        unread += data
        while len(unread) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(unread)[0]
            if len(unread) < end:
                if end > self.longest:
                    self.close()
                return
            frame = unread[_LENGTH.size : end]
            del unread[:end]
            self.frame_received(frame)
