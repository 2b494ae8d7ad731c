"""Load a forum in memory, and show a miss, a hit, a write reaching a view, and the graph."""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter

from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from noria.cli.graph import drawn
from noria.embedded.connection import Connection, connect
from noria.engine.caches.nodes import VIEW, GraphRow
from noria.insight import units
from noria.load.keys import Keys
from noria.load.workloads.forum import WORKLOAD
from noria.values.types import Row

THREADS = 3000
HITS = 10_000
VISITS = 300
THREAD = 1
QUERY = """\
SELECT p.id, m.handle, COUNT(l.id) AS likes
FROM posts p JOIN members m ON m.id = p.author LEFT JOIN likes l ON l.post = p.id
WHERE p.thread = ? GROUP BY p.id, m.handle ORDER BY likes DESC, p.id LIMIT 3"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="SVG", help="for the graph (default: a temporary file)"
    )


def run(options: Namespace) -> None:
    with closing(connect(autocommit=True)) as database:
        demo = _Demo(database, Console(highlight=False, markup=False))
        demo.load()
        demo.miss()
        demo.hit()
        demo.write()
        demo.show_graph()
        demo.draw_forum(options.output)


class _Demo:
    def __init__(self, database: Connection, console: Console) -> None:
        self._database, self._console = database, console
        self._keys = Keys(WORKLOAD.resized(THREADS).keys, Random(0))
        self._rows: Sequence[Row] = ()

    def load(self) -> None:
        self._heading("1. A forum, with no counter columns and no cache to invalidate")
        started, loaded = perf_counter(), []
        for statement in WORKLOAD.schema:
            self._database.execute(statement)
        for table, source in WORKLOAD.rows(self._keys).items():
            rows = list(source)
            marks = ", ".join("?" * len(rows[0]))
            self._database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            loaded.append(f"{len(rows):,} {table}")
        self._say(f"Loaded in {units.duration(perf_counter() - started)}:\n{', '.join(loaded)}.")

    def miss(self) -> None:
        self._heading("2. A miss: the best-liked posts of a thread")
        self._console.print(QUERY, style="cyan", soft_wrap=True)
        self._best_posts = self._database.view(QUERY)
        took = units.duration(_timed(self._read))
        self._show_rows()
        self._say(f"{self._served()} in {took}: Noria planned a view, and filled this one key.")

    def hit(self) -> None:
        self._heading("3. A hit: the same read again")
        seconds = median(_timed(self._read) for _ in range(HITS))
        self._say(f"{self._served()} in {units.duration(seconds)}, the median of {HITS:,} reads.")

    def write(self) -> None:
        self._heading("4. A write arrives in the view")
        like = f"INSERT INTO likes (post, admirer) VALUES ({self._rows[0][0]}, 1)"
        self._console.print(like, style="cyan")
        self._database.execute(like)
        before, seconds = self._rows, _timed(self._read)
        self._show_rows(before)
        took = units.duration(seconds)
        self._say(f"{self._served()} in {took}: the write's delta had already updated the view.")

    def show_graph(self) -> None:
        self._heading("5. The graph: writes flow up from the scans to the view")
        nodes = {str(row[0]): GraphRow(*row) for row in self._database.execute("SHOW GRAPH")}

        def branch(node: GraphRow) -> Tree:
            details = [] if node.mode == VIEW else [node.mode]
            if node.key:
                details.append(f"by {node.key}")
            if node.keys is not None:
                details += units.counted(node.keys, "key"), units.size(node.bytes or 0)
            tree = Tree(Text.assemble((node.operator, "bold"), ("  " + ", ".join(details), "dim")))
            tree.children = [branch(nodes[id]) for id in node.parents.split(",") if id]
            return tree

        self._console.print(*(branch(node) for node in nodes.values() if node.mode == VIEW))

    def draw_forum(self, output: Path | None) -> None:
        self._heading("6. The whole forum shares one graph")
        pages = [page for page in WORKLOAD.pages.values() if page.reads]
        for statement in (statement for page in pages for statement in page.statements()):
            view = self._database.view(statement.parameterised)
            view_keys = [self._keys.draw(name, VISITS, skew=1.1) for name in statement.keys]
            for visit in range(VISITS):
                view(*(keys[visit] for keys in view_keys))
        output = output or Path(tempfile.mkdtemp(prefix="noria-demo-"), "graph.svg")
        output.write_bytes(drawn(self._database.execute("SHOW GRAPH").fetchall()))
        self._say(f"Visited each of its pages {VISITS} times. Open the graph in a browser:")
        self._console.print(output.resolve().as_uri(), soft_wrap=True)
        self._say("\nNext, `noria serve` gives this to any MySQL client.")

    def _read(self) -> None:
        self._rows = self._best_posts(THREAD)

    def _served(self) -> str:
        """As the engine reports it."""
        served: str = self._database.execute("EXPLAIN LAST STATEMENT").fetchall()[0][0]
        return served.capitalize()

    def _show_rows(self, before: Sequence[Row] | None = None) -> None:
        table = Table("id", "handle", "likes", "", box=None, padding=(0, 2))
        for row in self._rows:
            is_new = before is not None and row not in before
            mark, style = ("changed", "bold green") if is_new else ("", None)
            table.add_row(*map(str, row), mark, style=style)
        self._console.print(table)

    def _heading(self, text: str) -> None:
        self._console.print(f"\n{text}", style="bold")

    def _say(self, text: str) -> None:
        self._console.print(text)


def _timed(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started
