"""Why a statement costs what it does, and what would make it cheaper."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from noria.engine.caches.inspection import Inspection
from noria.engine.digests.figures import Figures
from noria.insight import units
from noria.planner.full_scans import FullScan
from noria.sql.names import quote_name

_NOTABLE_SHARE = 0.1
_FEWEST_MISSES = 5
_MANY_ROWS = 1000
_FIRST_SIGHTING = "this is its first sighting"

REMEDIES = {
    _FIRST_SIGHTING: "None is needed: a query gets a view when it is read again.",
    "it calls a function whose result varies, or that acts on the session": (
        "Compute RAND(), UUID() and the like in the application, and pass the result as a value."
    ),
    "it locks rows": (
        "Where the rows are only read, leave out FOR UPDATE or FOR SHARE, and do not use the "
        "SERIALIZABLE isolation level."
    ),
    "the transaction has written to its tables": (
        "Read before the transaction's first write to these tables, or after its COMMIT."
    ),
    "its tables have changed since the snapshot": (
        "Keep transactions short, turn autocommit on, or use READ COMMITTED."
    ),
    "its view cost more than it saved": (
        "Its tables are written more often than the view was read. Noria will try again; "
        "CREATE CACHE FROM the query keeps the view whatever it costs the writes."
    ),
    "its result is too large to keep": "Read it in pages with LIMIT, or raise --memory.",
    "it calls a stored function": "Write the function's expression out in the query.",
    "it reads a temporary table": "A subquery or a common table in its place could be cached.",
    "it has MATCH, whose relevances change with every row of the table": (
        "Search for rarer words, and read the rest of the page with queries of its own."
    ),
    "writers were waiting for its upquery": "Shorten its misses with an index for its filter.",
    "writers are waiting for another upquery": (
        "Another query has long misses. Look for it among the statements with the longest calls."
    ),
    "an expression failed": (
        "Some row at its key makes an expression fail. Correct that row, or guard the expression."
    ),
    "it ran on the server that takes the writes": (
        "Read outside the transactions that write, and without locks, so that it can run here."
    ),
}
"""By the reason that no view served a read, as EXPLAIN LAST gives it."""


class Advice(NamedTuple):
    cause: str
    remedy: str
    sql: str = ""


def advise(
    figures: Figures, dropped: str, inspections: Sequence[Inspection], has_evicted: bool
) -> list[Advice]:
    """The likeliest cause first. `dropped` says why it lost its view, if it has none now."""
    scans = dict.fromkeys(scan for each in inspections for scan in each.scans)
    is_cached = figures.hits > (1 - _NOTABLE_SHARE) * figures.calls
    return [
        *_of_waits_and_errors(figures),
        *(_of_scan(scan, bool(figures.misses)) for scan in scans if not is_cached),
        *_of_caching(figures, dropped, has_evicted),
        *_of_size(figures),
        *_of_upkeep(figures, inspections),
    ]


def notable_reasons(figures: Figures) -> list[str]:
    """Why no view served its reads, the commonest first."""
    return [
        reason
        for reason, count in figures.uncached.most_common()
        if count > _NOTABLE_SHARE * figures.calls
        and (reason != _FIRST_SIGHTING or count == figures.calls)
    ]


def _of_waits_and_errors(figures: Figures) -> Iterator[Advice]:
    if figures.lock_seconds > _NOTABLE_SHARE * figures.latency.total:
        share = units.share(figures.lock_seconds / figures.latency.total)
        yield Advice(
            f"It spent {share} of its time waiting for locks.",
            "Commit sooner in the transactions that change the same rows.",
            "SHOW PROCESSLIST",
        )
    if figures.errors:
        codes = ", ".join(str(code) for code, _ in figures.errors.most_common(5))
        yield Advice(
            f"{units.counted(figures.errors.total(), 'call')} failed, with error {codes}.",
            "The application was sent each message. They are not kept, as they can hold values.",
        )


def _of_scan(scan: FullScan, on_a_miss: bool) -> Advice:
    cause = f"{'A miss' if on_a_miss else 'It'} scans all {scan.rows:,} rows of {scan.table}."
    if scan.index_parts:
        table = f"{quote_name(scan.database)}.{quote_name(scan.table)}"
        sql = f"ALTER TABLE {table} ADD INDEX ({', '.join(scan.index_parts)})"
        return Advice(cause, "Add an index. It is built while the table stays in use.", sql)
    if scan.has_like:
        remedy = (
            "Only a LIKE pattern with a fixed start can use an index. "
            "To find words anywhere, add a FULLTEXT index and use MATCH."
        )
        return Advice(cause, remedy)
    return Advice(cause, "Filter on an indexed column, with no function or arithmetic around it.")


def _of_caching(figures: Figures, dropped: str, has_evicted: bool) -> Iterator[Advice]:
    for reason in notable_reasons(figures):
        share = f"{figures.uncached[reason]:,} of {units.counted(figures.calls, 'call')}"
        remedy = REMEDIES.get(reason, "It runs from storage, where indexes help.")
        yield Advice(f"No view served {share}: {reason}.", remedy)
    if dropped:
        remedy = "It gets another when it is read again. CREATE CACHE FROM the query pins one."
        yield Advice(f"Its view was dropped: {dropped}.", remedy)
    if figures.misses >= max(_FEWEST_MISSES, _NOTABLE_SHARE * figures.calls):
        remedy = (
            "Misses end once each key has been read. If a value is new each time, as a timestamp "
            "is, round it so that it repeats."
        )
        if has_evicted:
            remedy = f"Keys have been evicted, so a larger --memory may help. {remedy}"
        yield Advice(f"{figures.misses:,} of {figures.calls:,} calls missed its view.", remedy)


def _of_size(figures: Figures) -> Iterator[Advice]:
    calls = max(figures.calls, 1)
    if (sent := figures.rows_sent // calls) >= _MANY_ROWS:
        yield Advice(f"A call sends {sent:,} rows.", "Add a LIMIT, or aggregate in the query.")
    if (changed := figures.rows_affected // calls) >= _MANY_ROWS:
        remedy = "Smaller batches hold their locks for less time."
        yield Advice(f"A call changes {changed:,} rows.", remedy)


def _of_upkeep(figures: Figures, inspections: Sequence[Inspection]) -> Iterator[Advice]:
    views = max((each.views for each in inspections), default=0)
    seconds = sum(each.write_seconds for each in inspections)
    if figures.rows_affected and views and seconds > figures.latency.total / 2:
        yield Advice(
            f"Its commits keep {units.counted(views, 'view')} up to date, on which all writes "
            f"have spent {units.duration(seconds)}.",
            "Noria drops a view that costs more than it saves, unless it is pinned. Look for a pin "
            "with many write_seconds and few hits, and end it with DROP CACHE.",
            "SHOW CACHES",
        )
