"""A client's socket, as a fiber sees it: blocking reads and writes of packets."""

import asyncio
import ssl
from collections.abc import Iterator
from typing import cast

from mysql_adapter.limits import Limits
from mysql_adapter.packets import HEADER, MAX_FRAME, frame
from mysql_adapter.scheduling import Fiber
from noria.errors import ErrorKind, SqlError
from noria.errors.protocol import PACKET_TOO_LARGE, PACKETS_OUT_OF_ORDER

READ_AHEAD_BYTES = 1 << 20
_ASK_FOR_FILE = b"\xfb"


class Hangup(BaseException):
    """The connection is over. Like GeneratorExit, it passes through handlers of errors."""

    def __init__(self, final_error: SqlError | None = None) -> None:
        self.final_error = final_error


class Quit(Hangup):
    """The client has said that it is leaving."""


class Channel(asyncio.Protocol):
    def __init__(self, fiber: Fiber, limits: Limits) -> None:
        self.fiber, self.limits = fiber, limits
        self.transport: asyncio.Transport | None = None
        self.sequence = 0
        """The number of the next frame, in either direction."""
        self.unread = bytearray()
        self.bytes_received = self.bytes_sent = 0
        self.closed = False
        self.congested = False
        self.is_encrypted = False
        self.wanted = HEADER.size
        """How many unread bytes the fiber is waiting for. The first ones start it."""
        self.reading = True
        self.deferred_output: bytes | None = None
        """Unless this is None, the next frames to be sent wait here for `release_output`."""
        self._uploading = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(self.limits.waiting_output_bytes)
        self.write = self.transport.write

    def start_tls(self, context: ssl.SSLContext) -> None:
        """Return when the client has shaken hands. All that is unread is its part of that."""
        assert self.transport is not None
        loop, plain, early = asyncio.get_running_loop(), self.transport, bytes(self.unread)
        plain.pause_reading()
        self.unread.clear()

        def pass_on_early_bytes() -> None:
            layer, rest = cast(asyncio.BufferedProtocol, plain.get_protocol()), memoryview(early)
            while rest and not plain.is_closing():
                buffer = memoryview(layer.get_buffer(len(rest)))
                count = min(len(buffer), len(rest))
                buffer[:count], rest = rest[:count], rest[count:]
                layer.buffer_updated(count)

        async def shake_hands() -> None:
            # This runs once the TLS layer is in place, and before it starts to read.
            loop.call_soon(pass_on_early_bytes)
            try:
                secure = await loop.start_tls(plain, self, context, server_side=True)
            except (OSError, RuntimeError):
                secure = None
            if secure is None:
                self.closed = True
            else:
                Channel.connection_made(self, secure)
                self.is_encrypted = True

        shaking = loop.create_task(shake_hands())
        shaking.add_done_callback(lambda _: self.fiber.wake())
        self.fiber.suspend_until(lambda: self.closed or shaking.done(), None)
        if self.closed:
            shaking.cancel()
            raise Hangup

    def pause_writing(self) -> None:
        self.congested = True

    def resume_writing(self) -> None:
        self.congested = False
        self.fiber.wake()

    def feed(self, data: bytes) -> None:
        self.unread += data
        if self.wanted:
            if len(self.unread) >= self.wanted:
                self.fiber.enter()
        elif len(self.unread) > READ_AHEAD_BYTES and self.reading and self.transport:
            self.reading = False
            self.transport.pause_reading()

    def read_packet(
        self, limit: int, timeout: float | None = None, too_large: ErrorKind = PACKET_TOO_LARGE
    ) -> bytes:
        """The next packet: the header of its first frame, then the payloads of all its frames."""
        pieces: list[bytearray] = []
        size = self.wanted = 0
        while True:
            header = self._take(HEADER.size, timeout)
            sequence, length = divmod(HEADER.unpack(header)[0], 1 << 24)
            expected, self.sequence = self.sequence, (sequence + 1) & 255
            size += length
            if sequence != expected:
                raise Hangup(PACKETS_OUT_OF_ORDER())
            if size > limit:
                raise Hangup(too_large())
            if not pieces:
                pieces.append(header)
            pieces.append(self._take(length, timeout))
            if length < MAX_FRAME:
                return b"".join(pieces)

    def send(self, frames: bytes) -> None:
        """Write, then wait if the client has fallen behind."""
        if self.closed:
            raise Hangup
        self.bytes_sent += len(frames)
        if self.deferred_output is None:
            self.write(frames)
        elif self.deferred_output:
            self.release_output()
            self.write(frames)
        else:
            self.deferred_output = frames
        if self.congested:
            timeout = self.limits.stalled_client_seconds
            self.fiber.suspend_until(lambda: self.closed or not self.congested, timeout)
            if self.congested:
                raise Hangup

    def release_output(self) -> None:
        frames, self.deferred_output = self.deferred_output, None
        if frames and not self.closed:
            self.write(frames)

    def send_packet(self, payload: bytes) -> None:
        frames, self.sequence = frame(payload, self.sequence)
        self.send(frames)

    def upload(self, name: bytes) -> Iterator[bytes]:
        """Ask the client for a file."""
        self.send_packet(_ASK_FOR_FILE + name)
        self._uploading = True
        return iter(self._next_chunk, b"")

    def finish_upload(self) -> None:
        """The client listens again only when it has sent the whole file."""
        while self._uploading:
            self._next_chunk()

    def _next_chunk(self) -> bytes:
        if not self._uploading:
            return b""
        packet = self.read_packet(self.limits.packet_bytes, self.limits.stalled_client_seconds)
        self._uploading = len(packet) > HEADER.size
        return packet[HEADER.size :]

    def resume_reading(self) -> None:
        if not self.reading and not self.closed and self.transport:
            self.reading = True
            self.transport.resume_reading()

    def _take(self, count: int, timeout: float | None) -> bytearray:
        unread = self.unread
        if len(unread) < count:
            self.resume_reading()
            self.wanted = count
            self.fiber.suspend_until(lambda: self.closed or len(unread) >= count, timeout)
            self.wanted = 0
        if self.closed or len(unread) < count:
            raise Hangup
        taken = unread[:count]
        del unread[:count]
        return taken
