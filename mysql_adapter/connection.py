"""One client, from its login to its last command.

A request whose reply is cached is answered in `data_received`. Every other request goes through
the backlog. It is then served at once if it is short, and otherwise by the connection's fiber,
where the engine may block.
"""

import asyncio
import logging
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from time import monotonic

from mysql_mimic.types import Commands as Code

from mysql_adapter.at_once import AtOnce, RoutedAtOnce
from mysql_adapter.backlog import Backlog
from mysql_adapter.channel import Channel, Hangup, Quit
from mysql_adapter.commands import Commands
from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.known_logins import KnownLogins
from mysql_adapter.limits import Limits
from mysql_adapter.listeners import host_of
from mysql_adapter.login import LOGIN_PACKET_BYTES, asks_for_tls, greeting, new_nonce
from mysql_adapter.packets import HEADER, error_payload, frame, ok_packet
from mysql_adapter.prepared import AFTER_ID
from mysql_adapter.responder import NO_CACHES, ReplyCaches, Responder
from mysql_adapter.result_sets import Layouts
from mysql_adapter.scheduling import Fiber, Lock
from noria.engine.clients import Client
from noria.engine.database import Database
from noria.engine.replies import NO_REPLIES
from noria.engine.results import Done
from noria.engine.router import LOCAL
from noria.engine.session_statements import SessionCommand, SessionQuery, SessionStatement
from noria.errors import INTERNAL, SqlError
from noria.errors.protocol import BAD_HANDSHAKE
from noria.storage.store import Store
from noria.values.types import Value

log = logging.getLogger(__name__)

NOBODY_YET = "unauthenticated user@"
_DONE = Done()
_QUERY, _EXECUTE = bytes([Code.COM_QUERY]), bytes([Code.COM_STMT_EXECUTE])
_CLOSE = HEADER.pack(5) + bytes([Code.COM_STMT_CLOSE])
_QUIT, _PING = (frame(bytes([code]), 0)[0] for code in (Code.COM_QUIT, Code.COM_PING))
_read_header = HEADER.unpack_from


class _State(Enum):
    IDLE = "the fiber has returned, and hits are served"
    BUSY = "the fiber has a request, or is logging in, so what arrives is buffered"
    ENDING = "the fiber takes no further request"


_IDLE, _BUSY, _ENDING = _State  # a global is read faster than a member


@dataclass(frozen=True, slots=True)
class Services:
    """What a server's connections share."""

    database: Database
    loop: asyncio.AbstractEventLoop
    lock: Lock
    limits: Limits
    backlog: Backlog
    commits: GroupCommit
    layouts: Layouts
    logins: KnownLogins
    tls: ssl.SSLContext | None
    on_login: Callable[["ClientConnection"], object]
    on_close: Callable[["ClientConnection"], None]


