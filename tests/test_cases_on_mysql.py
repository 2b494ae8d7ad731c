"""Checks that the outcomes in cases/ are MySQL's.

A comment that begins `-- Unlike MySQL,` and gives the reason excuses the statement after it. On a
file's first line it excuses the file. What Noria refuses as not built is not sent.
"""

import re

import pymysql
import pytest

from noria.errors import NOT_SUPPORTED
from tests.test_cases import CASES, is_ordered, statements

EXCUSE = "-- Unlike MySQL,"
COMPARED = [path for path in CASES if not path.read_text().startswith(EXCUSE)]


@pytest.fixture
def cursor(mysql_server):
    before = mysql_server.run("SHOW DATABASES")
    mysql_server.run("CREATE DATABASE test")
    with mysql_server.connect("test", conv={}) as connection:
        yield connection.cursor()
    for (name,) in set(mysql_server.run("SHOW DATABASES")) - set(before):
        mysql_server.run("SET foreign_key_checks = 0", f"DROP DATABASE `{name}`")


def shown(value):
    return "NULL" if value is None else f"0x{value.hex()}" if isinstance(value, bytes) else value


def outcome(cursor, statement):
    try:
        cursor.execute(statement)
    except pymysql.Error as error:
        return [f"error {error.args[0]}"]
    return [" | ".join(map(shown, row)) for row in cursor]


@pytest.mark.parametrize("path", COMPARED, ids=lambda path: path.stem)
def test_mysql_gives_the_expected_outcomes(cursor, path):
    text = path.read_text()
    excused = re.findall(rf"^{EXCUSE}.*\n(?:-- .*\n)*((?s:.*?));\n", text, re.M)
    for statement, expected in statements(path):
        if statement == "FLUSH CACHES" or expected == [f"error {NOT_SUPPORTED.code}"]:
            continue
        got = outcome(cursor, statement)
        arrange = list if text.startswith("-- ordered\n") or is_ordered(statement) else sorted
        assert statement in excused or arrange(got) == arrange(expected), statement
