"""The status page."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from importlib.resources import files
from string import Template

from noria.engine.caches.listing import Listed
from noria.engine.caches.nodes import GraphRow
from noria.insight import units
from noria.insight.drawing import draw, plain
from noria.values.types import Value

COSTLIEST = 15
_WRITER_ONLY = "The totals include the workers. The queries and the graph are the writer's alone."


def render(status: Mapping[str, Value], caches: Sequence[Listed], nodes: Iterable[GraphRow]) -> str:
    costliest = nlargest(COSTLIEST, caches, key=_cost)
    highest = max(map(_cost, costliest), default=0.0) or 1.0
    nothing = (
        '<tr><td colspan="8" class="note">A query gets a view when it is read again.</td></tr>'
    )
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        uptime=units.duration(max(status["Uptime"], 1)),
        scope=_WRITER_ONLY if "Noria_workers" in status else "",
        tiles="\n".join(_tiles(status)),
        queries="\n".join(_row(cache, highest) for cache in costliest) or nothing,
        graph=draw(nodes, status["Noria_views"]),
    )


def _cost(cache: Listed) -> float:
    return cache.miss_seconds + cache.write_seconds


def _tiles(status: Mapping[str, Value]) -> list[str]:
    hits, misses = status["Noria_view_hits"], status["Noria_view_misses"]
    uncached = status["Noria_uncached_reads"]
    rate = hits / reads if (reads := hits + misses + uncached) else None
    used, budget = status["Noria_state_bytes"], status["Noria_memory_budget"]
    evictions = units.counted(status["Noria_evictions"], "eviction")
    running = f"{status['Threads_running']:,} running a statement"
    reading = f"{hits:,} hit, {misses:,} missed, {uncached:,} uncached"
    return [
        _tile("Hit rate", units.share(rate), reading, rate or 0.0),
        _tile(
            "Memory",
            units.size(used),
            f"of {units.size(budget)}, {evictions}",
            used / (budget or 1),
        ),
        _tile("Views", f"{status['Noria_views']:,}", units.counted(status["Noria_nodes"], "node")),
        _tile("Connections", f"{status['Threads_connected']:,}", running),
    ]


def _tile(name: str, figure: str, detail: str, fraction: float | None = None) -> str:
    bar = "" if fraction is None else _bar(fraction)
    return (
        f'<div class="card"><h3>{name}</h3><b>{figure}</b><p class="note">{detail}</p>{bar}</div>'
    )


def _bar(fraction: float) -> str:
    return f'<div class="bar"><i style="width:{min(fraction, 1):.1%}"></i></div>'


def _row(cache: Listed, highest_cost: float) -> str:
    figures = (
        f"{cache.hits + cache.misses:,}",
        units.share(cache.hit_rate),
        f"{cache.keys:,}",
        units.size(cache.bytes),
        units.duration(cache.miss_seconds),
        units.duration(cache.write_seconds),
        _bar(_cost(cache) / highest_cost),
    )
    return (
        f'<tr><td><code>{plain(cache.query)}</code><p class="note">{plain(cache.name)}, '
        f"{plain(cache.pin)}</p></td>{''.join(f'<td>{figure}</td>' for figure in figures)}</tr>"
    )
