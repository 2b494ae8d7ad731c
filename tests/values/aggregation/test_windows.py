import random
from datetime import date

import pytest

from noria.errors import SqlError
from noria.values import types
from noria.values.aggregation.windows import compile_window, window_call
from noria.values.expressions import Column, Constant, Ordering, WindowFrame
from noria.values.settings import Settings

KEY, VALUE = Column(0, types.BIGINT), Column(1, types.BIGINT)
ASCENDING = (Ordering(KEY),)
ROWS = [(1, 10), (1, 20), (2, None), (4, 40), (4, 50)]


def number(value):
    return Constant(value, types.BIGINT)


def results(name, arguments=(), frame=None, order=ASCENDING, rows=ROWS):
    call = window_call(name, arguments, frame, order, Settings())
    return [row[-1] for row in compile_window(order, (call,))(())(rows, lambda: None)]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("ROW_NUMBER", (), [1, 2, 3, 4, 5]),
        ("RANK", (), [1, 1, 3, 4, 4]),
        ("DENSE_RANK", (), [1, 1, 2, 3, 3]),
        ("PERCENT_RANK", (), [0, 0, 0.5, 0.75, 0.75]),
        ("CUME_DIST", (), [0.4, 0.4, 0.6, 1, 1]),
        ("NTILE", (number(3),), [1, 1, 2, 2, 3]),
        ("NTILE", (number(10**15),), [1, 2, 3, 4, 5]),
        ("LAG", (VALUE,), [None, 10, 20, None, 40]),
        ("LEAD", (VALUE, number(2), KEY), [None, 40, 50, 4, 4]),
        ("LAST_VALUE", (VALUE,), [20, 20, None, 50, 50]),
        ("NTH_VALUE", (VALUE, number(4)), [None, None, None, 40, 40]),
        ("SUM", (VALUE,), [30, 30, 30, 120, 120]),
        ("COUNT", (), [2, 2, 3, 5, 5]),
    ],
)
def test_window_functions_over_the_default_frame(name, arguments, expected):
    assert results(name, arguments) == expected


def test_an_array_keeps_the_order_of_its_frame():
    rows = [(1, 3), (2, 1), (3, 2)]
    found = results("JSON_ARRAYAGG", (VALUE,), WindowFrame(True, -1, 0), rows=rows)
    assert found == ["[3]", "[3, 1]", "[1, 2]"]


def test_a_range_of_dates_is_an_interval():
    rows = [(date(2024, 1, 31),), (date(2024, 2, 29),), (date(2024, 3, 30),)]
    order = (Ordering(Column(0, types.DATE)),)
    assert results("COUNT", (), WindowFrame(False, -1, 0, "MONTH"), order, rows) == [1, 2, 2]


@pytest.mark.parametrize(
    ("name", "arguments", "frame", "order", "code"),
    [
        ("NTILE", (number(0),), None, (), 1210),
        ("LAG", (VALUE, KEY), None, (), 1210),
        ("COUNT", (), WindowFrame(False, -1, 0), (), 3587),
        ("COUNT", (), WindowFrame(False, -1, 0, "DAY"), ASCENDING, 3589),
        ("GROUP_CONCAT", (VALUE,), None, (), 1235),
    ],
)
def test_bad_windows_are_refused(name, arguments, frame, order, code):
    with pytest.raises(SqlError, match=str(code)):
        results(name, arguments, frame, order)


def frame_values(rows, at, frame, descending):
    def distance(other, bound):
        if frame.by_rows:
            return other - at
        here, there = rows[at][0], rows[other][0]
        if here is None or there is None:
            # NULLs are in range of each other, and of nothing else.
            return bound if here == there else (other - at) * 1000
        return here - there if descending else there - here

    return [
        value
        for other, (_, value) in enumerate(rows)
        if value is not None
        and (frame.start is None or distance(other, frame.start) >= frame.start)
        and (frame.end is None or distance(other, frame.end) <= frame.end)
    ]


@pytest.mark.parametrize(("name", "fold"), [("SUM", sum), ("MIN", min), ("MAX", max)])
def test_sliding_aggregates_agree_with_recomputing_each_frame(name, fold):
    chance = random.Random(name)
    cells, bounds = [None, *range(6)], [None, *range(-3, 4)]
    for _ in range(300):
        descending = chance.random() < 0.5
        rows = [(chance.choice(cells), chance.choice(cells)) for _ in range(chance.randrange(10))]
        rows.sort(key=lambda row: -1 if row[0] is None else row[0], reverse=descending)
        frame = WindowFrame(chance.random() < 0.5, chance.choice(bounds), chance.choice(bounds))
        frames = [frame_values(rows, at, frame, descending) for at in range(len(rows))]
        expected = [fold(values) if values else None for values in frames]
        assert results(name, (VALUE,), frame, (Ordering(KEY, descending),), rows) == expected
