"""Scenarios: a schema and a long run of statements. There is a kind for each thing to test."""

from dataclasses import dataclass, field, replace
from random import Random

from tests.generated import constraints
from tests.generated.checked_writes import WriteMaker
from tests.generated.conversions import random_conversion, table_of_every_type
from tests.generated.fragments import Literal, render, walk
from tests.generated.mistakes import random_mistake
from tests.generated.queries import QueryMaker
from tests.generated.schemas import random_tables
from tests.generated.writes import insert, random_write

EVICT = "FLUSH CACHES"
UPKEEP = "-- The background task builds the automatic indexes"
AMPLE_MEMORY = 1 << 30
# With these lowered, a dozen rows take the paths that are otherwise only for large tables.
LOW_LIMITS = {
    "noria.execution.grouping._CHUNK": 2,
    "noria.execution.grouping._FEW_ROWS": 2,
    "noria.dataflow.nodes.reader.MOST_ENTRIES": 3,
    "noria.planner.physical.state_rules.MOST_ROWS": 8,
    "noria.planner.physical.state_rules.MOST_ROWS_TO_NARROW": 3,
    "noria.planner.physical.search._CHEAP": 0,
    "noria.planner.physical.filters._FEW_ROWS": 0,
    "noria.execution.compiler._MOST_FUSED": 2,
    "noria.execution.operators.scans._ROWS_BEFORE_ASKING": 2,
    "noria.execution.sorting._CHUNK": 2,
    "noria.execution.operators.unions._STRIDE": 1,
    "noria.planner.restrictions._MOST_BRANCHES": 2,
    "noria.dataflow.state.FEW_ROWS": 2,
    "noria.planner.statistics._FEWEST_ROWS": 1,
    "noria.planner.statistics._MOST_COUNTED": 2,
    "noria.dataflow.views._CHUNK": 2,
    "noria.engine.writes.prepare.RUNS_BEFORE_COMPILING": 1,
    "noria.engine.reads.stored._STREAM_AFTER": 2,
    "noria.values.aggregation.accumulators.KEPT_EXTREMES": 1,
}
_QUERIES = 12
_READS = 16
_WRITES = 160
_CONVERSIONS = 150
# The default mode, less strictness.
_LAX_MODE = "ONLY_FULL_GROUP_BY,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO"


@dataclass(frozen=True, eq=False)
class Query:
    is_ordered: bool = False
    is_spelling_open: bool = False
    sums_doubles: bool = False
    """So their last digits depend on the order of the rows."""
    is_check: bool = False
    """It reads back what the write before it did."""


@dataclass(frozen=True, eq=False)
class Step:
    sql: object
    query: Query | None = None
    """Set if the step is a read."""
    literals: dict = field(default_factory=dict)
    is_prepared: bool = False
    session: int = 0
    """Session 1 only reads, from a snapshot that the writes of session 0 leave behind."""
    is_row_order_open: bool = False
    """MySQL's plan decides in which order it meets the rows, and so which error comes first."""

    def text(self, arguments=None):
        return render(self.sql, self.literals, arguments)


@dataclass(frozen=True)
class Scenario:
    kind: str
    seed: int
    steps: list
    memory: int = AMPLE_MEMORY
    limits: dict = field(default_factory=dict)


def write_scenario(seed):
    """Writes that convert values and meet constraints, each followed by reads of its tables."""
    random = Random(seed)
    tables = constraints.random_tables(random)
    steps = [Step(table.definition()) for table in tables]
    is_strict = random.random() < 0.7
    if not is_strict:
        steps.append(Step(f"SET sql_mode = '{_LAX_MODE}'"))
    checks = {table: Step(f"SELECT * FROM {table.name}", Query(is_check=True)) for table in tables}
    last_id = Step("SELECT LAST_INSERT_ID()", Query(is_check=True))
    is_in_transaction = False
    for number in range(_WRITES):
        if random.random() < (0.2 if is_in_transaction else 0.03):
            ending = random.choice(["COMMIT", "ROLLBACK"])
            steps += [Step(ending), *checks.values()] if is_in_transaction else [Step("BEGIN")]
            is_in_transaction = not is_in_transaction
        if random.random() < 0.03:
            sql, is_read = random_mistake(random, tables)
            steps.append(Step(sql, Query() if is_read else None))
        maker = WriteMaker(random, tables)
        sql = maker.insert() if number < _WRITES // 8 else maker.statement()
        steps.append(Step(sql, is_row_order_open=maker.is_row_order_open))
        steps += [
            check
            for table, check in checks.items()
            if table is maker.table or table.descends_from(maker.table) or maker.is_joined
        ]
        steps += [last_id] * maker.table.counts
    return Scenario("writes", seed, steps)


