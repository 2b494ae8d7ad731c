"""Random graphs of operators over tiny tables, and the invariants that they must keep."""

import random
from collections import Counter
from unittest.mock import patch

from noria.dataflow import state
from noria.dataflow.lookups import Lookup
from noria.dataflow.operators import aggregate
from noria.dataflow.operators.aggregate import EXISTS, Aggregate
from noria.dataflow.operators.apply import Apply, Input, Reach
from noria.dataflow.operators.filter import Filter
from noria.dataflow.operators.join import Join, JoinKey
from noria.dataflow.operators.project import Project
from noria.dataflow.operators.reader import Reader
from noria.dataflow.operators.top_k import TopK
from noria.dataflow.operators.union import Union
from noria.dataflow.operators.window import Window
from noria.dataflow.source import Source
from noria.dataflow.views import NEVER
from noria.engine.database import Database
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.aggregation.windows import window_call
from noria.values.expressions import Column, Constant, Ordering, Parameter
from noria.values.functions import call
from noria.values.settings import Settings
from noria.values.types import BIGINT, Kind
from tests.inline import Inline

SETTINGS = Settings()
NUMBERS = [0, 1, 2, 3, None]
TEXTS = ["a", "A", "b", None]
TABLES = {"t0": "KEY (a)", "t1": "KEY (a, b), KEY (s)", "t2": "KEY (b)"}


def no_tick():
    pass


