"""Random graphs of operators over tiny tables, and the invariants that they must keep."""

import random
from collections import Counter
from types import SimpleNamespace
from unittest.mock import patch

from noria.dataflow import state
from noria.dataflow.context import GraphContext
from noria.dataflow.nodes.aggregate import AggregateNode
from noria.dataflow.nodes.apply import ApplyNode, Correlation
from noria.dataflow.nodes.filter import FilterNode
from noria.dataflow.nodes.join import JoinKey, JoinNode
from noria.dataflow.nodes.project import ProjectNode
from noria.dataflow.nodes.reader import Reader
from noria.dataflow.nodes.top_k import TopKNode
from noria.dataflow.nodes.union import UnionNode
from noria.dataflow.nodes.window import WindowNode
from noria.dataflow.views import NEVER
from noria.engine.database import Database
from noria.execution.compiler import CompiledPlan
from noria.execution.grouping import EXISTS
from noria.execution.keys import key_getter
from noria.planner import trees
from noria.planner.conditions import conjunction
from noria.planner.definitions import FromState, definition, new_columns
from noria.planner.physical import Planner, Request
from noria.sql.plan import Aggregate, External, Filter, Limit
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.aggregation.windows import window_call
from noria.values.compiler import compile_predicate
from noria.values.expressions import Column, Constant, Ordering, Parameter, new_column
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


def without_state(plan):
    if isinstance(plan, External):
        plan = definition(plan.source, plan.columns)
    return trees.map_children(plan.input if isinstance(plan, FromState) else plan, without_state)


class World:
    def __init__(self, seed, budget=1 << 30):
        self.random = random.Random(seed)
        self.database = Database(None, budget)
        self.graph, self.sql = self.database.graph, Inline(self.database)
        for name, keys in TABLES.items():
            self.sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT, s CHAR(1), {keys})")
        self.nodes, self.views, self.stateless = [], [], {}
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
        tests = [call("=", (c, Parameter(i, c.type)), SETTINGS) for i, c in enumerate(key)]
        columns = tuple(Column(place, type) for place, type in enumerate(node.types))
        plan = trees.filtered(External(node, columns), tests)
        if (plan,) not in self.graph.views:
            self.views.append((self.graph.view((plan,), [node]), key, node, conjunction(tests)))

    def drop_view(self):
        self.graph.drop(self.views.pop(self.random.randrange(len(self.views)))[0])

    def read(self):
        view, key, *_ = self.random.choice(self.views)
        choices = [TEXTS if column.type.kind is Kind.TEXT else NUMBERS for column in key]
        parameters = tuple(map(self.random.choice, choices))
        view.fill(parameters, parameters, self.context(), no_tick)

    def evict(self):
        entries = [entry for node in self.graph.stateful() for entry in node.entries.values()]
        entries += [answer for view, *_ in self.views for answer in view.answers.values()]
        if entries:
            self.random.choice(entries).evict()

    def context(self):
        return GraphContext(self.database.store.latest(no_tick), no_tick)

    def all_rows(self, node):
        """From the tables, with no state."""
        if node not in self.stateless:
            plan = without_state(definition(node, new_columns(node)))
            physical = Planner(self.database.statistics).plan(plan, Request())
            self.stateless[node] = CompiledPlan(physical, plan.columns).bind(())
        return list(self.stateless[node](self.context()))

    def check(self):
        memory = self.graph.memory
        assert memory.used <= memory.limit
        counted = 0
        for node in self.graph.stateful():
            rows = node.entries and self.all_rows(node.parent if isinstance(node, Reader) else node)
            key_of = key_getter(node.types, node.key)
            assert node.demands or isinstance(node, Reader) or not node.entries
            for key, entry in node.entries.items():
                counted += entry.size
                stored = entry.rows if isinstance(node, Reader) else node.output(entry)
                assert all(weight > 0 for weight in Counter(stored).values())
                right = [row for row in rows if key_of(row) == key]
                assert Counter(stored) == Counter(right), "filled means right"
        for view, _, node, condition in self.views:
            rows, holds = view.answers and self.all_rows(node), compile_predicate(condition)
            for parameters, answer in view.answers.items():
                counted += answer.size
                if answer.until == NEVER:
                    right = filter(holds(parameters), rows)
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
        return self.graph.node(FilterNode, parent, test)

    def project(self, parent, depth):
        total = call("+", (self.number(parent), self.number(parent)), SETTINGS)
        return self.graph.node(ProjectNode, parent, (total, *self.columns(parent, 2)[::-1]))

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
        precondition = None
        if self.random.random() < 0.2:
            precondition = self.comparison(self.number(left), Constant(1, BIGINT))
        tests = precondition, residual
        return self.graph.node(JoinNode, left, right, tuple(keys), *tests, self.padding(right))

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
        return self.graph.node(
            AggregateNode, parent, groups, tuple(calls), (), key, self.graph.memory
        )

    def top_k(self, parent, depth):
        partition = tuple(c.id for c in self.columns(parent, self.random.randint(0, 1)))
        span = self.random.randint(1, 3), self.random.randint(0, 1)
        order = self.order(parent) or (Ordering(Column(0, parent.types[0])),)
        return self.graph.node(TopKNode, parent, partition, order, *span, self.graph.memory)

    def window(self, parent, depth):
        partition = tuple(c.id for c in self.columns(parent, self.random.randint(0, 1)))
        order = self.order(parent)
        names = self.random.sample(["RANK", "ROW_NUMBER", "DENSE_RANK"], self.random.randint(1, 2))
        calls = tuple(window_call(name, (), None, order, SETTINGS) for name in names)
        return self.graph.node(WindowNode, parent, partition, order, (), calls, self.graph.memory)

    def union(self, first, depth):
        branches = [
            self.graph.node(ProjectNode, node, (self.number(node), self.number(node)))
            for node in (first, self.node(depth - 1))
        ]
        return self.graph.node(UnionNode, tuple(branches), (BIGINT, BIGINT))

    def apply(self, left, depth):
        outer = self.columns(left, 1, [Kind.INTEGER])
        if not outer:
            return left
        input = self.node(self.random.randrange(depth))
        column = self.number(input)
        own = tuple(Column(place, type) for place, type in enumerate(input.types))
        given = new_column(BIGINT)
        test = self.comparison(column, given)
        inner = Filter(External(input, own), test)
        if self.random.random() < 0.5:
            total = aggregate_call("SUM", (self.number(input),), SETTINGS)
            inner = Aggregate(inner, (), (new_column(total.type),), (total,))
        else:
            inner = Limit(inner, self.order(input) or (Ordering(own[0]),), Constant(2, BIGINT))
        keyed = test.function == "=" and isinstance(column, Column)
        use = Correlation(input, *(((column.id,), (outer[0].id,)) if keyed else ((), ())))
        padding = self.padding(SimpleNamespace(types=[c.type for c in inner.columns]))
        return self.graph.node(ApplyNode, left, inner, ((given, outer[0].id),), (use,), padding)


def explore(seed, steps=60, budget=1 << 30):
    # The tables are tiny, so the size from which a read keeps an entry has to be too.
    with patch.object(state, "FEW_ROWS", seed % 4):
        world = World(seed, budget)
        for _ in range(steps):
            world.step()
            world.check()
    return world