class ClientConnection(Channel, Client):
    def __init__(self, services: Services) -> None:
        fiber = Fiber(services.loop, services.lock, self._run, restarts=True)
        super().__init__(fiber, services.limits)
        self._services = services
        self._nonce = new_nonce()
        # The greeting carries the session's id, so the session comes before its account.
        self.session = services.database.new_session(self.fiber, NOBODY_YET, "", self)
        self._admit = self.session.admit
        self._caches = NO_CACHES
        """Empty unless the fiber is idle, so that a hit needs no other test."""
        self._state = _BUSY
        self._backlog = services.backlog
        self.request = b""
        """What came while the fiber was idle. The fiber takes it when it next runs."""
        self._store = services.database.store
        self._responder = responder = Responder(self, self.session, services.layouts)
        self._commands = Commands(self, self.session, responder, self._nonce)
        self._at_once = AtOnce(self.session, self._commands, responder)
        self._is_logged_in = False
        variables, offers_tls = services.database.variables, services.tls is not None
        version, autocommit = variables.get("version"), variables.get("autocommit")
        payload = greeting(version, self.session.id, self._nonce, offers_tls, autocommit)
        self._greeting, self.sequence = frame(payload, 0)
        self._unsent = b""
        """The reply to a write that was served at once, while it waits for the disk."""
        self._is_forwarding = False
        """Such a write is running on another server."""
        self._failure: Exception | None = None
        """The error of such a write, for the fiber to send."""

    def open(self) -> None:
        """A client has come for it."""
        session = self.session
        session.open(self._services.database.role.router(session))
        if session.router is not LOCAL:
            on_reply = self._finish_forwarded
            self._at_once = RoutedAtOnce(session, self._commands, self._responder, on_reply)

    def discard(self) -> None:
        """No client will come for it."""
        self.session.contexts.leave(self.session.context)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.session.host = host_of(transport)
        self.write(self._greeting)

    def data_received(self, data: bytes) -> None:
        self.bytes_received += len(data)
        caches, backlog = self._caches, self._backlog
        reply = caches.queries.get(data)
        if reply is None and caches.executes:
            reply = caches.executes.get(data[4:9], NO_REPLIES).get(data[9:])
        if reply is not None and self._admit(reply):
            self.write(reply.payload)
            self.bytes_sent += len(reply.payload)
        elif data in caches.session_statements and self._repeat(caches.session_statements[data]):
            pass
        elif self._state is _IDLE:
            is_query = data[4:5] == _QUERY or data[4:9] in caches.executes
            if not is_query and self._serve_other_command(data, caches):
                return
            self.request, self._caches, self._state = data, NO_CACHES, _BUSY
            if backlog.latest is self and backlog.is_empty:  # waiting would gain nothing
                self._start()
            else:
                backlog.add(self, self._at_once.commits(data))
        elif not (self.bytes_received == len(data) and self._repeat_login(data)):
            self.feed(data)
        backlog.latest = self

    def _serve_other_command(self, data: bytes, caches: ReplyCaches) -> bool:
        """A quit, a ping, or a PREPARE, EXECUTE or CLOSE that needs no fiber. False for others."""
        prepared, router = self._commands.prepared, self.session.router
        if data[:5] == _CLOSE and len(data) >= AFTER_ID and data[AFTER_ID:14] != _CLOSE:
            prepared.close(data)
            if following := data[AFTER_ID:]:  # no reply is due, so the client has not waited
                self.bytes_received -= len(following)
                ClientConnection.data_received(self, following)
            return True
        if data == _QUIT and not self._must_linger():
            self._finish(None)
            return True
        if self.congested or (router is not LOCAL and not router.is_ready()):
            return False
        known: bytes | SessionCommand | None = None
        if data[4:5] == _EXECUTE and _read_header(data)[0] == len(data) - 4:
            known = prepared.repeat_execution(data, caches)
        elif data == _PING:
            known = ok_packet(_DONE, self._responder.observe(), 0, 1)
            self._caches = self._responder.caches
        elif data in caches.preparations:
            known = prepared.repeat_preparation(caches.preparations[data])
        if not isinstance(known, bytes):
            return known is not None and self._repeat(known)
        self.write(known)
        self.bytes_sent += len(known)
        return True

    def _repeat_login(self, packet: bytes) -> bool:
        services = self._services
        if not self.session.router.is_ready():
            return False
        login = services.logins.find(packet, self.session, self._nonce)
        if login is None or self._state is _ENDING:
            return False
        self._commands.login.repeat_login(login)
        services.on_login(self)
        self._is_logged_in, self.wanted = True, 0
        self._finish_request(ok_packet(_DONE, self._responder.observe(), 0, 2))
        return True

    def _repeat(self, statement: SessionStatement) -> bool:
        if self.session.router is not LOCAL and not self.session.router.is_ready():
            return False
        if type(statement) is SessionQuery:
            frames = statement.repeat(self.session)
        elif statement.repeat(self.session):
            frames = ok_packet(_DONE, self._responder.observe(), 0, 1)
            self._caches = self._responder.caches
        else:
            return False
        if frames is None:
            return False
        self.write(frames)
        self.bytes_sent += len(frames)
        return True

    def run_request(self) -> None:
        if self.request:
            self.deferred_output = b""
            self._start()

    def _start(self) -> None:
        frames = None
        if self._state is _BUSY and not self.congested:
            try:
                frames = self._at_once.serve(self.request)
            except Exception as error:
                self.request, self._failure = b"", error
        if frames is None:
            self._leave_to_fiber()
            return
        self.request = b""
        if not frames:
            self._is_forwarding = True
        elif (commit := self.session.last_commit) > self._store.synced:
            self._unsent = frames
            self._services.commits.wake_when_synced(self, commit)
        else:
            self._finish_request(frames)

    def wake(self) -> None:
        """The write that was served at once is on disk, or cannot be."""
        frames, self._unsent = self._unsent, b""
        self._failure = self._services.commits.failure_of(self)
        self._finish_request(b"" if self._failure else frames)

    def _finish_forwarded(self, reply: bytes | SqlError) -> None:
        self._is_forwarding = False
        if isinstance(reply, SqlError):
            self._failure, reply = reply, b""
        self._finish_request(reply)

    def _finish_request(self, frames: bytes) -> None:
        self.bytes_sent += len(frames)
        if self.deferred_output is not None:
            self.deferred_output += frames
        elif frames and not self.closed:
            self.write(frames)
        if self._state is _BUSY and frames and not (self.unread or self.congested):
            self._caches, self._state = self._responder.caches, _IDLE
        else:
            self._leave_to_fiber()

    def _leave_to_fiber(self) -> None:
        """What it runs may read the graph or pause, so a group of writes has to end first."""
        self._services.database.end_group()
        self.fiber.enter()  # the lock is held already, and cannot be taken twice

    def pause_writing(self) -> None:
        super().pause_writing()
        self._caches = NO_CACHES

    def eof_received(self) -> None:
        if self.request:
            self.fiber.wake()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed, self._state, self.request = True, _ENDING, b""
        if self.fiber.may_start:  # or else its session has ended
            with self._services.lock:
                self.session.interrupt()
        self.fiber.wake()

    def drain(self) -> None:
        """Close once the command in progress has been answered."""
        self._state, self._caches = _ENDING, NO_CACHES
        self.fiber.wake()

    def abort(self) -> None:
        self.closed, self._state = True, _ENDING
        if self.transport is not None:
            self.transport.abort()

    def disconnect(self) -> None:
        self._state, self._caches, self.request = _ENDING, NO_CACHES, b""
        self._services.loop.call_soon_threadsafe(self.abort)

    def wait_for_sync(self, store: Store, commit: int) -> None:
        self._services.commits.wait(self.fiber, commit)

    def read_file(self, name: str) -> Iterator[bytes]:
        return self.upload(name.encode(self.session.context.codec, "replace"))

    def status(self) -> dict[str, Value]:
        cipher = self.transport and self.transport.get_extra_info("cipher")
        name, version, _ = cipher or ("", "", 0)
        return {"Ssl_cipher": name, "Ssl_version": version}

    def start_earlier_requests(self) -> None:
        self._backlog.wait_until_started(self.fiber)

    def _run(self) -> None:
        """The fiber's function. It returns whenever the connection has nothing left to do."""
        final_error, has_quit = None, False
        try:
            if not self._is_logged_in:
                self._log_in()
            elif (self._unsent or self._is_forwarding) and not self.closed:
                return  # `_finish_request` will wake it if need be
            self._serve()
            if self._state is not _ENDING:
                if not self.reading:
                    self.resume_reading()
                self._caches, self._state = self._responder.caches, _IDLE
                return
        except Hangup as hangup:
            final_error, has_quit = hangup.final_error, isinstance(hangup, Quit)
        except SqlError as error:
            final_error = error
        except Exception as error:
            final_error = unexpected(error)
        if not has_quit:
            aborted = "Aborted_clients" if self._is_logged_in else "Aborted_connects"
            self.session.shared.counts[aborted] += 1
        self._finish(final_error)

    def _log_in(self) -> None:
        packet = self.read_packet(LOGIN_PACKET_BYTES, too_large=BAD_HANDSHAKE)
        if self._services.tls is not None and asks_for_tls(packet):
            self.start_tls(self._services.tls)
            packet = self.read_packet(LOGIN_PACKET_BYTES)
        self._commands.login.log_in(packet, self._services.logins)
        self._services.on_login(self)
        self._is_logged_in = True

    def _serve(self) -> None:
        turn_started = monotonic()
        while True:
            try:
                packet = self._take_request()
                if packet is None and self.unread and self._state is not _ENDING:
                    turn_started = self.fiber.take_turns(turn_started)
                    self.sequence = 0
                    packet = self.read_packet(self.limits.packet_bytes)
                if packet is not None:
                    self._commands.run(packet)
            except SqlError as error:
                self._responder.refuse(error)
            except Exception as error:
                self._responder.refuse(unexpected(error))
            if not self.unread or self._state is _ENDING:
                return

    def _take_request(self) -> bytes | None:
        """What is not exactly one packet is left in `unread`."""
        data, self.request, self._caches, self.sequence = self.request, b"", NO_CACHES, 1
        if self._state is _IDLE:  # it was woken with no request
            self._state = _BUSY
        if (failure := self._failure) is not None:
            self._failure = None
            raise failure
        if len(data) > 4 and _read_header(data)[0] == len(data) - 4:
            return data
        self.unread[:0] = data
        return None

    def _finish(self, final_error: SqlError | None) -> None:
        self.fiber.may_start, self._state, self._caches = False, _ENDING, NO_CACHES
        try:
            self.session.close()
        except Exception:
            log.exception("A session could not be closed")
        if self.transport is not None and not self.closed:
            self.release_output()
            if final_error is not None:
                self.write(frame(error_payload(final_error), self.sequence)[0])
            self.transport.close()
            if self._must_linger():
                timeout = 0 if self.congested else self.limits.drain_seconds
                self.fiber.suspend_until(lambda: self.closed, timeout)
        self.abort()
        self.unread.clear()
        self._services.on_close(self)

    def _must_linger(self) -> bool:
        """Closing waits for the output to be read, which a stalled client never does."""
        assert self.transport is not None
        return self.is_encrypted or self.transport.get_write_buffer_size() > 0


class LockingConnection(ClientConnection):
    """For a database that other threads use too."""

    def data_received(self, data: bytes) -> None:
        with self._services.lock:
            super().data_received(data)

    def wake(self) -> None:
        with self._services.lock:
            super().wake()


def unexpected(error: Exception) -> SqlError:
    log.error("A command failed unexpectedly", exc_info=error)
    return INTERNAL(f"Internal error ({type(error).__name__}); the server's log has the details")
