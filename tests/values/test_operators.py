import sys
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import pytest

from noria.cli.process import RECURSION_LIMIT
from noria.errors import SqlError
from noria.sql.binding.context import MAX_EXPRESSION_DEPTH
from noria.values import types
from noria.values.coercion.casts import HexBytes, cast, common_type, type_of
from noria.values.compiler import compile_predicate, compile_value, evaluate
from noria.values.declarations import declared_type, describe
from noria.values.evaluation import apart
from noria.values.expressions import Column, Constant, Expr, Parameter
from noria.values.functions import call
from noria.values.rendering import text_renderer
from noria.values.settings import Settings

SETTINGS = Settings()
BIGGEST = (1 << 63) - 1


def build(tree, settings=SETTINGS):
    """A tuple is a call, and anything else that is not an expression is a literal."""
    if isinstance(tree, tuple):
        return call(tree[0], [build(each, settings) for each in tree[1:]], settings)
    return tree if isinstance(tree, Expr) else Constant(tree, type_of(tree, settings))


def shown(expression):
    value = evaluate(expression)
    return None if value is None else text_renderer(expression.type)(value)


def error_of(action):
    with pytest.raises(SqlError) as caught:
        action()
    return caught.value.code


def text_column(value, collation):
    return Constant(value, types.varchar(10, collation))


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (("/", 1, 3), "0.3333"),
        (("*", ("/", 1, 3), 3), "1.0000"),
        (("*", ("/", 1, 3), 10**9), "333333333.0000"),
        (("/", Decimal("2.00"), 3), "0.666667"),
        (("*", Decimal("-1.5"), 0), "0.0"),
        (("+", Decimal("9" * 40), 1), "1" + "0" * 40),
        (("DIV", -7, 2), "-3"),
        (("DIV", Decimal("7.5"), "2.5"), "3"),
        (("%", -7, 2), "-1"),
        (("%", 7, -2), "1"),
        (("%", -7.5, 2), "-1.5"),
        (("/", 1, 0), None),
        (("%", 1, 0), None),
        (("+", "1.5x", 1), "2.5"),
        (("+", HexBytes(b"A"), 1), "66"),
        (("+", date(2020, 1, 2), 1), "20200103"),
        (("NEGATE", 1 << 63), "-9223372036854775808"),
        (("COALESCE", ("+", None, 1), ("/", 1, 3)), "0.3333"),
        (("~", 0), "18446744073709551615"),
        (("<<", 1, 64), "0"),
        (("|", b"\x01", b"\x02"), b"\x03"),
        (("AND", None, 0), "0"),
        (("AND", None, 1), None),
        (("OR", None, "2x"), "1"),
        (("XOR", 2, 3), "0"),
        (("NOT", "abc"), "1"),
        (("IS FALSE", None), "0"),
        (("=", "Ann", "ánn"), "1"),
        (("=", "a", "a "), "0"),
        (("=", "abc", 0), "1"),
        (("=", BIGGEST, str(BIGGEST - 1)), "1"),
        (("=", date(2020, 1, 2), "2020-1-2 00:00:00"), "1"),
        (("<", date(2020, 1, 2), datetime(2020, 1, 2, 0, 0, 1)), "1"),
        (("<=>", None, None), "1"),
        (("IN", 1, 2, None), None),
        (("IN", 1, None, "1x", 2.5), "1"),
        (("IN", "a", "b", "A"), "1"),
        (("BETWEEN", ("+", 4, 1), None, 3), "0"),
        (("BETWEEN", "10", 9, "2"), "0"),
        (("LIKE", "Héllo", "he_l%"), "1"),
        (("LIKE", "ß", "ss"), "0"),
        (("LIKE", "a%", "a\\%"), "1"),
        (("LIKE", "ab", "a\\%"), "0"),
        (("LIKE", b"AB", b"a%"), "0"),
        (("LIKE", 123, "%2%"), "1"),
        (("LIKE", "a" * 5000, "%a" * 50 + "%b"), "0"),
        (("CASE", 0, 1, None, 2, Decimal("3.50")), "3.50"),
        (("IF", 1, 1, Decimal("2.50")), "1.00"),
        (("IFNULL", None, "x"), "x"),
        (("NULLIF", "a", "A"), None),
        (("NULLIF", 1, None), "1"),
        (("GREATEST", "a", "B"), "B"),
        (("LEAST", 1, None), None),
        (("IF", 0, ("ONLY ROW", 2, 5), 6), "6"),
    ],
)
def test_operator_gives_what_mysql_gives(tree, expected):
    assert shown(build(tree)) == expected


@pytest.mark.parametrize(
    ("tree", "code"),
    [
        (("+", BIGGEST, 1), 1690),
        (("-", 1, 1 << 63), 1690),
        (("DIV", -BIGGEST - 1, -1), 1690),
        (("*", 1e308, 10), 1690),
        (("*", Decimal("9" * 60), Decimal("9" * 60)), 1690),
        (("+", Decimal("1e5000"), 1), 1367),
        (("ONLY ROW", 2, 5), 1242),
        (("=", date(2020, 1, 2), "soon"), 1525),
        (("NO_SUCH_THING", 1), 1305),
        (("IFNULL", 1), 1582),
    ],
)
def test_operator_fails_as_mysql_does(tree, code):
    assert error_of(lambda: evaluate(build(tree))) == code


