from collections import Counter
from contextlib import closing

import pytest

from tests.generated.comparing import Oracle, Subject, differences
from tests.generated.scenarios import conversion_scenario, query_scenario, write_scenario
from tests.generated.shrinking import report


@pytest.fixture
def oracle(mysql_server):
    with closing(Oracle(mysql_server)) as oracle:
        yield oracle


def compare(make, seed, oracle):
    tally = Counter()
    found = differences(make(seed), oracle, tally)
    assert not found, report(make(seed), found[0], oracle)
    return tally


@pytest.mark.parametrize("seed", range(6))
def test_random_queries_agree_with_mysql_through_writes_and_evictions(oracle, seed):
    tally = compare(query_scenario, seed, oracle)
    assert tally["reads with rows"] and tally["first-cached"]


@pytest.mark.parametrize(("make", "seed"), [(conversion_scenario, 1), (write_scenario, 2)])
def test_random_conversions_and_writes_agree_with_mysql(oracle, make, seed):
    assert compare(make, seed, oracle)["writes"]


@pytest.mark.parametrize("make", [query_scenario, write_scenario, conversion_scenario])
def test_a_seed_always_gives_the_same_statements(make):
    first, second = ([step.text() for step in make(7).steps] for _ in range(2))
    assert first == second


def test_a_lost_row_is_found_and_shrunk_to_a_short_script(oracle, monkeypatch):
    run = Subject.run

    def lose_a_row(subject, step):
        outcome = run(subject, step)
        return outcome[1:] if isinstance(outcome, list) else outcome

    monkeypatch.setattr(Subject, "run", lose_a_row)
    script = report(query_scenario(0), differences(query_scenario(0), oracle)[0], oracle)
    assert "wrong rows" in script
    assert script.count(";\n") < 10