def conversion_scenario(seed):
    """Expressions over values of every type."""
    random = Random(seed)
    statements, columns = table_of_every_type(random)
    reads = [Step(random_conversion(random, columns), Query()) for _ in range(_CONVERSIONS)]
    return Scenario("conversions", seed, [*map(Step, statements), *reads])


def query_scenario(seed, reads_each=_READS):
    """Queries that are read again and again, between writes and evictions.

    With fewer reads of each query, it has more queries.
    """
    random = Random(seed)
    tables = random_tables(random)
    steps = [Step(table.definition()) for table in tables]
    for table in tables:
        steps += [
            Step(insert(random, table, 4))
            for _ in range(random.choice([0, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6]))
        ]
    views, open_views = {}, []
    for number in range(random.randint(0, 2)):
        maker = QueryMaker(random, tables, views, fixed=True)
        select = maker.statement()
        views[f"v{number}"] = select.families
        if maker.expressions.is_spelling_open or open_views:
            open_views.append(f"v{number}")
        steps.append(Step([f"CREATE VIEW v{number} AS ", select.sql]))
    for _ in range(max(_READS // reads_each, 1)):
        reads = [_random_reads(random, tables, views, open_views) for _ in range(_QUERIES)]
        steps += _interleaved(random, tables, reads, reads_each)
    memory = random.choice([AMPLE_MEMORY] * 4 + [10_000, 40_000, 100_000])
    share = random.choice([0, 0.3, 0.6])
    limits = {name: low for name, low in LOW_LIMITS.items() if random.random() < share}
    if 10_000 < memory < AMPLE_MEMORY:
        # Otherwise the graph alone fills a small budget, and no entry outlives a statement.
        limits["noria.dataflow.graph.NODE_BYTES"] = 0
    return Scenario("queries", seed, steps, memory, limits)


def _interleaved(random, tables, reads, reads_each):
    """Some queries arrive while the others are cached, and join the running graph."""
    chosen = [random.choice(variants) for variants in reads for _ in range(reads_each)]
    random.shuffle(chosen)
    for read in chosen:
        yield read
        if random.random() < 0.3:
            yield from _random_change(random, tables, chosen)


def _random_reads(random, tables, views, open_views):
    """One query with a few sets of literals. The first set is read most."""
    maker = QueryMaker(random, tables, views)
    select = maker.statement()
    places = [part for part in walk(select.sql) if isinstance(part, Literal)]
    variants = [{place: place.draw(random) for place in places} for _ in range(3)]
    text = render(select.sql, variants[0])
    is_open = maker.expressions.is_spelling_open or any(name in text for name in open_views)
    query = Query(select.is_ordered, is_open, sums_doubles=True)
    reads = [Step(select.sql, query, literals, random.random() < 0.25) for literals in variants]
    return reads[:1] * 3 + reads


def _random_change(random, tables, reads):
    kind = random.random()
    if kind < 0.06:
        return [Step(random.choice([EVICT, UPKEEP]))]
    if kind < 0.75:
        return [Step(random_write(random, tables))]
    steps = [Step(random_write(random, tables)) for _ in range(random.randint(2, 4))]
    if kind < 0.83:
        steps += random.sample(reads, 2)
        old_reads = [replace(read, session=1) for read in [*steps[-2:], random.choice(reads)]]
        begin = Step("START TRANSACTION WITH CONSISTENT SNAPSHOT", session=1)
        return [begin, *steps, *old_reads, Step("COMMIT", session=1)]
    if random.random() < 0.4:
        steps.insert(random.randint(0, len(steps)), random.choice(reads))
    return [Step("BEGIN"), *steps, Step(random.choice(["COMMIT"] * 4 + ["ROLLBACK"]))]
