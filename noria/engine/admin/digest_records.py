"""performance_schema.events_statements_summary_by_digest."""

from collections.abc import Iterator
from datetime import datetime

from noria.engine.admin.catalog_records import Record
from noria.engine.admin.layouts import UNCOUNTED
from noria.engine.catalog.accounts import DIGEST_TABLE, PERFORMANCE_SCHEMA
from noria.engine.digests.figures import Figures
from noria.engine.results import Done
from noria.engine.state import SessionState
from noria.sql.digest_text import digest_text
from noria.sql.names import TableName
from noria.sql.statements import RequiredPrivilege
from noria.values.temporal.datetimes import zone

_QUANTILES = {"QUANTILE_95": 95, "QUANTILE_99": 99, "QUANTILE_999": 99.9}
_LONGEST_TIMER = 2**64 - 1


def digests(session: SessionState) -> Iterator[Record]:
    session.shared.collect_digests()
    for figures in session.shared.digests.summary:
        if figures.calls:
            yield _record(figures, session)
        session.tick()


def is_digest_table(session: SessionState, name: TableName) -> bool:
    database = name.database or session.settings.database or ""
    return (database.lower(), name.name.lower()) == (PERFORMANCE_SCHEMA, DIGEST_TABLE)


def truncate_digests(session: SessionState) -> Done:
    shared = session.shared
    shared.accounts.check(
        session.account, RequiredPrivilege("DROP", PERFORMANCE_SCHEMA, DIGEST_TABLE)
    )
    session.transaction.commit()
    shared.collect_digests()
    shared.digests.summary.clear()
    return Done()


def _record(figures: Figures, session: SessionState) -> Record:
    (database, hash), text, _ = figures.heading
    latency = figures.latency
    seconds = {
        "SUM_TIMER_WAIT": latency.total,
        "MIN_TIMER_WAIT": 0.0 if figures.untimed else latency.shortest,
        "AVG_TIMER_WAIT": latency.total / figures.calls,
        "MAX_TIMER_WAIT": latency.longest,
        "SUM_LOCK_TIME": figures.lock_seconds,
        "QUERY_SAMPLE_TIMER_WAIT": latency.longest,
        **{name: latency.percentile(at, figures.untimed) for name, at in _QUANTILES.items()},
    }
    return {
        **dict.fromkeys(UNCOUNTED, 0),
        **{name: min(round(value * 1e12), _LONGEST_TIMER) for name, value in seconds.items()},
        "SCHEMA_NAME": database or None,
        "DIGEST": hash or None,
        "DIGEST_TEXT": digest_text(text) or None,
        "COUNT_STAR": figures.calls,
        "SUM_ERRORS": figures.errors.total(),
        "SUM_WARNINGS": figures.warnings,
        "SUM_ROWS_AFFECTED": figures.rows_affected,
        "SUM_ROWS_SENT": figures.rows_sent,
        "FIRST_SEEN": _local(figures.first_seen, session),
        "LAST_SEEN": _local(figures.last_seen, session),
        "QUERY_SAMPLE_TEXT": text or None,
        "QUERY_SAMPLE_SEEN": _local(figures.last_seen, session),
    }


def _local(moment: float, session: SessionState) -> datetime:
    return datetime.fromtimestamp(moment, zone(session.settings.time_zone)).replace(tzinfo=None)
