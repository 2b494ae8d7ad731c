import pytest

from noria.errors import SqlError
from noria.sql.commands.cursor import Cursor
from noria.sql.names import TableName
from noria.values.settings import Settings


def cursor(text, *modes):
    return Cursor(text, Settings(sql_mode=frozenset(modes)))


@pytest.mark.parametrize(
    ("text", "modes", "value"),
    [
        (r"'it\'s ''so''\n\%'", (), "it's 'so'\n\\%"),
        (r"'a\'", ("NO_BACKSLASH_ESCAPES",), "a\\"),
        ("_utf8mb4'a' /* between */ \"b\"", (), "ab"),
        ("N'n'", (), "n"),
    ],
)
def test_strings_lose_their_quotes_and_escapes(text, modes, value):
    assert cursor(text, *modes).string() == value


def test_names_may_be_quoted_or_start_with_digits():
    assert cursor("`a``b`.1st").table_name() == TableName("a`b", "1st")
    assert cursor('"a b"', "ANSI_QUOTES").table_name() == TableName(None, "a b")


def test_a_phrase_is_taken_whole_or_not_at_all():
    words = cursor("if not `exists`")
    assert words.accept("IF NOT EXISTS") is None
    assert words.accept("IF EXISTS", "IF NOT") == "IF NOT"


def test_an_expression_ends_outside_parentheses_and_strings():
    words = cursor("f(a, ')') + 1, b FROM t; -- done")
    assert words.separated(lambda: words.expression("FROM")) == ("f(a, ')') + 1", "b")
    assert words.rest() == "FROM t"


@pytest.mark.parametrize("opening", ["'", '"', "`", "/*"])
def test_what_is_left_open_is_a_syntax_error_on_its_line(opening):
    with pytest.raises(SqlError, match=r"1064 .* at line 2"):
        cursor(f"a\n{opening}b")
