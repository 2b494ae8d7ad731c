"""The repeated statements that cost Noria the most CPU time, compared with MariaDB."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from textwrap import shorten
from typing import NamedTuple

from bench.harness import servers
from bench.harness.report import Section, at_most, duration, table, times
from bench.harness.rounds import Effort
from bench.harness.streams import Cost, Step, read_general_log, replay, steps_of
from bench.workloads import generated
from noria.sql.literals import splitter_for
from noria.values.settings import Settings

PROGRAMS = ["mariadbd"]
WANTED = 10
FEWEST_RUNS = 8
"""Only the later half of a statement's runs count: in the first ones it is planned."""
_TIMED_OUT = 3024
_TIME_LIMIT = b"SET STATEMENT max_statement_time = 0.05 FOR "
_SAVEPOINT = re.compile(rb"SAVEPOINT \S+\Z")
_BOTH_SERVERS = "SET GLOBAL innodb_lock_wait_timeout = 1"
"""In a replay, whoever holds a lock cannot go on while another waits for it."""


class Finding(NamedTuple):
    ratio: float
    ours: float
    theirs: float
    runs: int
    sql: str
    """Its dearest run."""


def run(effort: Effort) -> Section:
    seeds, rows = effort.pick((10, generated.ROWS), (1, 20))
    findings = find(_generated(range(seeds), rows))
    over = sum(finding.ratio > WANTED for finding in findings)
    method = f"""Random queries with changing literals, between random writes, on {seeds} schemas
        whose tables have {rows:,} rows. Of {len(findings)} statements, {over} take over {WANTED}
        times MariaDB's CPU time, in the later half of their runs. These are the worst."""
    return Section(method, [_table(findings[:5], width=70)])


def find(steps: Sequence[Step]) -> list[Finding]:
    """Worst first. A query that MariaDB refuses, or is slow over, is not put to Noria."""
    with servers.mariadb() as mariadb:
        mariadb.run(_BOTH_SERVERS)
        outcomes = zip(steps, replay(mariadb, map(_with_time_limit, steps)), strict=True)
        kept = [(step, cost) for step, cost in outcomes if not (cost.error and _is_query(step))]
    with servers.noria() as noria:
        noria.run(_BOTH_SERVERS, "SET GLOBAL max_execution_time = 1000")
        ours = replay(noria, [step for step, _ in kept])
    runs = [(step, our, their) for (step, their), our in zip(kept, ours, strict=True)]
    if errors := Counter(our.error for _, our, their in runs if our.error and not their.error):
        print(f"Errors that only Noria gave, by code: {dict(errors)}", file=sys.stderr)
    return rank(runs)


def rank(runs: Iterable[tuple[Step, Cost, Cost]]) -> list[Finding]:
    """Each run comes with Noria's cost and MariaDB's. Literals and savepoints' names may differ."""
    split = splitter_for(Settings()).split
    by_text: dict[tuple[bytes, ...], list[tuple[float, float, bytes]]] = defaultdict(list)
    for (sql, _), ours, theirs in runs:
        if sql and not theirs.error and ours.error in (None, _TIMED_OUT):
            by_text[split(_SAVEPOINT.sub(b"SAVEPOINT", sql))[0]].append(
                (ours.seconds, theirs.seconds, sql)
            )
    findings = []
    for all_runs in by_text.values():
        if len(all_runs) >= FEWEST_RUNS:
            counted = all_runs[len(all_runs) // 2 :]
            our_mean, their_mean = (fmean(run[side] for run in counted) for side in (0, 1))
            dearest = max(counted)[2].decode(errors="replace")
            ratio = our_mean / max(their_mean, 1e-6)
            findings.append(Finding(ratio, our_mean, their_mean, len(all_runs), dearest))
    return sorted(findings, reverse=True)


def _is_query(step: Step) -> bool:
    return (step.sql or b"").lstrip(b"( \n").upper().startswith((b"SELECT", b"WITH"))


def _with_time_limit(step: Step) -> Step:
    return step._replace(sql=_TIME_LIMIT + (step.sql or b"")) if _is_query(step) else step


def _generated(seeds: Iterable[int], rows: int) -> list[Step]:
    return steps_of(sql for seed in seeds for sql in generated.statements(seed, rows))


def _table(findings: Sequence[Finding], width: int) -> str:
    rows = []
    for ratio, ours, theirs, runs, sql in findings:
        text = shorten(sql, width, placeholder=" ...").replace("`", "").replace("|", r"\|")
        figures = duration(ours), duration(theirs), times(ratio), at_most(ratio, WANTED)
        rows.append([runs, *figures, f"`{text}`"])
    return table(["Runs", "Noria", "MariaDB", "Ratio", "Target", "Statement"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cliffs", description=__doc__)
    parser.add_argument(
        "log",
        nargs="?",
        type=Path,
        help="a general log of MariaDB's, kept since it was empty; default: generated statements",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the first generated schema")
    parser.add_argument("--schemas", type=int, default=5, help="how many to generate")
    parser.add_argument("--top", type=int, default=20, help="how many statements to list")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.schemas)
    if options.log is None:
        steps = _generated(seeds, generated.ROWS)
    else:
        steps = list(read_general_log(options.log))
    print(_table(find(steps)[: options.top], width=2000))


if __name__ == "__main__":
    main()
