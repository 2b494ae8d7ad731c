import pytest

from noria.errors import SqlError
from noria.sql.commands.variables import Set
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_statement
from noria.sql.parsing.syntax import SelectSyntax, UpdateSyntax
from noria.values.settings import Settings


def parser(text, *modes):
    return Parser(Source.of_text(text, Settings(sql_mode=frozenset(modes))))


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
    assert parser(text, *modes).string() == value


def test_names_may_be_quoted_or_start_with_digits():
    assert parser("`a``b`.1st").table_name() == TableName("a`b", "1st")
    assert parser('"a b"', "ANSI_QUOTES").table_name() == TableName(None, "a b")


def test_a_phrase_is_taken_whole_or_not_at_all():
    words = parser("if not `exists`")
    assert words.accept("IF NOT EXISTS") is None
    assert words.accept("IF EXISTS", "IF NOT") == "IF NOT"


def test_an_expression_ends_outside_parentheses_and_strings():
    words = parser("f(a, ')') + 1, b FROM t; -- done")
    assert words.separated(words.expression_text) == ("f(a, ')') + 1", "b")
    assert (words.accept("FROM T"), words.at_end) == ("FROM T", True)


@pytest.mark.parametrize("opening", ["'", '"', "`", "/*"])
def test_what_is_left_open_is_a_syntax_error_on_its_line(opening):
    with pytest.raises(SqlError, match=r"1064 .* at line 2"):
        parser(f"a\n{opening}b")


@pytest.mark.parametrize(
    ("sql", "near"),
    [
        ("SELECT a, FROM t WHERE s = 'x';", "FROM t WHERE s = 'x'"),
        ("SELECT a FROM t GROUP a", "a"),
        ("SELECT a FROM t LEFT JOIN u WHERE 1", "WHERE 1"),
        ("SELECT a, * FROM t", "* FROM t"),
        ("SELECT a IN (1, 2) + 3 FROM t", "+ 3 FROM t"),
        ("SELECT NOT a IS NULL + 3 FROM t", "+ 3 FROM t"),
        ("SELECT RANK() FROM t", "FROM t"),
        ("SELECT SUM(a, b) FROM t", ", b) FROM t"),
        ("SELECT (1", ""),
        ("SELECT 1; SELECT 2", "SELECT 2"),
        ("UPDATE t SET a = 1 LIMIT 1, 2", ", 2"),
        ("INSERT INTO t VALUES (1) ON DUPLICATE UPDATE a = 1", "UPDATE a = 1"),
        ("CREATE TABLE x (a INT CHECK (a >))", "))"),
        ("CREATE VIEW x AS SELECT FROM t", "FROM t"),
        ("START WORK", "WORK"),
    ],
)
def test_a_syntax_error_shows_the_text_that_mysql_shows(lookup, sql, near):
    with pytest.raises(SqlError) as raised:
        lookup(sql)
    assert raised.value.code == 1064
    assert raised.value.message.endswith(f" near '{near}' at line 1")


def test_the_line_of_an_error_counts_the_lines_in_strings(lookup):
    with pytest.raises(SqlError, match="at line 3"):
        lookup("SELECT 'one\ntwo',\nFROM t")


def test_a_statement_ends_at_its_semicolon_so_that_others_can_follow():
    body = parser("SET @a = ';'; UPDATE t SET a = (SELECT 1); SELECT 2")
    for kind in (Set, UpdateSyntax, SelectSyntax):
        assert isinstance(parse_statement(body), kind)
        body.expect(";")
