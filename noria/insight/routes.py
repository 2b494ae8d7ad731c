"""What each path of the HTTP port gives. Threads encode; only the loop looks at the database."""

import asyncio
import json
from collections.abc import Coroutine, Iterable, Mapping
from importlib.resources import files
from itertools import islice
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from noria.engine.caches.commands import nodes_of
from noria.engine.caches.merging import merge_nodes
from noria.engine.caches.nodes import VIEW, GraphRow, list_nodes
from noria.engine.catalog.accounts import UNCHECKED
from noria.engine.database import Database
from noria.engine.digests.figures import DigestKey
from noria.engine.state import TIME_SLICE
from noria.insight import metrics, page
from noria.insight.activity import Activity
from noria.insight.drawing import MOST_NODES, draw

T = TypeVar("T")

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_USUAL_ROWS = 50


class Content(NamedTuple):
    type: str
    body: bytes


class Routes:
    def __init__(self, database: Database, activity: Activity, address: tuple[str, int]) -> None:
        """Create it on the loop. The address is the one for MySQL's clients."""
        self._database, self._activity, self._address = database, activity, address
        self._loop = asyncio.get_running_loop()
        self._one_at_a_time = Lock()
        self._files = {
            f"/static/{file.name}": Content(f"{type}; charset=utf-8", file.read_bytes())
            for file in files(__package__).joinpath("static").iterdir()
            if (type := _TYPES.get(file.name.rpartition(".")[2]))
        }
        self._files["/"] = self._files.pop("/static/index.html")

    def get(self, path: str, query: Mapping[str, str]) -> Content | None:
        """Call this from any thread but the loop's."""
        match path:
            case "/metrics":
                return Content(metrics.CONTENT_TYPE, self._on_loop(self._metrics()).encode())
            case "/graph.svg":
                with self._one_at_a_time:
                    return Content("image/svg+xml; charset=utf-8", self._graph().encode())
            case "/status.json":
                return self._json(self._status(query))
            case "/statement.json":
                key = DigestKey(query.get("database", ""), query.get("digest", ""))
                return self._json(page.statement_details(self._database, self._activity, key))
        return self._files.get(path)

    async def _metrics(self) -> str:
        await self._activity.refresh()
        return metrics.exposition(self._activity.status, self._activity.totals())

    def _graph(self) -> str:
        nodes = self._on_loop(self._nodes())
        views = max(len(self._database.graph.views), sum(node.mode == VIEW for node in nodes))
        return draw(nodes[:MOST_NODES], views)

    async def _nodes(self) -> list[GraphRow]:
        own = await _in_slices(islice(list_nodes(self._database.graph), MOST_NODES))
        return merge_nodes([*await self._database.role.run_on_workers(nodes_of, UNCHECKED), own])

    async def _status(self, query: Mapping[str, str]) -> dict[str, Any]:
        await self._activity.refresh()
        is_recent, search = query.get("period") != "total", query.get("search", "")
        found = page.statement_rows(self._database, self._activity, is_recent, search)
        rows = await _in_slices(found)
        sort = query["sort"] if query.get("sort") in page.SORTS else page.SORTS[0]
        wanted = query.get("rows", "")[:6]
        count = int(wanted) if wanted.isdecimal() else _USUAL_ROWS
        return {
            **page.overview(self._activity),
            "address": self._address,
            "matching": len(rows),
            "statements": page.first_rows(rows, sort, query.get("order") == "ascending", count),
        }

    def _json(self, work: Coroutine[Any, Any, dict[str, Any] | None]) -> Content | None:
        with self._one_at_a_time:
            data = self._on_loop(work)
        return None if data is None else Content("application/json", json.dumps(data).encode())

    def _on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


async def _in_slices(items: Iterable[T]) -> list[T]:
    """Clients are served between the slices."""
    gathered, started = [], monotonic()
    for item in items:
        gathered.append(item)
        if monotonic() - started > TIME_SLICE:
            await asyncio.sleep(0)
            started = monotonic()
    return gathered
