"""A comparison as a table, as warnings and as JSON."""

from dataclasses import asdict
from typing import Any

from rich import box
from rich.markup import escape
from rich.table import Table

from noria.load.comparison import Comparison, TargetResult
from noria.load.measurement import Measurement
from noria.load.traffic import LATE, NANOSECONDS

PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "p99.9": 99.9, "max": 100.0}
TABLE_PERCENTILES = "p50", "p99", "p99.9"
ERRORS_SHOWN = 3
RATE_KEPT = 0.95
"""An open loop that completes less than this share of its rate has fallen behind."""


def duration(seconds: float) -> str:
    for unit, size in ("s", 1.0), ("ms", 1e-3), ("us", 1e-6):
        if seconds >= size * 0.9995:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def heading(comparison: Comparison) -> str:
    workload, traffic = comparison.workload, comparison.traffic
    kind, count = next(iter(workload.keys.items()))
    loop = "closed loop" if traffic.rate is None else f"open loop at {traffic.rate:,g} pages/s"
    return (
        f"{workload.name}: {count:,} {kind} keys, skew {traffic.skew:g}, "
        f"{_read_share(comparison) * 100:.4g}% reads, "
        f"{'prepared' if traffic.prepared else 'text'}, {loop}"
    )


def table(comparison: Comparison) -> Table:
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    result.add_column("target and page", overflow="fold")
    for column in "pages/s", *TABLE_PERCENTILES, "generator":
        result.add_column(column, justify="right", no_wrap=True)
    for outcome in comparison.outcomes:
        total = outcome.total
        load = f"{total.generator_load:.0%}"
        result.add_row(escape(outcome.name), *_cells(outcome.rate, total), load, style="bold")
        for page in _pages(comparison, total):
            rate = outcome.rate * total.completed[page] / (total.completed.total() or 1)
            result.add_row(f"  {escape(page)}", *_cells(rate, total, page))
    return result


def remarks(comparison: Comparison) -> list[str]:
    """The ratio, and whatever makes the figures mean less than they seem to."""
    lines = [line for outcome in comparison.outcomes for line in _warnings(comparison, outcome)]
    if comparison.ratio is not None:
        first, second = comparison.outcomes
        lines.append(f"{first.name} ran at {comparison.ratio:.2f}x the rate of {second.name}.")
    return lines


def document(comparison: Comparison) -> dict[str, Any]:
    """Ready for `json.dumps`. Times are in seconds."""
    return {
        "workload": comparison.workload.name,
        "keys": dict(comparison.workload.keys),
        "traffic": asdict(comparison.traffic) | {"read_share": _read_share(comparison)},
        "ratio": comparison.ratio,
        "targets": [_outcome_document(comparison, outcome) for outcome in comparison.outcomes],
    }


def _outcome_document(comparison: Comparison, outcome: TargetResult) -> dict[str, Any]:
    total = outcome.total
    return {
        "name": outcome.name,
        "version": outcome.version,
        "sql": "denormalised" if outcome.denormalised else "natural",
        "connections": total.connections,
        "rate": outcome.rate,
        "round_rates": [each.rate for each in outcome.rounds],
        "latency": _latencies(total),
        "pages": {
            page: {"completed": total.completed[page], "latency": _latencies(total, page)}
            for page in _pages(comparison, total)
        },
        "errors": dict(total.errors),
        "unsent": total.unsent,
        "late": total.late,
        "generator_load": total.generator_load,
        "generator_bound": total.generator_bound,
    }


def _warnings(comparison: Comparison, outcome: TargetResult) -> list[str]:
    name, total, rate = outcome.name, outcome.total, comparison.traffic.rate
    lines = [
        f"{name}: {count:,} pages failed, and are not counted, with error {message}"
        for message, count in total.errors.most_common(ERRORS_SHOWN)
    ]
    if len(total.errors) > ERRORS_SHOWN:
        lines.append(f"{name}: {total.errors.total():,} pages failed in all.")
    if rate is not None and (total.unsent or total.rate < rate * RATE_KEPT):
        lines.append(
            f"{name} fell behind: it completed {total.rate:,.0f} of {rate:,g} pages/s, "
            f"and {total.unsent:,} pages were never sent."
        )
    if total.generator_bound:
        lines.append(
            f"{name}: the generator is a bottleneck, working {total.generator_load:.0%} "
            "of the time. The target may be faster than shown."
        )
    if total.generator_late:
        lines.append(
            f"{name}: the generator began {total.late:,} pages over {duration(LATE / NANOSECONDS)} "
            "late, which inflates the latencies. Give it a core of its own."
        )
    return lines


def _read_share(comparison: Comparison) -> float:
    workload = comparison.workload
    shares = workload.shares(comparison.traffic.read_share)
    return round(sum(share for name, share in shares.items() if workload.pages[name].reads), 9)


def _pages(comparison: Comparison, total: Measurement) -> list[str]:
    return [page for page in comparison.workload.pages if page in total.histograms]


def _latencies(measurement: Measurement, page: str | None = None) -> dict[str, float]:
    found = measurement.latencies(PERCENTILES.values(), page)
    return {name: found[value] for name, value in PERCENTILES.items() if value in found}


def _cells(rate: float, measurement: Measurement, page: str | None = None) -> list[str]:
    found = _latencies(measurement, page)
    times = [duration(found[name]) if found else "-" for name in TABLE_PERCENTILES]
    return [f"{rate:,.0f}", *times]
