import pytest

from noria.errors import SqlError
from noria.sql.binder import view_text
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.stored_text import columns_in, stored_expression, with_columns_renamed
from noria.values.settings import Settings
from tests.sql.conftest import Catalog


def stored(text, *modes):
    return stored_expression(Parser(Source.of_text(text, Settings(sql_mode=frozenset(modes)))))


@pytest.mark.parametrize(
    ("written", "modes", "text"),
    [
        ("t.day + INTERVAL day day", (), "`day` + INTERVAL `day` day"),
        ("a IN ('x  y',\n  'z') /* why */ OR\tb", (), "`a` IN ('x  y', 'z') OR `b`"),
        ("a /*+ it's */ = 'x  y'", (), "`a` = 'x  y'"),
        ('"t"."a""b" COLLATE "c"', ("ANSI_QUOTES",), '`a"b` COLLATE `c`'),
        (r"a IN ('\', '\%')", ("NO_BACKSLASH_ESCAPES",), r"`a` IN ('\\', '\\%')"),
    ],
)
def test_an_expression_is_stored_on_one_line_in_the_default_mode(written, modes, text):
    assert stored(written, *modes) == text


def test_pipes_that_concatenate_are_refused():
    with pytest.raises(SqlError, match="1235"):
        stored("a || b", "PIPES_AS_CONCAT")


def test_only_columns_are_renamed():
    text = "CONCAT(`A`, '`a`', CONVERT(`b` USING `a`))"
    assert columns_in(text) == {"a", "b"}
    assert with_columns_renamed(text, {"a": "x`"}) == "CONCAT(`x```, '`a`', CONVERT(`b` USING `a`))"


def test_only_the_outer_stars_of_a_view_are_spelled_out():
    query = "WITH c AS (SELECT * FROM u) SELECT {} FROM c UNION (SELECT {} FROM (TABLE u) x)"
    columns = [", ".join(f"`{table}`.`{name}`" for name in ("id", "a", "c")) for table in "cx"]
    stored = view_text(query.format("*", "x.*"), "d", Catalog(), Settings("d"))
    assert stored == query.format(*columns)
