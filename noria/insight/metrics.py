"""The status counters and the statements' figures, in Prometheus's text format."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from noria.engine.digests.figures import DigestKind, Figures
from noria.insight.activity import sum_of
from noria.values.types import Value

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BOUNDS = [10 ** (half / 2) for half in range(-10, 5)]
"""Of the histograms' buckets: from 10 µs to 100 s, two for each factor of ten."""
_METRICS = {
    "Noria_view_hits": ("view_hits_total", "Reads that a view answered from its state."),
    "Noria_view_misses": ("view_misses_total", "Reads that had to fill a hole."),
    "Noria_uncached_reads": ("uncached_reads_total", "Reads of tables that used no view."),
    "Noria_upqueries": ("upqueries_total", "Lookups that reads made to fill holes."),
    "Noria_evictions": ("evictions_total", "Entries evicted to meet the memory budget."),
    "Noria_resets": ("resets_total", "Times that state was dropped in place of being updated."),
    "Noria_last_commit": ("commits_total", "The number of the last commit."),
    "Noria_state_bytes": ("state_bytes", "Memory in views, replies and templates."),
    "Noria_memory_budget": ("memory_budget_bytes", "The bound on state."),
    "Noria_nodes": ("nodes", "Operators in the dataflow."),
    "Noria_views": ("views", "Views in the dataflow."),
    "Threads_connected": ("connections", "Open sessions."),
    "Threads_running": ("running_statements", "Statements in progress."),
    "Uptime": ("uptime_seconds", "Time since the database was opened."),
}


def exposition(status: Mapping[str, Value], totals: Mapping[DigestKind, Figures]) -> str:
    return "\n".join([*_of_status(status), *_of_statements(totals), ""])


def _of_status(status: Mapping[str, Value]) -> Iterator[str]:
    """Every number that SHOW GLOBAL STATUS lists."""
    for variable, value in sorted(status.items()):
        if not isinstance(value, int | float | Decimal):
            continue
        if variable in _METRICS:
            name, meaning = _METRICS[variable]
            kind = "counter" if name.endswith("_total") else "gauge"
        else:
            name = re.sub(r"[^a-z0-9]", "_", variable.lower()).removeprefix("noria_")
            meaning, kind = f"The status variable {variable}.", "untyped"
        yield from _metric(name, kind, meaning, {"": value + 0})


def _of_statements(totals: Mapping[DigestKind, Figures]) -> Iterator[str]:
    whole = sum_of(totals.values())
    counters: dict[str, tuple[str, Mapping[str, float]]] = {
        "statements_total": (
            "Statements that have ended.",
            {f'{{kind="{kind}"}}': each.calls for kind, each in totals.items()},
        ),
        "writes_total": ("INSERT, REPLACE, UPDATE and DELETE.", {"": totals["write"].calls}),
        "rows_written_total": ("Rows that they affected.", {"": totals["write"].rows_affected}),
        "rows_sent_total": ("Rows that statements returned.", {"": whole.rows_sent}),
        "lock_wait_seconds_total": ("Time spent waiting for locks.", {"": whole.lock_seconds}),
        "errors_total": ("Statements that failed.", {"": whole.errors.total()}),
        "errors_by_code_total": (
            "Statements that failed, by MySQL's error code.",
            {f'{{code="{code}"}}': count for code, count in sorted(whole.errors.items())},
        ),
    }
    for name, (meaning, samples) in counters.items():
        yield from _metric(name, "counter", meaning, samples)
    durations: dict[str, float] = {}
    for kind, figures in totals.items():
        latency, label = figures.latency, f'kind="{kind}"'
        for bound in _BOUNDS:
            durations[f'_bucket{{{label},le="{bound:.3g}"}}'] = latency.count_up_to(bound)
        durations[f'_bucket{{{label},le="+Inf"}}'] = latency.count
        durations[f"_sum{{{label}}}"] = latency.total
        durations[f"_count{{{label}}}"] = latency.count
    meaning = "The time that statements took. Cached replies are not timed."
    yield from _metric("statement_duration_seconds", "histogram", meaning, durations)


def _metric(name: str, kind: str, meaning: str, samples: Mapping[str, object]) -> Iterator[str]:
    """Each sample's key is what follows the name: a suffix and labels."""
    yield f"# HELP noria_{name} {meaning}"
    yield f"# TYPE noria_{name} {kind}"
    yield from (f"noria_{name}{rest} {value}" for rest, value in samples.items())
