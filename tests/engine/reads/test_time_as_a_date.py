"""Where a date is wanted, a TIME counts from the last midnight."""

from datetime import date, datetime

import pytest

from noria.engine.admin import session_values
from noria.errors import SqlError


@pytest.fixture
def clock(monkeypatch):
    class Stopped(datetime):
        moment = datetime(2024, 2, 29, 10)

        @classmethod
        def now(cls, zone=None):
            return cls.moment

    monkeypatch.setattr(session_values, "datetime", Stopped)
    return Stopped


@pytest.fixture
def shifts(sql, clock):
    sql.script("""
        CREATE TABLE shifts (id INT PRIMARY KEY, t TIME, at DATETIME, KEY (t), KEY (at));
        INSERT INTO shifts VALUES (1, '09:00', '2024-02-29 09:00'), (2, '25:30', '2024-03-01'),
            (3, '-01:00', NULL)""")
    return sql


@pytest.mark.parametrize(
    ("id", "expression", "expected"),
    [
        (1, "CAST(t AS DATETIME)", "2024-02-29 09:00:00"),
        (2, "TIMESTAMP(t)", "2024-03-01 01:30:00"),
        (3, "DATE(t)", "2024-02-28"),
        (2, "DATEDIFF(t, '2024-02-01')", "29"),
        (1, "TIMESTAMPDIFF(MINUTE, t, NOW())", "60"),
        (1, "CAST(t AS YEAR)", "2024"),
        (1, "CAST(at AS YEAR)", "2024"),
        (1, "t IN (at, NOW())", "1"),
        (1, "at BETWEEN t AND NOW()", "1"),
        (1, "NULLIF(t, at) IS NULL", "1"),
        (1, "NULLIF(at, t) IS NULL", "1"),
        (2, "NULLIF(t, at)", "25:30:00"),
        (3, "COALESCE(at, t)", "2024-02-28 23:00:00"),
        (2, "GREATEST(t, DATE '2024-03-01')", "2024-03-01 01:30:00"),
        (1, "t + INTERVAL 1 DAY", "2024-03-01 09:00:00"),
        (1, "t - INTERVAL 1 MONTH", "2024-01-29 09:00:00"),
        (1, "t + INTERVAL 24 HOUR", "33:00:00"),
        (2, "DATE_FORMAT(t, '%H:%i')", "01:30"),
        (2, "DATE_FORMAT(t, '%d %H')", "01 01"),
        (2, "TIME_FORMAT(t, '%H')", "25"),
    ],
)
def test_expression(shifts, id, expression, expected):
    assert shifts(f"SELECT CONCAT({expression}) FROM shifts WHERE id = {id}") == [(expected,)]


def test_keys_joins_and_unions(shifts):
    assert shifts("SELECT id FROM shifts WHERE t < NOW() ORDER BY id") == [(1,), (3,)]
    assert shifts("SELECT a.id FROM shifts a JOIN shifts b ON a.t = b.at") == [(1,)]
    both = "SELECT t FROM shifts WHERE id = 1 UNION SELECT at FROM shifts WHERE id = 1"
    assert shifts(both) == [(datetime(2024, 2, 29, 9),)]


def test_an_answer_does_not_outlive_its_day(shifts, clock):
    shifts("CREATE VIEW days AS SELECT id, DATE(t) AS day FROM shifts")
    day, by_key = (
        "SELECT day FROM days WHERE id = 1",
        "SELECT id FROM shifts WHERE at = TIME '9:00'",
    )
    for _ in range(3):
        assert (shifts(day), shifts(by_key)) == ([(date(2024, 2, 29),)], [(1,)])
    clock.moment = datetime(2024, 3, 1, 10)
    assert (shifts(day), shifts(by_key)) == ([(date(2024, 3, 1),)], [])
    shifts("SET time_zone = '-11:00'")
    assert shifts(day) == [(date(2024, 2, 29),)]


def test_a_generated_column_may_format_a_time_but_not_date_it(shifts):
    with pytest.raises(SqlError) as refused:
        shifts("ALTER TABLE shifts ADD day DATE AS (DATE(t))")
    assert refused.value.code == 3763
    shifts("ALTER TABLE shifts ADD label VARCHAR(5) AS (DATE_FORMAT(t, '%H:%i'))")
    assert shifts("SELECT label FROM shifts WHERE id = 1") == [("09:00",)]
