"""Reads of keyed state against diskcache's."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from random import Random
from tempfile import TemporaryDirectory
from time import thread_time

import diskcache

import noria
from bench.harness.report import Section, at_least, duration, table, times
from bench.harness.rounds import BenchmarkError, Effort, median_times

BASELINE = "diskcache `get`"


def run(effort: Effort) -> Section:
    size, reads = effort.pick((10_000, 50_000), (100, 1000))
    values = {f"user:{n}": {"visits": n, "page": f"/stories/{n}"} for n in range(size)}
    keys = Random(0).choices(list(values), k=reads)
    with (
        TemporaryDirectory() as scratch,
        closing(noria.connect(f"{scratch}/noria", autocommit=True)) as db,
        diskcache.Cache(f"{scratch}/diskcache") as cache,
    ):
        state, nested = db.state("users"), db.map_state("sites")["news"]
        state.update(values)
        nested.update(values)
        with cache.transact():
            for key, value in values.items():
                cache[key] = value
        cases = {"`state`": state.get, "one map of a `map_state`": nested.get, BASELINE: cache.get}
        if any(get(key) != values[key] for get in cases.values() for key in values):
            raise BenchmarkError("a read gave another value than was written")
        trials = {name: partial(_read, get, keys) for name, get in cases.items()}
        seconds = median_times(trials, effort.pick(5, 1))
    lines = [
        [
            name,
            duration(seconds[name]),
            times(speed),
            "" if name == BASELINE else at_least(speed, 5),
        ]
        for name in cases
        for speed in [seconds[BASELINE] / seconds[name]]
    ]
    method = f"""Both keep {size:,} small dicts on disk, and each has been read before. A read
        decodes its value. The times are CPU times, with the loop's own. The baseline is diskcache
        {diskcache.__version__} with its defaults."""
    return Section(method, [table(["Read from", "Time", "Speed", "Target"], lines)])


def _read(get: Callable[[str], object], keys: Sequence[str]) -> float:
    start = thread_time()
    for key in keys:
        get(key)
    return (thread_time() - start) / len(keys)
