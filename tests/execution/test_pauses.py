"""Work on rows that an operator has gathered pauses, as work on the rows of a scan does."""

import pytest

from noria.engine.database import Database
from noria.execution import grouping
from noria.execution.context import ExecutionContext
from noria.values.evaluation import apart
from tests.inline import Inline

ROWS = 2000


@pytest.fixture(scope="module")
def sql():
    sql = Inline(Database(None))
    sql("CREATE TABLE t (id INT PRIMARY KEY, s TEXT)")
    sql("INSERT INTO t VALUES " + ",".join(f"({i}, 's{i}')" for i in range(ROWS)))
    return sql


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s FROM (SELECT s, COUNT(*) n FROM t GROUP BY s) d WHERE CAST(s AS SIGNED) > n",
        "SELECT s FROM (SELECT s FROM t ORDER BY s LIMIT 5000) d WHERE CAST(s AS SIGNED)",
        "SELECT s FROM (SELECT s, RANK() OVER (ORDER BY s) n FROM t) d WHERE CAST(s AS SIGNED) > n",
        "SELECT MAX(CAST(s AS SIGNED)) FROM (SELECT s FROM t ORDER BY s LIMIT 5000) d",
    ],
)
def test_an_expression_over_many_gathered_rows_pauses(sql, query, monkeypatch):
    """Each row's cast warns, which shows how many have been evaluated at each pause."""
    monkeypatch.setattr(grouping, "_CHUNK", 256)
    template, parameters = sql.session.find(query)
    run, evaluated = template.read.stored.executable.plan_for(parameters).bind(parameters), []
    with apart() as evaluation:
        rows = sql.database.store.latest(lambda: None)
        list(run(ExecutionContext(rows, lambda: evaluated.append(evaluation.noticed))))
    assert evaluation.noticed >= ROWS
    assert len(set(evaluated)) > 5
