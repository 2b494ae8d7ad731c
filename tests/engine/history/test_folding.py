"""Folding a subscription's changes gives the query's result, at every commit."""

import random
from collections import Counter

import pytest

from noria.engine.database import Database
from noria.engine.history import watches
from tests.inline import Inline

QUERIES = [
    "SELECT id, b FROM t WHERE a = 1",
    "SELECT b FROM t WHERE a IN (0, 2)",
    "SELECT COUNT(*), MIN(b), SUM(b) FROM t WHERE a = 2",
    "SELECT a, COUNT(DISTINCT b) FROM t GROUP BY a",
    "SELECT id, b FROM t WHERE b > 0 ORDER BY b DESC, id LIMIT 3",
    "SELECT t.id, u.b FROM t LEFT JOIN u ON u.id = t.b WHERE t.a = 1",
    "SELECT t.id, u.id FROM t LEFT JOIN u ON u.a = t.b AND u.b = 1 WHERE t.a = 0",
    "SELECT id FROM t WHERE b NOT IN (SELECT a FROM u WHERE b = 2)",
    "SELECT id, RANK() OVER (ORDER BY b) FROM u WHERE a = 1",
    "WITH RECURSIVE r AS (SELECT id, b FROM t WHERE id = 1 UNION"
    " SELECT t.id, t.b FROM r JOIN t ON t.id = r.b) SELECT id FROM r",
]


def random_write(generator):
    table, (id, a, b) = generator.choice("ttu"), map(generator.randrange, (7, 3, 5))
    return generator.choice(
        [
            *[f"REPLACE INTO {table} (id, a, b) VALUES ({id}, {a}, {b})"] * 3,
            f"UPDATE {table} SET b = {b} WHERE a = {a}",
            f"DELETE FROM {table} WHERE id = {id}",
        ]
    )


class Run:
    def __init__(self, seed, subscribe):
        self.generator, self.subscribe = random.Random(seed), subscribe
        self.database = Database(None, self.generator.choice([4_000, 40_000, 1 << 30]))
        self.sql = sql = Inline(self.database)
        for name in "tu":
            sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT, KEY (a))")
        self.queries = self.generator.choices(QUERIES, k=4)
        self.expected = {}
        self.record()
        self.live = [subscribe(f"SUBSCRIBE {query}", self.database) for query in self.queries]
        self.all = list(zip(self.queries, self.live, strict=True))

    def record(self):
        # A locking read uses no view, so it neither refreshes nor trusts the subscribers' state.
        self.expected[self.database.store.last_commit] = {
            query: Counter(self.sql(f"{query} FOR SHARE")) for query in self.queries
        }

    def act(self):
        generator, sql = self.generator, self.sql
        number, dice = generator.randrange(4), generator.random()
        subscriber, query = self.live[number], self.queries[number]
        if dice < 0.35:
            self.commit(*(random_write(generator) for _ in range(generator.choice([1, 1, 3]))))
        elif dice < 0.37:
            name = f"c{self.database.store.last_commit}"
            self.commit(f"ALTER TABLE t ADD {name} INT DEFAULT 1, ADD KEY (b, {name})")
        elif dice < 0.4:
            self.database.graph.flush()
        elif dice < 0.45 and not self.is_filling:
            sql(query)
        elif dice < 0.5 and subscriber.batches:
            subscriber.close()
            statement = f"SUBSCRIBE AFTER {subscriber.position} {query}"
            self.live[number] = self.subscribe(statement, self.database, rows=subscriber.rows)
            self.all.append((query, self.live[number]))
        elif dice < 0.6 and not self.is_filling:
            subscriber.drain()
        else:
            for _ in range(generator.randrange(8)):
                subscriber.step()

    @property
    def is_filling(self):
        return bool(self.sql.session.shared.fills.paused)

    def commit(self, *statements):
        self.finish_fills()
        self.sql.script(";".join(["BEGIN", *statements, "COMMIT"]))
        self.record()

    def finish_fills(self):
        while self.is_filling:
            for subscriber in self.live:
                subscriber.step()

    def check(self):
        for subscriber in self.live:
            self.finish_fills()
            subscriber.drain()
        for query, subscriber in self.all:
            commits = list(subscriber.results)
            end = max(self.expected) if subscriber in self.live else max(commits, default=0)
            folded = None
            for commit in range(min(commits, default=end + 1), end + 1):
                folded = subscriber.results.get(commit, folded)
                assert folded == self.expected[commit][query], (query, commit)
        assert all(subscriber.results for subscriber in self.live)


@pytest.mark.parametrize("seed", range(30))
def test_folded_changes_equal_the_result_across_resumes_and_evictions(seed, subscribe, monkeypatch):
    monkeypatch.setattr("noria.engine.state.TIME_SLICE", [-1, 1e9][seed % 2])
    monkeypatch.setattr(watches, "SECONDS_PER_COMMIT", 1e9 if seed % 5 else -1)
    monkeypatch.setattr(watches, "MOST_QUEUED_BYTES", 1 << 20 if seed % 3 else 1500)
    run = Run(seed, subscribe)
    for _ in range(250):
        run.act()
    run.check()
    for subscriber in run.live:
        subscriber.close()
    assert run.database.observers == [] and run.database.store.log.holds == {}
