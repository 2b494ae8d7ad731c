"""What the status page shows, as data for the scripts in `static/`. Call these on the loop."""

from collections.abc import Iterator
from heapq import nlargest
from time import time
from typing import Any, NamedTuple

from noria.engine.caches.inspection import Subject, inspect_digest
from noria.engine.database import Database
from noria.engine.digests.figures import DigestKey, Figures
from noria.insight.activity import CHART_SECONDS, Activity, hit_rate, sum_of
from noria.insight.advice import advise, notable_reasons
from noria.insight.drawing import draw

_SHOWN_CHARACTERS = 400
_OTHERS_TEXT = "Statements that did not parse, and old ones that made room for newer ones"


class StatementRow(NamedTuple):
    database: str
    digest: str
    text: str
    kind: str
    calls: int
    seconds: float
    mean: float
    longest: float
    rows: int
    errors: int
    hit_rate: float | None
    hits: int
    misses: int
    uncached: int
    reason: str
    """The commonest one that no view served it."""
    dropped: str
    running_seconds: float
    total_seconds: float
    last_seen: float


SORTS = "seconds", "calls", "mean", "longest", "rows", "errors", "hit_rate"


def overview(activity: Activity) -> dict[str, Any]:
    status, totals = activity.status, activity.totals()
    reads, writes = totals["read"], totals["write"]
    timed = sum_of([reads, writes]).latency
    return {
        "time": time(),
        "uptime": status["Uptime"],
        "workers": status.get("Noria_workers", 0),
        "connections": status["Threads_connected"],
        "is_empty": not (
            reads.calls or writes.calls or any(t.running_seconds for t in totals.values())
        ),
        "chart_seconds": CHART_SECONDS,
        "history": [point._asdict() for point in activity.history],
        "current": activity.current()._asdict(),
        "totals": {
            "reads": reads.calls,
            "writes": writes.calls,
            "errors": sum(each.errors.total() for each in totals.values()),
            "hit_rate": hit_rate(reads),
            "p99": timed.percentile(99) if timed.count else None,
            "budget": status["Noria_memory_budget"],
            "views": status["Noria_views"],
            "evictions": status["Noria_evictions"],
        },
    }


def statement_rows(
    database: Database, activity: Activity, is_recent: bool, search: str
) -> Iterator[StatementRow]:
    """Those that have every word of the search. The caller may pause between items."""
    words = search.casefold().split()
    for total in database.digests.summary:
        key = total.heading.key
        text = f"{key.database} {total.heading.text}".casefold() if words else ""
        if all(word in text for word in words):
            yield _row(total, activity.last_minute(key) if is_recent else total, activity)


def first_rows(
    rows: list[StatementRow], sort: str, ascending: bool, count: int
) -> list[dict[str, Any]]:
    """Rows with nothing to show in that column come last, and the costliest of equals first."""

    def rank(row: StatementRow) -> tuple[bool, float, float]:
        value = getattr(row, sort)
        if value is None or not (row.calls or row.running_seconds):
            return False, 0.0, row.total_seconds
        value += row.running_seconds if sort in ("seconds", "longest") else 0
        return True, -value if ascending else value, row.total_seconds

    first = nlargest(count, rows, key=rank)
    return [row._replace(text=row.text[:_SHOWN_CHARACTERS])._asdict() for row in first]


async def statement_details(
    database: Database, activity: Activity, key: DigestKey
) -> dict[str, Any] | None:
    own = inspect_digest(database, database.views, Subject(key))
    inspections = [own, *await database.role.ask_workers(own.subject)]
    if (total := database.digests.summary.get(key)) is None:
        return None
    recent = activity.last_minute(key)
    views = max(each.views for each in inspections)
    dropped = "" if views else _dropped(total)
    has_evicted = activity.status["Noria_evictions"] > 0
    # Each process has views of its own. The fullest stands for them all.
    drawn = max(inspections, key=lambda each: (bool(each.nodes), each.keys))
    plans = [each.plan for each in (drawn, *inspections) if each.plan]
    advice = advise(recent if recent.calls else total, dropped, inspections, has_evicted)
    return {
        "recent": _row(total, recent, activity)._asdict(),
        "total": _row(total, total, activity)._asdict(),
        "advice": [each._asdict() for each in advice],
        "plan": plans[0] if plans else [],
        "graph": draw(drawn.nodes, drawn.views, stands_alone=False) if drawn.nodes else "",
        "views": views,
        "keys": sum(each.keys for each in inspections),
        "bytes": sum(each.bytes for each in inspections),
        "write_seconds": sum(each.write_seconds for each in inspections),
    }


def _row(total: Figures, shown: Figures, activity: Activity) -> StatementRow:
    key, text, kind = total.heading
    reasons = notable_reasons(shown if shown.calls else total)
    return StatementRow(
        database=key.database,
        digest=key.hash,
        text=text or _OTHERS_TEXT,
        kind=kind,
        calls=shown.calls,
        seconds=shown.latency.total,
        mean=shown.latency.total / max(shown.calls, 1),
        longest=shown.latency.longest,
        rows=shown.rows_sent + shown.rows_affected,
        errors=shown.errors.total(),
        hit_rate=hit_rate(shown),
        hits=shown.hits,
        misses=shown.misses,
        uncached=shown.uncached.total(),
        reason=reasons[0] if reasons else "",
        dropped=_dropped(total),
        running_seconds=activity.running_seconds(key),
        total_seconds=total.latency.total,
        last_seen=total.last_seen,
    )


def _dropped(total: Figures) -> str:
    """Why it lost its view, unless another has served it since."""
    moment, reason = total.view_dropped
    return reason if moment >= total.last_cached else ""
