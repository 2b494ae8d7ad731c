from operator import itemgetter
from random import Random
from types import SimpleNamespace

import pytest

from noria.execution.context import ExecutionContext
from noria.execution.operators.unions import raced


@pytest.mark.parametrize("seed", range(60))
def test_a_race_gives_each_matching_row_once_and_in_order(seed):
    random = Random(seed)
    share = random.choice([0.02, 0.2, 0.9])
    rows = [(random.randrange(50), random.random() < share) for _ in range(random.randrange(900))]
    unsorted = [row for row in rows if row[1] or random.random() < 0.05]
    rank, matches = itemgetter(0), itemgetter(1)
    walking = (row if matches(row) else None for row in sorted(rows, key=rank))
    sorting = iter([None] * len(unsorted) + sorted(filter(matches, unsorted)))
    context = ExecutionContext(SimpleNamespace(read=None), lambda: None)
    found = raced(walking, sorting, random.randint(-40, 40), context)
    assert list(found) == sorted(filter(matches, rows))
