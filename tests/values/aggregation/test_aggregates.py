import random
from decimal import Decimal

import pytest

from noria.values import types
from noria.values.aggregation.aggregates import Exhausted, accumulator, aggregate_call, inputs
from noria.values.compiler import compile_row, compile_value
from noria.values.expressions import Column, Ordering
from noria.values.functions import call
from noria.values.settings import Settings

SETTINGS = Settings()
NUMBER, PRICE = Column(0, types.BIGINT), Column(1, types.decimal(40, 2))
REAL, TEXT = Column(2, types.DOUBLE), Column(3, types.varchar())
ROWS = [
    (1, Decimal("1" * 35 + ".10"), 1e100, "b"),
    (2, Decimal("0.25"), 1.0, "B"),
    (2, None, -1e100, "a"),
    (None, None, None, None),
]


def aggregate(name, *arguments, **options):
    return aggregate_call(name, arguments, SETTINGS, **options)


def items_of(aggregated, rows):
    expressions = inputs(aggregated)
    bind = compile_value(expressions[0]) if len(expressions) == 1 else compile_row(expressions)
    return list(map(bind(()), rows))


def filled(aggregated, rows):
    state = accumulator(aggregated)()
    middle = len(rows) // 2
    state.add_all(items_of(aggregated, rows[:middle]))
    state.add_all(items_of(aggregated, rows[middle:]))
    return state


CASES = [
    (aggregate("COUNT"), 4, 0),
    (aggregate("COUNT", TEXT), 3, 0),
    (aggregate("COUNT", TEXT, distinct=True), 2, 0),
    (aggregate("COUNT", NUMBER, TEXT, distinct=True), 3, 0),
    (aggregate("SUM", NUMBER), Decimal(5), None),
    (aggregate("SUM", NUMBER, distinct=True), Decimal(3), None),
    (aggregate("SUM", PRICE), Decimal("1" * 35 + ".35"), None),
    (aggregate("SUM", REAL), 1.0, None),
    (aggregate("SUM", call("/", [NUMBER, NUMBER], SETTINGS)), Decimal("3.000000000"), None),
    (aggregate("AVG", NUMBER), Decimal("1.666666666"), None),
    (aggregate("MIN", NUMBER), 1, None),
    (aggregate("MAX", NUMBER), 2, None),
    (aggregate("MIN", TEXT), "a", None),
    (aggregate("MAX", TEXT), "B", None),
    (aggregate("BIT_AND", NUMBER), 0, (1 << 64) - 1),
    (aggregate("BIT_OR", NUMBER), 3, 0),
    (aggregate("BIT_XOR", NUMBER), 1, 0),
    (aggregate("VARIANCE", NUMBER), 2 / 9, None),
    (aggregate("STDDEV_SAMP", NUMBER), (1 / 3) ** 0.5, None),
    (aggregate("GROUP_CONCAT", TEXT, NUMBER, order=[Ordering(REAL, True)]), "b1,B2,a2", None),
    (
        aggregate("GROUP_CONCAT", TEXT, distinct=True, order=[Ordering(TEXT)], options=["|"]),
        "a|B",
        None,
    ),
    (aggregate("JSON_ARRAYAGG", NUMBER, order=[Ordering(REAL)]), "[null, 2, 2, 1]", None),
    (aggregate("ANY_VALUE", TEXT, order=[Ordering(REAL, True)]), "b", None),
]
CALLS = [case[0] for case in CASES]


@pytest.mark.parametrize(("aggregated", "expected", "when_empty"), CASES)
def test_aggregate_gives_what_mysql_gives(aggregated, expected, when_empty):
    assert repr(filled(aggregated, ROWS).result()) == repr(expected)
    assert filled(aggregated, []).result() == when_empty


@pytest.mark.parametrize("aggregated", CALLS)
def test_changes_give_the_same_result_as_starting_again(aggregated):
    chance = random.Random(1)

    def new_row():
        number = chance.choice([None, *range(-40, 40)])
        text = "".join(chance.choices("aAbBé", k=3))
        return number, Decimal(chance.randrange(999)) / 100, chance.random() * 1e9, text

    rows = [new_row() for _ in range(100)]
    state = filled(aggregated, rows)
    while rows:
        weight = 1 if chance.random() < 0.25 else -1
        row = new_row() if weight > 0 else rows.pop(chance.randrange(len(rows)))
        rows += [row] * weight
        state.change(items_of(aggregated, [row])[0], weight)
        expected = filled(aggregated, chance.sample(rows, len(rows)))
        try:
            assert state.result() == expected.result()
        except Exhausted:
            state = expected


def test_min_keeps_few_values_and_says_when_they_are_gone():
    state = filled(aggregate("MIN", NUMBER), [(number,) for number in range(1000)])
    assert state.size() < 10_000
    with pytest.raises(Exhausted):
        for number in range(100):
            assert state.result() == number
            state.change(number, -1)


def test_group_concat_is_cut_to_its_limit_in_bytes():
    aggregated = aggregate_call("GROUP_CONCAT", [TEXT], Settings(group_concat_max_len=6))
    assert filled(aggregated, [(0, 0, 0, "éé")] * 2).result() == "éé,"


def test_json_objectagg_keeps_the_last_value_of_a_key():
    aggregated = aggregate("JSON_OBJECTAGG", NUMBER, TEXT, order=[Ordering(REAL)])
    assert filled(aggregated, ROWS[:3]).result() == '{"1": "b", "2": "B"}'
