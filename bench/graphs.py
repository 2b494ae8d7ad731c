"""PageRank against igraph's, and cached reads while a server computes it from a table."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import process_time, sleep

import igraph
import numpy as np

from bench.harness import servers
from bench.harness.contenders import DATABASE, connected, paced_reads
from bench.harness.report import Section, at_least, duration, table, target, times, under
from bench.harness.rounds import BenchmarkError, Effort, median_times, percentile, timed
from noria.graphs import CompactGraph, PageRank, programs
from noria.load.server_target import ServerTarget
from tests.servers import Server

RATE, WANTED_P99, WANTED_SECONDS, WANTED_BYTES = 500, 0.020, 10, 32
EDGES_OF_A_VERTEX = 10
CALL = "CALL noria.pagerank('SELECT source, target, weight FROM follows', 'ranks')"
READS = [f"SELECT COUNT(*) FROM follows WHERE source = {source}" for source in range(200)]


def run(effort: Effort) -> Section:
    graph = _random_graph(effort.pick(5_000_000, 20_000))
    count = len(graph.weights)
    servers.move_to(servers.SERVER_CORE)
    seconds = _against_igraph(graph, effort)
    servers.move_to(servers.CLIENT_CORE)
    speed = seconds["igraph"] / seconds["Noria"]
    computing = [
        ["igraph", duration(seconds["igraph"]), times(1), ""],
        ["Noria", duration(seconds["Noria"]), times(speed), at_least(speed, 2)],
    ]
    with servers.noria() as server, connected(server) as reader:
        _load(reader, graph)
        calls = [["the first", *_call(server, reader, count, seconds["Noria"])]]
        reader.query(f"DELETE FROM follows WHERE source < {graph.size // 1000}")
        calls.append(["after a change", *_call(server, reader, count, seconds["Noria"])])
    method = f"""The graph has {count:,} weighted edges among {graph.size:,} vertices. Their sources
        are uniform, and their targets skewed. First both compute PageRank on one core, from a graph
        that is in memory, and their ranks are compared; the baseline is igraph
        {igraph.__version__}. Then a server runs `CALL noria.pagerank` on a table of the edges,
        while another connection makes {RATE} cached reads a second. "Reading and writing" is the
        call's time less the computing above. "Bytes an edge" is the most that the server's
        resident size grew by, once a scan had filled the storage's cache."""
    headings = ["Call", "Took", "CPU", "Reading and writing", "Bytes an edge", "p99 of reads"]
    return Section(
        method, [table(["Computing", "CPU", "Speed", "Target"], computing), table(headings, calls)]
    )


def _random_graph(count: int) -> CompactGraph:
    random, size = np.random.default_rng(0), count // EDGES_OF_A_VERTEX
    drawn = count + count // 20  # some are drawn twice
    popular = random.permutation(size)[(size * random.random(drawn) ** 3).astype(int)]
    pairs = np.unique(random.integers(0, size, drawn) * size + popular)
    sources, targets = np.divmod(np.sort(random.choice(pairs, count, replace=False)), size)
    ends = sources.astype(np.int32), targets.astype(np.int32)
    weights = random.integers(1, 100, count) / 4
    return CompactGraph(np.arange(size), *ends, weights, np.empty((size, 0)))


def _against_igraph(graph: CompactGraph, effort: Effort) -> dict[str, float]:
    theirs = igraph.Graph(graph.size, np.column_stack([graph.sources, graph.targets]), True)
    weights, ranks = graph.weights.tolist(), {}

    def ours() -> object:
        # A new graph, since one keeps its degrees and weight totals.
        arrays = graph.ids, graph.sources, graph.targets, graph.weights, graph.features
        return programs.run(PageRank(), CompactGraph(*arrays))

    def trial(name: str) -> float:
        start = process_time()
        ranks[name] = ours() if name == "Noria" else theirs.pagerank(weights=weights)
        return process_time() - start

    trials = {name: partial(trial, name) for name in ("igraph", "Noria")}
    seconds = median_times(trials, effort.rounds)
    if np.abs(np.subtract(ranks["Noria"], ranks["igraph"])).sum() > 1e-8:
        raise BenchmarkError("Noria and igraph give different ranks")
    return seconds


def _load(client: ServerTarget, graph: CompactGraph) -> None:
    client.query(
        "CREATE TABLE follows (source INT, target INT, weight DOUBLE, PRIMARY KEY (source, target))"
    )
    for start in range(0, len(graph.weights), 10_000):
        columns = graph.sources, graph.targets, graph.weights
        rows = zip(*(column[start : start + 10_000].tolist() for column in columns), strict=True)
        client.query(f"INSERT INTO follows VALUES {','.join(map(str, rows))}")
    client.query("CALL noria.pagerank('SELECT 1, 2', 'loads_numpy')")


def _call(server: Server, reader: ServerTarget, edges: int, computing: float) -> list[str]:
    _wait_until_idle(server)
    reader.query("SELECT SUM(weight * RAND()) FROM follows")  # a scan that no view serves
    for sql in READS * 3:
        reader.query(sql)
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # resets the peak size
    size, cpu = servers.resident_bytes(server), servers.cpu_seconds(server)
    with ThreadPoolExecutor(1) as thread:
        calling = thread.submit(timed, partial(server.run, CALL, database=DATABASE))
        p99 = percentile(paced_reads(reader, READS, RATE, calling.done), 99)
    rest, grown = calling.result() - computing, (servers.peak_bytes(server) - size) / edges
    return [
        duration(calling.result()),
        duration(servers.cpu_seconds(server) - cpu),
        f"{duration(rest)}, {target(f'under {WANTED_SECONDS} s', rest < WANTED_SECONDS)}",
        f"{grown:.1f}, {target(f'{WANTED_BYTES} or less', grown <= WANTED_BYTES)}",
        f"{duration(p99)}, {under(p99, WANTED_P99)}",
    ]


def _wait_until_idle(server: Server) -> None:
    """Storage goes on compacting after a load, which would be counted as the call's work."""
    before = -1.0
    while (now := servers.cpu_seconds(server)) - before > 0.02:
        before = now
        sleep(0.5)
