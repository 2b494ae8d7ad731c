"""The MySQL port, opened from the application's own process."""

import asyncio
import socket
import ssl
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Self

import uvloop

from mysql_adapter.listeners import listen
from mysql_adapter.server import Server
from mysql_adapter.tls import server_context
from noria.embedded.credentials import CLIENT_FILE, own_certificate, set_up_root
from noria.embedded.exceptions import CANNOT_LISTEN, OperationalError
from noria.embedded.link import Link


class Serving:
    """A server on a thread of its own. Its sessions take turns with the embedded ones."""

    user = "root"

    def __init__(self, link: Link, host: str, port: int, password: str | None) -> None:
        self._link = link
        started: Future[Server] = Future()
        with ExitStack() as stack:
            try:
                if not 0 <= port <= 0xFFFF:
                    raise ValueError("a port is from 0 to 65535")
                listener = stack.enter_context(listen(host, port))
                directory = link.instance.path or Path(stack.enter_context(TemporaryDirectory()))
                tls = server_context(*own_certificate(directory))
                database = link.instance.database
                self.password = link.call(set_up_root, database, directory, listener, password)
                """Root's, unless it was set earlier and `client.cnf` does not have it."""
            except (OSError, ValueError) as error:
                message = f"Cannot serve on {host} port {port}: {error}"
                raise OperationalError(CANNOT_LISTEN, message) from None
            self.host: str = listener.getsockname()[0]
            self.port: int = listener.getsockname()[1]
            self.client_file = directory / CLIENT_FILE
            """For `mysql --defaults-file=...`."""
            self._thread = Thread(
                target=self._run, args=(listener, tls, started), name="noria-server", daemon=True
            )
            self._thread.start()
            self._server = started.result()
            self._resources = stack.pop_all()

    def close(self) -> None:
        """Let the clients' statements finish, then close their connections and the port."""
        if self._thread.is_alive():
            self._server.stop()
            self._thread.join()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, listener: socket.socket, tls: ssl.SSLContext, started: Future[Server]) -> None:
        instance = self._link.instance

        async def serve() -> None:
            server = Server(
                instance.database, [listener], tls=tls, lock=instance.lock, background=False
            )
            started.set_result(server)
            await server.run()

        try:
            with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
                runner.run(serve())
        except BaseException as error:
            if started.done():
                raise
            started.set_exception(error)
