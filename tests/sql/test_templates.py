from decimal import Decimal

import pytest

from noria.errors import SqlError
from noria.sql.literals import split_statements
from noria.sql.templates import prepare_text
from noria.values import types
from noria.values.settings import Settings


def no_variables(_):
    return types.NULL


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        (rb"'O\'Hare''s \0\n\Z\\\%\q'", "O'Hare's \0\n\x1a\\\\%q"),
        (b'"a""b" \'c\'', 'a"bc'),
        (b"''", ""),
        (b"''''", "'"),
        (b"'-- /* ? #'", "-- /* ? #"),
        (b"'\xff\xfe'", b"\xff\xfe"),
        (b"_binary 'a'", b"a"),
        (b"_latin1'\xe9'", "é"),
        (b"_utf8mb4 x'41'", "A"),
        (b"N'a'", "a"),
        (b"X'00ff'", b"\0\xff"),
        (b"0xF", b"\x0f"),
        (b"b'100000001'", b"\1\1"),
        (b"0b11", b"\3"),
        (b".50", Decimal("0.50")),
        (b"0.25e0", 0.25),
        (b"18446744073709551616", Decimal(1 << 64)),
        (b"/*!40101 7 */ /*!99999 8 */ /*M! 9 */ -- 10", 7),
    ],
)
def test_literal_has_its_value(make_templates, spelling, value):
    _, (found,) = make_templates().lookup(b"SELECT a FROM t WHERE s = " + spelling, no_variables)
    assert found == value
    assert isinstance(found, type(value))


def test_digits_in_names_are_not_literals(lookup):
    assert lookup("SELECT a 1a, b x1, s `2`, id `'` FROM t")[1] == []


def test_quoting_follows_the_sql_mode(make_templates):
    templates = make_templates(sql_mode=frozenset({"ANSI_QUOTES", "NO_BACKSLASH_ESCAPES"}))
    assert templates.lookup(rb"""SELECT "a" FROM t WHERE s = '\'""", no_variables)[1] == ["\\"]


def test_lists_of_any_length_share_a_template(lookup):
    first, _ = lookup("SELECT a FROM t WHERE id IN (1) LIMIT 5")
    second, values = lookup("SELECT a FROM t WHERE id IN (2, -3) LIMIT 6")
    assert second is first
    assert values == [(2, -3), 6]


def test_rows_of_any_number_share_a_template(lookup):
    first, _ = lookup("INSERT INTO u VALUES (1, 2, 3)")
    second, values = lookup("INSERT INTO u VALUES (NULL, ')', -1.5), (TRUE, false, 0)")
    assert second is first
    assert values == [[(None, ")", Decimal("-1.5")), (1, 0, 0)]]


@pytest.mark.parametrize(
    "sql",
    ["SELECT {}", "SELECT a, b FROM t ORDER BY {}", "SELECT ROUND(1.55, {}) x"],
)
def test_a_literal_that_decides_the_meaning_is_part_of_the_template(lookup, sql):
    first = lookup(sql.format(1))[0]
    assert lookup(sql.format(2))[0] is not first
    assert lookup(sql.format(1))[0] is first


def test_text_shows_no_values(lookup):
    assert lookup("SELECT 'secret' IN ('x')")[0].text == "SELECT ? IN (?)"
    assert "secret" not in lookup("CREATE USER x IDENTIFIED BY 'secret'")[0].text


def test_prepared_and_literal_statements_share_a_template(make_templates):
    templates = make_templates()
    prepared = prepare_text(b"SELECT a FROM t WHERE id IN (?, 2) LIMIT ?", Settings())
    bound, values = templates.lookup_prepared(prepared, [1, 5], no_variables)
    assert (bound, values) == templates.lookup(
        b"SELECT a FROM t WHERE id IN (1, 2) LIMIT 5", no_variables
    )
    assert templates.lookup_prepared(prepared, [1, "7"], no_variables)[1] == [(1, 2), 7]
    assert templates.describe(prepared, no_variables).statement.columns[0].name == "a"
    with pytest.raises(SqlError, match="1210"):
        templates.lookup_prepared(prepared, [1, -1], no_variables)


def test_a_prepared_command_takes_its_arguments_as_literals(make_templates):
    prepared = prepare_text(b"CREATE USER?@? IDENTIFIED BY ? /* ? */", Settings())
    bound, _ = make_templates().lookup_prepared(prepared, ["ann", "here", "'?"], no_variables)
    (account,) = bound.statement.accounts
    assert (account.account, account.password) == (("ann", "here"), "'?")


def test_a_variables_type_is_part_of_the_template(make_templates):
    templates = make_templates()
    for type in (types.BIGINT, types.DOUBLE):
        bound, _ = templates.lookup(b"SELECT @x", lambda _, type=type: type)
        assert bound.statement.columns[0].type == type


def test_least_recently_used_template_is_discarded(make_templates):
    discarded = []
    templates = make_templates(discarded.append, capacity=2)
    for column in (b"a", b"b", b"a", b"s"):
        templates.lookup(b"SELECT " + column + b" FROM t", no_variables)
    assert [bound.text for bound in discarded] == ["SELECT b FROM t"]
    templates.forget(lambda bound: True)
    assert len(discarded) == 3


def test_statements_split_at_semicolons_outside_quotes_and_comments():
    parts = list(split_statements(b"SELECT ';' /* ; */; SELECT `;` -- ;\n; "))
    assert parts == [b"SELECT ';' /* ; */", b" SELECT `;` -- ;\n"]
