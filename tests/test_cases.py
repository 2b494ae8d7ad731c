"""Runs the files in cases/. A statement ends its line with `;`, and its outcome follows it:

    SELECT id, name FROM pets ORDER BY id;
    --> 1 | Rex
    --> 2 | NULL
    INSERT INTO pets VALUES (1, 'Tom');
    --> error 1062

A read with no such lines must give no rows. Their order counts if the query ends in ORDER BY,
or if the file begins with the line `-- ordered`. An indented line goes on with its statement.
"""

import re
from pathlib import Path

import pytest

from noria.engine.results import ResultSet
from noria.errors import SqlError
from noria.values.rendering import text_renderer

CASES = sorted(Path(__file__).with_name("cases").glob("*.sql"))
READS = ["uncached", "miss", "hit"]


def statements(path):
    text = re.sub(r"^-- .*\n", "", path.read_text(), flags=re.M)
    for statement, outcome in re.findall(r"(?s:(.*?));\n(?!  )((?:-->.*\n)*)", text):
        yield statement.strip(), [line[4:] for line in outcome.splitlines()]


def is_read(statement):
    return statement.startswith(("SELECT", "WITH", "("))


def is_ordered(statement):
    count = 1
    while count:
        statement, count = re.subn(r"\([^()]*\)", "", statement)
    return "ORDER BY" in statement


def shown(value, column):
    text = "NULL" if value is None else text_renderer(column.type)(value)
    return f"0x{text.hex()}" if isinstance(text, bytes) else text


def outcome(session, statement):
    try:
        result = session.execute(statement.encode())
        rows = result.rows if isinstance(result, ResultSet) else []
        return [" | ".join(map(shown, row, result.columns)) for row in rows]
    except SqlError as error:
        return [f"error {error.code}"]


@pytest.mark.parametrize("evicting", [False, True], ids=["maintained", "evicted"])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(sql, path, evicting):
    """Without evictions, each read after a write checks what the write did to the views."""
    steps = list(statements(path))
    all_ordered = path.read_text().startswith("-- ordered\n")
    assert any(expected for _, expected in steps)
    for statement, expected in steps:
        arrange = list if all_ordered or is_ordered(statement) else sorted
        for attempt in READS if is_read(statement) else ["write"]:
            got = outcome(sql.session, statement)
            assert arrange(got) == arrange(expected), f"{attempt}: {statement}"
        if evicting and is_read(statement):
            sql("FLUSH CACHES")
            got = outcome(sql.session, statement)
            assert arrange(got) == arrange(expected), f"after eviction: {statement}"