class World:
    def __init__(self, seed, budget=1 << 30):
        self.random = random.Random(seed)
        self.database = Database(None, budget)
        self.graph, self.sql = self.database.graph, Inline(self.database)
        for name, keys in TABLES.items():
            self.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT, s CHAR(1), {keys})")
        self.nodes, self.views = [], []
        for _ in range(4):
            self.commit()

    def step(self):
        actions = [self.add_view, self.read, self.commit, self.evict, self.drop_view]
        action = self.random.choices(actions, [2, 10, 8, 4, 0.5])[0]
        (action if self.views else self.add_view)()
        self.graph.settle()

    def commit(self):
        pick = self.random.choice
        self.sql("BEGIN")
        for _ in range(self.random.randint(1, 5)):
            table, id = pick(list(TABLES)), self.random.randrange(9)
            if self.random.random() < 0.25:
                self.sql(f"DELETE FROM {table} WHERE id = ?", id)
            else:
                values = id, pick(NUMBERS), pick(NUMBERS), pick(TEXTS)
                self.sql(f"REPLACE INTO {table} VALUES (?, ?, ?, ?)", *values)
        self.sql("COMMIT")

    def add_view(self):
        node = self.node(self.random.randint(1, 4))
        key = self.columns(node, self.random.choice([0, 1, 1, 1, 2]))
        root = self.graph.cached(node)
        if key:
            tests = [call("=", (c, Parameter(i, c.type)), SETTINGS) for i, c in enumerate(key)]
            root = self.graph.node(Filter, root, tuple(tests))
        if root not in self.graph.views:
            self.views.append((self.graph.view(root), key))

    def drop_view(self):
        self.graph.drop(self.views.pop(self.random.randrange(len(self.views)))[0])

    def read(self):
        view, key = self.random.choice(self.views)
        choices = [TEXTS if column.type.kind is Kind.TEXT else NUMBERS for column in key]
        parameters = tuple(map(self.random.choice, choices))
        view.fill(parameters, self.source(parameters, stateful=True), 0, lambda source: None)

    def evict(self):
        entries = [entry for node in self.graph.stateful() for entry in node.entries.values()]
        entries += [answer for view, _ in self.views for answer in view.answers.values()]
        if entries:
            self.random.choice(entries).evict()

    def source(self, parameters=(), stateful=False):
        return Source(self.database.store.latest(no_tick), parameters, no_tick, stateful)

    def check(self):
        memory = self.graph.memory
        assert memory.used <= memory.limit
        counted = 0
        for node in self.graph.stateful():
            fetch = (
                (node.parent if isinstance(node, Reader) else node).route(Lookup(node.key)).fetch
            )
            assert node.demands or isinstance(node, Reader) or not node.entries
            for key, entry in node.entries.items():
                counted += entry.size
                stored = entry.rows if isinstance(node, Reader) else node.output(entry)
                assert all(weight > 0 for weight in Counter(stored).values())
                assert Counter(stored) == Counter(fetch(self.source(), key)), "filled means right"
        for view, key in self.views:
            cached = view.root.parents[0] if key else view.root
            whole = Filter(cached.parents[0], view.root.tests) if key else cached.parents[0]
            for parameters, answer in view.answers.items():
                counted += answer.size
                if answer.until == NEVER:
                    right = whole.route(Lookup()).fetch(self.source(parameters), ())
                    assert Counter(answer.rows) == Counter(right), "a stamped answer is right"
        assert counted == memory.used

    def node(self, depth):
        self.nodes = [(node, height) for node, height in self.nodes if node in self.graph.nodes]
        shared = [node for node, height in self.nodes if height <= depth]
        if shared and self.random.random() < 0.25:
            return self.random.choice(shared)
        if not depth:
            table = self.database.catalog.find("test", self.random.choice(list(TABLES)))
            return self.graph.scan(table, self.random.choice([(0, 1, 2, 3), (1, 2, 3), (1, 2)]))
        kinds = [self.filter, self.project, self.join, self.aggregate]
        kinds += [self.top_k, self.window, self.union, self.apply]
        node = self.random.choices(kinds, [2, 1, 6, 5, 2, 1, 1, 1])[0](self.node(depth - 1), depth)
        self.nodes.append((node, depth))
        return node

    def columns(self, node, count, kinds=(Kind.INTEGER, Kind.TEXT), start=0):
        fit = [Column(start + i, type) for i, type in enumerate(node.types) if type.kind in kinds]
        chosen = self.random.sample(fit, min(count, len(fit)))
        return sorted(chosen, key=lambda column: column.id)

    def number(self, node, start=0):
        return (self.columns(node, 1, [Kind.INTEGER], start) or [Constant(1, BIGINT)])[0]

    def comparison(self, left, right):
        return call(self.random.choice(["=", "<>", "<", ">="]), (left, right), SETTINGS)

    def order(self, node):
        return tuple(Ordering(c, self.random.random() < 0.5) for c in self.columns(node, 2))

    def filter(self, parent, depth):
        test = self.comparison(self.number(parent), Constant(self.random.randrange(3), BIGINT))
        return self.graph.node(Filter, parent, (test,))

    def project(self, parent, depth):
        total = call("+", (self.number(parent), self.number(parent)), SETTINGS)
        return self.graph.node(Project, parent, (total, *self.columns(parent, 2)[::-1]))

    def join(self, left, depth):
        right = self.node(self.random.randrange(depth))
        keys = []
        for kind, chance in (Kind.INTEGER, 0.9), (Kind.TEXT, 0.25):
            sides = self.columns(left, 1, [kind]) + self.columns(right, 1, [kind])
            if len(sides) == 2 and self.random.random() < chance:
                keys.append(JoinKey(sides[0].id, sides[1].id, self.random.random() < 0.2))
        residual = None
        if not keys or self.random.random() < 0.25:
            residual = self.comparison(self.number(left), self.number(right, len(left.types)))
        return self.graph.node(Join, left, right, tuple(keys), residual, self.padding(right))

    def padding(self, node):
        zero = self.random.choice([0, None])
        padding = tuple(zero if type.kind is Kind.INTEGER else None for type in node.types)
        return self.random.choice([padding, None])

    def aggregate(self, parent, depth):
        groups = tuple(c.id for c in self.columns(parent, self.random.choice([0, 1, 1, 1, 2])))
        key = self.random.choice([tuple(range(len(groups)))] * 2 + [(0,) if groups else (), ()])
        calls = [aggregate_call("COUNT", (), SETTINGS), EXISTS]
        for name in "COUNT", "SUM", "AVG", "MIN", "MAX":
            distinct = self.random.random() < 0.2
            calls.append(aggregate_call(name, (self.number(parent),), SETTINGS, distinct))
        calls = self.random.sample(calls, self.random.randint(0 if groups else 1, 2))
        return self.graph.node(Aggregate, parent, groups, tuple(calls), key, self.graph.memory)

    def top_k(self, parent, depth):
        partition = tuple(c.id for c in self.columns(parent, self.random.randint(0, 1)))
        count, offset = (Constant(self.random.randint(*n), BIGINT) for n in ((1, 3), (0, 1)))
        order = self.order(parent) or (Ordering(Column(0, parent.types[0])),)
        return self.graph.node(
            TopK, parent, partition, order, count, offset, False, self.graph.memory
        )

    def window(self, parent, depth):
        partition = tuple(c.id for c in self.columns(parent, self.random.randint(0, 1)))
        order = self.order(parent)
        calls = (
            window_call(self.random.choice(["RANK", "ROW_NUMBER"]), (), None, order, SETTINGS),
        )
        return self.graph.node(Window, parent, partition, order, (), calls, self.graph.memory)

    def union(self, first, depth):
        branches = [
            self.graph.node(Project, node, (self.number(node), self.number(node)))
            for node in (first, self.node(depth - 1))
        ]
        return self.graph.node(Union, tuple(branches), (BIGINT, BIGINT))

    def apply(self, left, depth):
        outer = self.columns(left, 1, [Kind.INTEGER])
        if not outer:
            return left
        input = self.node(self.random.randrange(depth))
        column = self.number(input)
        test = self.comparison(column, Parameter(-1, BIGINT))
        inner = self.graph.node(Filter, self.graph.node(Input, input), (test,))
        inner = self.random.choice([self.aggregate, self.top_k])(inner, 0)
        keyed = test.function == "=" and isinstance(column, Column)
        reach = Reach(input, *(((column.id,), (outer[0].id,)) if keyed else ((), ())))
        return self.graph.node(Apply, left, inner, (outer[0].id,), (reach,), self.padding(inner))


def explore(seed, steps=60, budget=1 << 30):
    # The tables are tiny, so the size from which a read keeps an entry has to be too.
    with patch.object(state, "FEW_ROWS", seed % 4), patch.object(aggregate, "FEW_ROWS", seed % 4):
        world = World(seed, budget)
        for _ in range(steps):
            world.step()
            world.check()
    return world
