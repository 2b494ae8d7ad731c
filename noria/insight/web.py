"""The HTTP port. Its threads parse and render; only the event loop looks at the database."""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from threading import BoundedSemaphore, Lock, Thread
from time import monotonic
from typing import Any, TypeVar
from urllib.parse import urlsplit

from noria.engine.caches.listing import list_caches
from noria.engine.caches.nodes import GraphRow, list_nodes
from noria.engine.database import Database
from noria.engine.state import TIME_SLICE
from noria.insight import metrics, page
from noria.insight.drawing import MOST_NODES, draw
from noria.values.types import Value

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_CONNECTIONS = 32
TIMEOUT_SECONDS = 10
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


async def serve_during(
    work: Awaitable[None], database: Database, listener: socket.socket, host: str
) -> None:
    """Run this on the loop that runs the database. `host` is a name that requests may use."""
    with _Server(database, listener, host) as server:
        Thread(target=server.serve_forever, args=(0.1,), name="noria-http", daemon=True).start()
        try:
            await work
        finally:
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
    def __init__(self, database: Database, listener: socket.socket, host: str) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.host = listener, host
        self._database, self._loop = database, asyncio.get_running_loop()
        self._places = BoundedSemaphore(MOST_CONNECTIONS)
        self._drawing = Lock()
        self.routes: dict[str, tuple[str, Callable[[], str]]] = {
            "/": ("text/html; charset=utf-8", self._page),
            "/graph.svg": ("image/svg+xml; charset=utf-8", self._graph),
            "/metrics": (metrics.CONTENT_TYPE, lambda: metrics.exposition(self._status())),
        }

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._places.release()

    def _page(self) -> str:
        with self._drawing:
            caches = self._gather(lambda: list_caches(self._database.pins))
            return page.render(self._status(), caches, self._nodes())

    def _graph(self) -> str:
        with self._drawing:
            return draw(self._nodes(), self._status()["Noria_views"])

    def _nodes(self) -> list[GraphRow]:
        return self._gather(lambda: islice(list_nodes(self._database.graph), MOST_NODES))

    def _status(self) -> dict[str, Value]:
        return dict(self._gather(lambda: self._database.status().items()))

    def _gather(self, produce: Callable[[], Iterable[T]]) -> list[T]:
        async def in_slices() -> list[T]:
            items, started = [], monotonic()
            for item in produce():
                items.append(item)
                if monotonic() - started > TIME_SLICE:
                    await asyncio.sleep(0)
                    started = monotonic()
            return items

        return asyncio.run_coroutine_threadsafe(in_slices(), self._loop).result()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    server_version, sys_version = "Noria", ""
    timeout = TIMEOUT_SECONDS

    def handle(self) -> None:
        # The client has gone, or the server is stopping.
        with suppress(ConnectionError, CancelledError):
            super().handle()

    def do_GET(self) -> None:
        route = self.server.routes.get(self.path.partition("?")[0])
        if not is_own_host(self.headers.get("Host", ""), self.server.host):
            explanation = "Use localhost, an IP address, or the name given to --http-host"
            self.send_error(HTTPStatus.FORBIDDEN, "Unknown host", explanation)
        elif route is None:
            self.send_error(HTTPStatus.NOT_FOUND, explain=f"Try {', '.join(self.server.routes)}")
        else:
            body = route[1]().encode()
            self.send_response(HTTPStatus.OK)
            headers = {"Content-Type": route[0], "Content-Length": str(len(body)), **_HEADERS}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *arguments: Any) -> None:
        log.debug(format, *arguments)
