"""Compares Noria with MySQL 8.4 on random reads, writes and conversions."""

import argparse
import sys
import time
from collections import Counter
from contextlib import closing, nullcontext
from functools import partial
from itertools import count, cycle

from tests import servers
from tests.generated.comparing import Oracle, differences
from tests.generated.scenarios import conversion_scenario, query_scenario, write_scenario
from tests.generated.shrinking import report

_PROGRESS_SECONDS = 30
_KINDS = ["queries", "conversions", "writes"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generated", description=__doc__)
    parser.add_argument("--statements", type=int, default=1000, help="to compare")
    parser.add_argument("--kinds", nargs="+", choices=_KINDS, default=_KINDS, help="of scenario")
    parser.add_argument("--reads", type=int, default=4, help="of each query")
    parser.add_argument("--seed", type=int, default=0, help="of the first scenario")
    parser.add_argument("--port", type=int, help="of a local MySQL to use instead of a new one")
    parser.add_argument("--reports", type=int, default=3, help="scripts for each kind of fault")
    options = parser.parse_args()
    running = nullcontext(servers.Server(options.port)) if options.port else servers.mysql()
    with running as server, closing(Oracle(server)) as oracle:
        return _compare(options, oracle)


def _compare(options, oracle):
    makers = {
        "queries": partial(query_scenario, reads_each=options.reads),
        "conversions": conversion_scenario,
        "writes": write_scenario,
    }
    tally, faults = Counter(), Counter()
    started = printed = time.monotonic()
    for seed, kind in zip(count(options.seed), cycle(options.kinds)):
        for difference in differences(makers[kind](seed), oracle, tally):
            fault = f"{difference.kind} in {kind}"
            faults[fault] += 1
            if faults[fault] <= options.reports:
                print(report(makers[kind](seed), difference, oracle), end="\n\n", flush=True)
        is_done = tally["reads"] + tally["writes"] >= options.statements
        if is_done or time.monotonic() - printed > _PROGRESS_SECONDS:
            printed = time.monotonic()
            summary = _summary(tally, faults, printed - started)
            print(f"Seeds {options.seed} to {seed}: {summary}", flush=True)
        if is_done:
            break
    for fault, number in faults.most_common():
        print(f"{number:6} {fault}")
    return bool(faults)


def _summary(tally, faults, seconds):
    statements, runs = max(tally["reads"] + tally["writes"], 1), max(tally["runs of reads"], 1)
    return (
        f"{statements} statements in {seconds:.0f} s ({tally['writes'] / statements:.0%} writes, "
        f"{tally['errors'] / statements:.0%} errors). The reads ran {runs} times "
        f"({tally['reads with rows'] / runs:.0%} with rows, "
        f"{(tally['first-cached'] + tally['maintained']) / runs:.0%} from views, "
        f"{tally['maintained'] / runs:.0%} hits), and MySQL's own plans disagreed on "
        f"{tally['plans disagree']}. It was too slow for {tally['unanswered']} more. "
        f"{faults.total()} differences."
    )


if __name__ == "__main__":
    sys.exit(main())
