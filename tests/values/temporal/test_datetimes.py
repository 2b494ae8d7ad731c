from datetime import datetime, timedelta

import pytest

from noria.errors import SqlError
from noria.values.temporal import datetimes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2020-01-02", datetime(2020, 1, 2)),
        ("70/1/2T3:4", datetime(1970, 1, 2, 3, 4)),
        ("690102030405.5", datetime(2069, 1, 2, 3, 4, 5, 500000)),
        ("2020-12-31 23:59:59.9999995", datetime(2021, 1, 1)),
        ("2020-01-02 03:00:00+05:30", datetime(2020, 1, 1, 21, 30)),
        ("2020-01-02 24:00:00", None),
        ("0000-00-00", None),
        ("2020-01-02x", None),
    ],
)
def test_datetimes_are_read_in_any_spelling(text, expected):
    assert datetimes.parse_datetime(text) == expected


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1:2", 3720), ("102", 62), ("-1 1", -90000), ("0:0:1.5", 1.5), ("2020-01-02 00:01:00", 60)],
)
def test_times_are_read_in_any_spelling(text, seconds):
    assert datetimes.parse_time(text) == timedelta(seconds=seconds)


def test_numbers_are_padded_to_a_date():
    assert datetimes.number_to_datetime(10203) == datetime(2001, 2, 3)
    assert datetimes.number_to_time(61) is None


def test_seconds_round_away_from_zero():
    assert (
        datetimes.format_time(datetimes.round_seconds(timedelta(seconds=-1.25), 1), 1)
        == "-00:00:01.3"
    )


@pytest.mark.parametrize("name", ["+14:01", "Mars/Olympus", "../UTC", ""])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(SqlError, match="1298"):
        datetimes.zone(name)
