"""What a page and a commit cost a worker and the writer, against the single process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from time import thread_time

from bench.harness import servers
from bench.harness.contenders import SKEW, Contender, loaded
from bench.harness.report import Section, at_most, duration, table, target, times
from bench.harness.rounds import Effort, take_turns
from noria.cluster.workers.board import PUBLISHED, Board
from noria.cluster.workers.replica import Replica
from noria.engine.database import Database
from noria.load.measurement import measure
from noria.load.traffic import Traffic
from noria.load.workloads import vote
from noria.storage.secondary import SecondaryStore
from tests.inline import Inline

WANTED, WANTED_MIXED, NEGLIGIBLE = 1.15, 1.25, 0.02
WANTED_COMMIT_SECONDS = 5e-6
_HELD = 100
_STORY = (
    "SELECT s.title, COUNT(v.id) FROM stories s LEFT JOIN votes v ON v.story_id = s.id "
    "WHERE s.id = %d GROUP BY s.id"
)


def run(effort: Effort) -> Section:
    workload = vote.WORKLOAD.resized(effort.pick(5000, 100))
    with (
        servers.noria() as single_server,
        servers.noria("--workers=1") as split_server,
        loaded(single_server, workload) as single,
        loaded(split_server, workload) as split,
    ):
        keys = single.site.keys.draw("article", effort.pick(100_000, 1000), SKEW)
        trials = {"single": partial(_costs, single, keys), "split": partial(_costs, split, keys)}
        costs = take_turns(trials, effort.pick(5, 1))
        mixed, written = (
            [cost for each in (single, split) for cost in _page_costs(each, traffic, effort)]
            for traffic in (Traffic(SKEW), Traffic(SKEW, read_share=0))
        )
    (alone,), (writer, worker) = (map(median, zip(*each, strict=True)) for each in costs.values())
    idle = target(f"under {NEGLIGIBLE:g}x", writer < NEGLIGIBLE * alone)
    page, writers_page, workers_page = mixed
    hits = [
        ["The single process", duration(alone), "", ""],
        ["A worker", duration(worker), times(worker / alone), at_most(worker / alone, WANTED)],
        ["The writer", duration(writer), times(writer / alone), idle],
    ]
    fit = at_most(workers_page / page, WANTED_MIXED)
    pages = [
        [duration(page), "", "", duration(written[0])],
        [duration(workers_page), times(workers_page / page), fit, duration(written[2])],
        [duration(writers_page), times(writers_page / page), "", duration(written[1])],
    ]
    commits = []
    for run_length in 1, 16, 64:
        views, storage = _commit_costs(run_length, effort.pick(6400, 64), count(_HELD))
        held, _ = _commit_costs(run_length, effort.pick(640, 64), cycle(range(_HELD)))
        is_met = views + storage < WANTED_COMMIT_SECONDS
        fit = target(f"under {duration(WANTED_COMMIT_SECONDS)} in all", is_met)
        commits.append([run_length, duration(views), duration(storage), fit, duration(held)])
    method = """CPU time for a cached read of the vote workload, and for a page of its mix, in which
        one in 20 writes, with `--workers 1` and without. One worker takes all 16 connections. The
        figures include the logins. The second table is what a vote costs a reader that holds 100
        other stories, by how many commits it finds at once. Two cores cannot show how throughput
        grows with more workers."""
    headings = ["Process", "CPU a hit", "Ratio", "Target", "CPU a mixed page", "Ratio", "Target"]
    headings.append("CPU a write, with no reads")
    per_commit = ["Commits at once", "Its views", "RocksDB's catching up", "Target"]
    tables = [
        table(headings, map(list.__add__, hits, pages)),
        table([*per_commit, "Its views, if it holds the story"], commits),
    ]
    return Section(method, tables)


def _commit_costs(run_length: int, commits: int, stories: Iterator[int]) -> tuple[float, float]:
    """The writer and the reader are in this process, and only the reader's steps are timed."""
    with (
        TemporaryDirectory() as folder,
        TemporaryFile() as file,
        closing(Database(path := Path(folder, "data"))) as writer,
    ):
        write, board = Inline(writer), Board(file.fileno(), 1)
        write("CREATE TABLE stories (id INT PRIMARY KEY, title TEXT)")
        write("CREATE TABLE votes (id SERIAL, story_id INT, KEY (story_id))")
        write("INSERT INTO stories VALUES " + ",".join(f"({id}, 'a')" for id in range(_HELD)))
        writer.store.log.on_append = board.feed.add
        writer.store.on_publish = partial(board.slots.__setitem__, PUBLISHED)
        with closing(SecondaryStore(path, notes := Path(folder, "notes"))) as store:
            reader = Database(path, store=store, cache_folder=notes)
            read, replica = Inline(reader), Replica(reader, store, board)
            for id in range(_HELD):
                read.cached(_STORY % id)
            runs, storage = [], 0.0
            for _ in range(commits // run_length):
                for _ in range(run_length):
                    write("INSERT INTO votes (story_id) VALUES (?)", next(stories))
                writer.store.sync()
                started = thread_time()
                if replica.advance_at_once():
                    runs.append(thread_time() - started)
                else:
                    replica.catch_up_storage()
                    storage += thread_time() - started
    # The median leaves out this process's garbage collections, which a server makes rare.
    return median(runs) / run_length, storage / commits


def _costs(contender: Contender, keys: Sequence[int]) -> list[float]:
    spent = _meter(contender)
    contender.replay(vote.ARTICLE, keys)
    return spent(len(keys))


def _page_costs(contender: Contender, traffic: Traffic, effort: Effort) -> list[float]:
    spent = _meter(contender)
    return spent(measure(contender.site, traffic, 3 * effort.seconds).completed.total())


def _meter(contender: Contender) -> Callable[[int], list[float]]:
    """Gives what each of the server's processes has spent since, for each of so many operations."""
    before = {each: servers.process_seconds(each) for each in servers.processes(contender.server)}
    return lambda count: [(servers.process_seconds(p) - then) / count for p, then in before.items()]