def test_strict_mode_makes_warnings_errors_while_writing():
    with apart(is_strict=True):
        assert error_of(lambda: evaluate(build(("/", 1, 0)))) == 1365
        assert error_of(lambda: evaluate(build(("+", "x", 1)))) == 1292
        assert evaluate(build(("/", 1, 0), replace(SETTINGS, sql_mode=frozenset()))) is None


def test_collate_beats_a_column_which_beats_a_literal():
    exact = text_column("a", "utf8mb4_bin")
    folded = call("COLLATE", [build("A")], SETTINGS, ("utf8mb4_general_ci",))
    assert evaluate(build(("=", exact, "A"))) == 0
    assert evaluate(build(("=", exact, "a  "))) == 1
    assert evaluate(build(("=", exact, folded))) == 1


def test_collations_of_equal_rank_do_not_mix():
    general, unicode = (
        text_column("a", "utf8mb4_general_ci"),
        text_column("A", "utf8mb4_unicode_ci"),
    )
    assert error_of(lambda: build(("=", general, unicode))) == 1267
    assert evaluate(build(("=", text_column("a", "latin1_bin"), unicode))) == 1


@pytest.mark.parametrize(
    ("value", "type", "expected"),
    [
        (-1, types.UNSIGNED_BIGINT, "18446744073709551615"),
        ((1 << 64) - 1, types.BIGINT, "-1"),
        ("1.9", types.BIGINT, "1"),
        (Decimal("2.5"), types.BIGINT, "3"),
        (2.5, types.BIGINT, "2"),
        (1000, types.decimal(4, 2), "99.99"),
        ("abcd", declared_type("CHAR", (2,)), "ab"),
        ("a", declared_type("BINARY", (2,)), b"a\0"),
        ("2020-02-30", types.DATE, None),
        ("2020-01-02 03:04:05.6", types.datetime(), "2020-01-02 03:04:06"),
        ('{"b":1,"a":[]}', types.JSON, '{"a": [], "b": 1}'),
        (1.1, declared_type("FLOAT"), "1.1"),
        (1e15, types.varchar(), "1e15"),
        (1e-5, types.varchar(), "0.00001"),
    ],
)
def test_cast_gives_what_mysql_gives(value, type, expected):
    assert shown(cast(build(value), type, SETTINGS)) == expected


def test_common_type_holds_every_branch():
    small, price = declared_type("SMALLINT"), declared_type("DECIMAL", (4, 2))
    assert describe(common_type([small, price])) == "decimal(7,2)"
    assert describe(common_type([small, types.UNSIGNED_BIGINT])) == "decimal(20,0)"
    assert describe(common_type([types.DATE, types.datetime(3)])) == "datetime(3)"
    assert describe(common_type([small, types.varchar(30), types.NULL])) == "varchar(30)"


def test_in_list_is_unknown_when_it_has_a_null_and_no_match():
    bind = compile_value(
        build(("IN LIST", Column(0, types.varchar()), Parameter(0, type_of("", SETTINGS))))
    )
    assert [bind([("A", None)])((text,)) for text in ("a", "b", None)] == [1, None, None]
    assert bind([("A",)])(("b",)) == 0


def test_a_failing_constant_matters_only_to_rows_that_reach_it():
    overflow = ("+", Parameter(0, types.BIGINT), 1)
    compute = compile_value(build(("IF", Column(0, types.BIGINT), overflow, 7)))([BIGGEST])
    assert compute((0,)) == 7
    assert error_of(lambda: compute((1,))) == 1690


def test_wide_expressions_compile():
    column = Column(0, types.BIGINT)
    tests = [build(("=", column, number)) for number in range(10_000)]
    for tree in (("OR", *tests), ("IN", column, *range(10_000))):
        holds = compile_predicate(build(tree))(())
        assert holds((9_999,))
        assert not holds((10_000,))
    branches = [part for number in range(3_000) for part in (tests[number], -number)]
    assert compile_value(build(("CASE", *branches, None)))(())((2_999,)) == -2_999


@pytest.fixture
def stack_of_a_server():
    """The server and the embedded API both raise Python's limit, which the limits rely on."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(RECURSION_LIMIT)
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("leaf", [Column(0, types.BIGINT), Parameter(0, types.BIGINT)])
def test_deep_expressions_compile(leaf, stack_of_a_server):
    expression = leaf
    for _ in range(400):
        expression = build(("IF", 1, ("NULLIF", ("COALESCE", ("+", expression, 1), 0), -1), 0))
    assert compile_value(expression)([5])((5,)) == 405


def test_the_deepest_expression_runs_in_a_plan(sql, stack_of_a_server):
    sql("CREATE TABLE t (n INT)")
    sql("INSERT INTO t VALUES (5)")
    terms = MAX_EXPRESSION_DEPTH - 2
    assert sql(f"SELECT n{' + n' * terms} AS total FROM t") == [(5 + 5 * terms,)]


def test_text_never_becomes_source():
    text = "'\"); raise SystemExit #\n"
    assert evaluate(build(("IFNULL", None, text))) == text
