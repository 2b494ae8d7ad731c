"""The HTTP port, which is served by threads of its own."""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import Awaitable
from concurrent.futures import CancelledError
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import BoundedSemaphore, Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from noria.engine.database import Database
from noria.insight.activity import Activity
from noria.insight.routes import Routes

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 32
TIMEOUT_SECONDS = 10
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; "
        "style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


async def serve_during(
    work: Awaitable[None],
    database: Database,
    listener: socket.socket,
    host: str,
    clients: socket.socket,
) -> None:
    """Run this on the loop that runs the database.

    `host` is a name that requests may use, and `clients` is where MySQL's clients connect.
    """
    activity = Activity(database)
    with _Server(Routes(database, activity, clients.getsockname()[:2]), listener, host) as server:
        sampling = asyncio.create_task(activity.keep_sampling())
        Thread(target=server.serve_forever, args=(0.1,), name="noria-http", daemon=True).start()
        try:
            await work
        finally:
            sampling.cancel()
            await asyncio.to_thread(server.shutdown)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def is_own_host(header: str, host: str) -> bool:
    """Any other name may be one that a web page has pointed here, to read this port."""
    try:
        name = urlsplit(f"//{header}").hostname or ""
        if name not in ("localhost", host.lower()):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class _Server(ThreadingHTTPServer):
    def __init__(self, routes: Routes, listener: socket.socket, host: str) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.host = listener, host
        self.routes = routes
        self._places = BoundedSemaphore(MOST_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    server_version, sys_version = "Noria", ""
    timeout = TIMEOUT_SECONDS

    def handle(self) -> None:
        # The client has gone, or the server is stopping.
        with suppress(ConnectionError, CancelledError):
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not is_own_host(self.headers.get("Host", ""), self.server.host):
            explanation = "Use localhost, an IP address, or the name given to --http-host"
            self.send_error(HTTPStatus.FORBIDDEN, "Unknown host", explanation)
        elif (content := self.server.routes.get(path, dict(parse_qsl(query)))) is None:
            self.send_error(HTTPStatus.NOT_FOUND, explain="Try /, /graph.svg or /metrics")
        else:
            type, body = content
            self.send_response(HTTPStatus.OK)
            headers = {"Content-Type": type, "Content-Length": str(len(body)), **_HEADERS}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *arguments: Any) -> None:
        log.debug(format, *arguments)
