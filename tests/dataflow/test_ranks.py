from random import Random

import pytest

from noria.dataflow.nodes.window import WindowNode
from tests.limits.shapes import listed

RANKS = """SELECT id, RANK() OVER w, DENSE_RANK() OVER w, ROW_NUMBER() OVER w FROM player
           WINDOW w AS (ORDER BY score DESC)"""


@pytest.fixture
def game(sql):
    sql("CREATE TABLE player (id INT PRIMARY KEY, score INT)")
    sql("INSERT INTO player VALUES " + listed("({i}, {i} * 2)", 60))
    sql.cached(RANKS)
    return sql


@pytest.mark.parametrize("seed", range(4))
def test_maintained_ranks_equal_those_from_storage(game, seed):
    random = Random(seed)
    for _ in range(60):
        id, score = random.randrange(70), random.choice(["NULL", *range(0, 130, 3)])
        writes = [
            f"REPLACE INTO player VALUES ({id}, {score})",
            f"UPDATE player SET score = score + {id % 5 - 2} WHERE id IN ({id}, {id // 2})",
            f"DELETE FROM player WHERE id = {id}",
        ]
        game(random.choice(writes))
        assert sorted(game(RANKS)) == sorted(game.session.query(RANKS).rows)


def test_a_change_of_score_ranks_only_the_players_that_it_passes(game, monkeypatch):
    game("UPDATE player SET score = 1 WHERE id = 1")
    counts, evaluate = [], WindowNode.evaluate

    def counting(node, rows, context):
        counts.append(len(rows := list(rows)))
        return evaluate(node, rows, context)

    monkeypatch.setattr(WindowNode, "evaluate", counting)
    game("UPDATE player SET score = 65 WHERE id = 30")
    assert counts == [3]
