from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from noria.values.evaluation import apart
from noria.values.settings import Settings
from tests.values.functions.calling import result

NOW = datetime(2024, 7, 1, 23, 30, 15, 987654)

CASES = [
    ("DATE", "2020-01-02 03:04:05", "2020-01-02"),
    ("TIME", "2020-01-02 03:04:05.25", "03:04:05.25"),
    ("YEAR", "2021-02-30", None),
    ("DAYOFWEEK", "2024-07-07", "1"),
    ("WEEK", "2000-01-01", "0"),
    ("WEEK", "2000-01-01", 2, "52"),
    ("WEEK", "2008-12-31", 1, "53"),
    ("YEARWEEK", "2024-12-30", 3, "202501"),
    ("HOUR", "272:59:59", "272"),
    ("LAST_DAY", "2024-02-05", "2024-02-29"),
    ("TO_DAYS", "2007-10-07", "733321"),
    ("FROM_DAYS", 733321, "2007-10-07"),
    ("MAKEDATE", 2011, 32, "2011-02-01"),
    ("MAKETIME", -1, 2, Decimal("3.5"), "-01:02:03.5"),
    ("DATE_FORMAT", NOW, "%W %D %b %y, %r %%", "Monday 1st Jul 24, 11:30:15 PM %"),
    ("STR_TO_DATE", "Sept 1 2013", "%M %d %Y", "2013-09-01"),
    ("STR_TO_DATE", "Ju 1 2013", "%M %d %Y", None),
    ("TIME_FORMAT", "100:00:00", "%H %k %h %l", "100 100 04 4"),
    ("STR_TO_DATE", "May 1, 2013", "%M %d,%Y", "2013-05-01"),
    ("STR_TO_DATE", "1/2/03 12:05 am", "%e/%c/%y %h:%i %p", "2003-02-01 00:05:00"),
    ("STR_TO_DATE", "09:30:17.5x", "%T.%f", "09:30:17.500000"),
    ("STR_TO_DATE", "200442 Monday", "%X%V %W", "2004-10-18"),
    ("STR_TO_DATE", "2013-02-30", "%Y-%m-%d", None),
    ("DATEDIFF", "2020-03-01 00:00:01", "2020-02-28 23:59:59", "2"),
    ("TIMEDIFF", "2020-01-01 00:00:00", "2020-01-02 01:00:00", "-25:00:00"),
    ("TIMEDIFF", "2020-01-01 00:00:00", "01:00:00", None),
    ("ADDTIME", "2007-12-31 23:59:59", "1 1:1:1.5", "2008-01-02 01:01:00.500000"),
    ("TIMESTAMP", "2003-12-31", "12:00:00", "2003-12-31 12:00:00"),
    ("SEC_TO_TIME", 10**9, "838:59:59"),
    ("PERIOD_ADD", 200811, 2, "200901"),
    ("PERIOD_DIFF", 200813, 200801, 1210),
    ("NOW", NOW, 3, "2024-07-01 23:30:15.987"),
    ("NOW", NOW, 7, 1426),
    ("UNIX_TIMESTAMP", NOW, "1719876615"),
    ("UNIX_TIMESTAMP", NOW, "1970-01-01 00:00:01.5", "1.5"),
    ("UNIX_TIMESTAMP", NOW, "1960-01-01", "0"),
    ("FROM_UNIXTIME", Decimal("1.25"), "1970-01-01 00:00:01.25"),
    ("FROM_UNIXTIME", -1, None),
    ("CONVERT_TZ", "2024-07-01 12:00:00", "UTC", "europe/paris", "2024-07-01 14:00:00"),
    ("CONVERT_TZ", "2024-03-31 02:30:00", "Europe/Paris", "+00:00", "2024-03-31 01:00:00"),
    ("CONVERT_TZ", "2024-07-01 12:00:00", "UTC", "Nowhere", None),
]

WITH_UNITS = [
    ("DATE_ADD", "MONTH", date(2024, 1, 31), 1, "2024-02-29"),
    ("DATE_ADD", "HOUR", date(2024, 1, 31), 1, "2024-01-31 01:00:00"),
    ("DATE_ADD", "DAY", "2024-01-31", "1", "2024-02-01"),
    ("DATE_ADD", "DAY", "2024-01-31 00:00:00", 1, "2024-02-01 00:00:00"),
    ("DATE_ADD", "SECOND", datetime(2024, 1, 1), Decimal("1.5"), "2024-01-01 00:00:01.5"),
    ("DATE_ADD", "MINUTE", timedelta(), -90, "-01:30:00"),
    ("DATE_ADD", "YEAR", date(9999, 1, 1), 1, None),
    ("DATE_SUB", "DAY_SECOND", "2025-01-01", "1 1:1:1", "2024-12-30 22:58:59"),
    ("TIMESTAMPADD", "WEEK", 1, "2003-01-02", "2003-01-09"),
    ("TIMESTAMPDIFF", "MONTH", "2003-01-31", "2003-02-28", "0"),
    ("TIMESTAMPDIFF", "YEAR", "2002-05-01", "2001-01-01", "-1"),
    ("EXTRACT", "DAY_MINUTE", "2019-07-02 01:02:03", "20102"),
    ("EXTRACT", "HOUR_SECOND", "-01:02:03", "-10203"),
    ("GET_FORMAT", "DATE", "eur", "%d.%m.%Y"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_date_functions_give_mysql_results(case):
    *call, expected = case
    assert result(*call) == expected


@pytest.mark.parametrize("case", WITH_UNITS, ids=lambda case: f"{case[0]} {case[1]}")
def test_functions_with_a_unit_give_mysql_results(case):
    name, unit, *arguments, expected = case
    assert result(name, *arguments, options=(unit,)) == expected


def test_clocks_follow_the_session_time_zone():
    tokyo = Settings(time_zone="Asia/Tokyo")
    assert result("CURDATE", NOW, settings=tokyo) == "2024-07-02"
    assert result("UTC_DATE", NOW, settings=tokyo) == "2024-07-01"
    assert result("FROM_UNIXTIME", 0, settings=tokyo) == "1970-01-01 09:00:00"
    assert result("UNIX_TIMESTAMP", NOW, "1970-01-01 09:00:01", settings=tokyo) == "1"


def test_a_bad_date_is_an_error_in_a_strict_write():
    with apart(is_strict=True):
        assert result("STR_TO_DATE", "x", "%Y-%m-%d") == 1411
        assert result("DATE_ADD", date.max, 1, options=("DAY",)) == 1441
