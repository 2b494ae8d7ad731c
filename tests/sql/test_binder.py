# ruff: noqa: E501
import pytest

from noria.errors import SqlError
from noria.sql.plan import Aggregate, Filter, Scan
from noria.sql.statements import ExpressionRows, LiteralRows, Query, RequiredPrivilege
from noria.values.expressions import Call, Column

ACCEPTED = """
1|SELECT DISTINCT SQL_CALC_FOUND_ROWS HIGH_PRIORITY d.t.a FROM d.t USE INDEX (PRIMARY) LIMIT 1, 2
5|SELECT t.* FROM t FORCE INDEX FOR JOIN (PRIMARY) STRAIGHT_JOIN u ON t.a = u.a FOR UPDATE OF t NOWAIT
6|SELECT * FROM t NATURAL LEFT OUTER JOIN u LOCK IN SHARE MODE
7|SELECT * FROM t RIGHT JOIN u USING (a)
1|SELECT 1 FROM (t JOIN u ON t.a = u.a) LEFT JOIN (t x, u y) ON x.a = t.a JOIN ((SELECT 1) q)
1|SELECT 1 FROM t JOIN u JOIN t x ON x.a = u.a ON t.a = u.a
1|SELECT 1 FROM ((SELECT 1 k) x JOIN u ON k = c), ((SELECT 1) UNION (SELECT 2)) y, (((SELECT 1))) z
1|SELECT k FROM t, LATERAL (SELECT t.a) AS l (k) LEFT JOIN LATERAL (SELECT k + 1 m) n ON TRUE
2|SELECT * FROM v
1|WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 5) SELECT * FROM c
2|WITH c AS (SELECT a FROM t), e AS (SELECT * FROM c) SELECT * FROM c, e
1|(SELECT a FROM t LIMIT 1) UNION SELECT 2 INTERSECT ALL SELECT 3 EXCEPT ALL (SELECT 4) ORDER BY a LIMIT 2 OFFSET 1
1|((SELECT a FROM t ORDER BY b) LIMIT 3) ORDER BY a DESC
1|WITH c AS (SELECT 1) (SELECT * FROM c) LIMIT 1
4|SELECT a IN (SELECT 1), a IN ((SELECT 1)), a IN ((SELECT 1), 2), a NOT IN (1, 'x', NULL) FROM t
3|SELECT (a, b) IN ((1, 2), (3, 4)), ROW(a, b) < ROW(1, 2), (a, b) = (SELECT a, c FROM u) FROM t
3|SELECT a = ANY (SELECT 1), a > ALL (SELECT 1), a = SOME ((SELECT 1) UNION (SELECT 2)) FROM t
2|SELECT EXISTS (SELECT * FROM u WHERE c = b), NOT EXISTS ((SELECT 1) UNION (SELECT 2)) FROM t
5|SELECT a IS NOT NULL, a IS TRUE, a IS NOT FALSE, a IS UNKNOWN, a NOT BETWEEN 1 AND 2 FROM t
5|SELECT s NOT LIKE 'a' ESCAPE '!', s REGEXP 'a', s NOT RLIKE 'a', a MEMBER OF (j), s LIKE BINARY 'a' FROM t
3|SELECT COUNT(DISTINCT a, b), SUM(ALL a), GROUP_CONCAT(DISTINCT a, b ORDER BY 1 DESC, s SEPARATOR 'x') FROM t
3|SELECT SUM(a) OVER w, RANK() OVER (w ORDER BY a), LAG(a) RESPECT NULLS OVER () FROM t WINDOW w AS (PARTITION BY b)
2|SELECT SUM(a) OVER (ORDER BY a ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), COUNT(*) OVER (ROWS UNBOUNDED PRECEDING) FROM t
2|SELECT a, SUM(SUM(b)) OVER (ORDER BY COUNT(*)) FROM t GROUP BY a
5|SELECT IF(a, b, 1), CASE a WHEN 1 THEN 2 ELSE 3 END end, MOD(a, b), a MOD (b), LEFT(s, 1) 'x' FROM t
5|SELECT TRIM(LEADING 'a' FROM s), TRIM(s), SUBSTRING(s FROM 1 FOR 2), POSITION('a' IN s), CHAR(65 USING utf8) FROM t
4|SELECT EXTRACT(YEAR FROM NOW()), s + INTERVAL a + 1 DAY, INTERVAL 1 DAY + s, DATE_ADD(s, INTERVAL '1 2' DAY_HOUR) FROM t
5|SELECT CURRENT_DATE, CURRENT_TIMESTAMP(3), CURRENT_USER, DATE '2020-01-02', TIMESTAMPDIFF(DAY, NOW(), NOW())
5|SELECT @a, @@global.x, @b := 1 + 2, DATABASE(), LAST_INSERT_ID()
4|SELECT s COLLATE utf8mb4_bin, j->'$.a', CONCAT(j->>'$.a', 'x' COLLATE 'utf8mb4_bin'), INTERVAL(1, 2) FROM t
5|SELECT CAST(a AS CHAR(3)), CAST(s AS UNSIGNED INT), CONVERT(s, DECIMAL(5, 2)), CONVERT(s USING latin1), CAST(s AS JSON) FROM t
2|VALUES ROW(1, 2), ROW(3, 'x') ORDER BY column_0 LIMIT 1
2|SELECT * FROM (VALUES ROW(1, 2)) x (a, b)
3|TABLE u ORDER BY a
3|SELECT x.* FROM t, JSON_TABLE(j, '$[*]' COLUMNS (n FOR ORDINALITY, a INT PATH '$' DEFAULT '1' ON EMPTY, NESTED PATH '$.b' COLUMNS (b INT EXISTS PATH '$'))) x
3|SELECT a, GROUPING(a), SUM(b) FROM t GROUP BY a WITH ROLLUP HAVING GROUPING(a) = 0
6|SELECT t.*, COUNT(*) FROM t LEFT JOIN u ON u.a = t.id GROUP BY t.id
2|SELECT u.c, t.s FROM t LEFT JOIN u ON u.id = t.a GROUP BY t.id
2|SELECT a, COUNT(*) FROM t WHERE a = 5
1|SELECT a + 1 AS x FROM t GROUP BY a + 1 HAVING x > 1 ORDER BY a + 1
1|SELECT ANY_VALUE(b) FROM t GROUP BY a
1|SELECT (SELECT SUM(t.a) FROM u LIMIT 1) FROM t
1|SELECT DISTINCT a FROM t ORDER BY a + 1
2|SELECT a, b INTO @x, @y FROM t
1|SELECT 1 FROM DUAL WHERE 1;
2|SELECT a member, b sounds FROM t
5|SELECT 1 any, 2 charset, 3 qualify, 4 rollback, 5 offset LIMIT 1 OFFSET 0
"""

REFUSED = """
1052 SELECT a FROM t, u
1052 SELECT t.a, u.a FROM t, u ORDER BY a
1054 SELECT a AS x FROM t WHERE x
1054 SELECT 1 FROM t, u JOIN u x ON t.a = x.a
1054 SELECT a FROM t GROUP BY a HAVING b
1054 SELECT a FROM t ORDER BY 2
1054 SELECT 1 FROM t, (SELECT t.a) x
1051 SELECT x.* FROM t
1055 SELECT b FROM t GROUP BY a
1055 SELECT (SELECT b) FROM t GROUP BY a
1055 SELECT a + 2 FROM t GROUP BY a + 1
1055 SELECT s FROM t WHERE s = 0 GROUP BY a
1055 SELECT u.c FROM t LEFT JOIN u ON u.id = t.a AND t.b GROUP BY t.a
1056 SELECT COUNT(*) n FROM t GROUP BY n
1060 SELECT * FROM (SELECT a, a FROM t) x
1064 SELECT a, FROM t
1064 SELECT FROM t
1064 SELECT a FROM t WHERE a IN ()
1064 SELECT a::int FROM t
1064 SELECT a FROM t LIMIT 1 WHERE a
1064 SELECT a FROM t LIMIT 'x'
1064 SELECT a NOT NULL FROM t
1064 SELECT CONCAT(a,) FROM t
1064 SELECT CONCAT(a AS b) FROM t
1064 SELECT a FROM t ORDER BY a NULLS LAST
1064 SELECT a FROM t LEFT JOIN u
1064 SELECT a FROM t JOIN u ON
1064 SELECT a FROM t AS
1064 SELECT 1; SELECT 2
1064 SELECT 'open
1064 SELECT ?
1064 SELECT 1 +
1064 SELECT (1
1064 SELECT 1 /* open
1064 SELECT 1 2
1064 SELECT 1 JOIN u
1064 SELECT a NULL FROM t
1064 SELECT a FROM t *
1064 SELECT 1 FROM t, JOIN u
1064 SELECT 1 FROM t JOIN u USING ()
1064 SELECT 1 > > 2
1064 SELECT 1 LIMIT 1 UNION SELECT 2
1064 SELECT CASE END
1064 TABLE t x
1064 SELECT 1 BETWEEN 0 2
1064 UPDATE t SET a = 1 b
1064 DELETE FROM t LIMIT 1, 2
1065 ;
1066 SELECT 1 FROM t, t
1093 DELETE FROM t WHERE id IN (SELECT id FROM t)
1096 SELECT *
1109 DELETE x FROM t
1110 INSERT INTO t (a, a) VALUES (1, 2)
1111 SELECT a FROM t WHERE SUM(a)
1111 SELECT SUM(SUM(a)) FROM t
1136 INSERT INTO t (a) VALUES (1, 2)
1136 INSERT INTO t (a) VALUES (1), (1, 2)
1140 SELECT a, COUNT(*) FROM t
1146 SELECT 1 FROM missing
1176 SELECT 1 FROM t USE INDEX (missing)
1221 UPDATE t, u SET b = 1 LIMIT 1
1222 SELECT 1 UNION SELECT 1, 2
1235 SELECT 1 INTO OUTFILE 'x'
1191 SELECT MATCH (s) AGAINST ('x') FROM t
1241 SELECT (SELECT 1, 2)
1241 SELECT (1, 2) = (1, 2, 3)
1241 SELECT (1, 2)
1248 SELECT * FROM (SELECT 1)
1288 UPDATE (SELECT 1 a) x SET a = 2
1305 SELECT missing(1)
1353 SELECT * FROM (SELECT 1) x (a, b)
1462 SELECT * FROM circle
3029 SELECT a FROM t ORDER BY COUNT(*)
3065 SELECT DISTINCT a FROM t ORDER BY b
3573 WITH RECURSIVE c AS (SELECT * FROM c) SELECT * FROM c
3575 WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT MAX(n) FROM c) SELECT * FROM c
3577 WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT 1 FROM c, c e) SELECT * FROM c
3579 SELECT RANK() OVER w FROM t
3593 SELECT a FROM t WHERE RANK() OVER ()
"""


def cases(text, separator):
    return [line.split(separator, 1) for line in text.strip().splitlines()]


@pytest.mark.parametrize(("width", "sql"), cases(ACCEPTED, "|"))
def test_query_binds_with_its_outputs_in_its_plan(lookup, width, sql):
    query = lookup(sql)[0].statement.query
    assert len(query.outputs) == int(width)
    assert {*query.outputs, *[key.expression for key in query.order]} <= set(query.plan.columns)


@pytest.mark.parametrize(("code", "sql"), cases(REFUSED, " "))
def test_bad_statement_gets_mysqls_error(lookup, code, sql):
    with pytest.raises(SqlError) as raised:
        lookup(sql)
    assert raised.value.code == int(code), raised.value


DOUBLING = ", ".join(f"c{n + 1} AS (SELECT x.a FROM c{n} x, c{n} y)" for n in range(30))
OVERSIZED = {
    "parentheses": (1436, "SELECT " + "(" * 100_000 + "1" + ")" * 100_000),
    "signs": (1436, "SELECT " + "- ~" * 50_000 + "1"),
    "cases": (1436, "SELECT " + "CASE WHEN 1 THEN " * 5000 + "1" + " END" * 5000),
    "selects": (1473, "SELECT * FROM (" * 70 + "SELECT 1" + ") x" * 70),
    "tables": (1116, "SELECT 1 FROM t" + "".join(f" JOIN t t{n}" for n in range(70))),
    "operands": (
        3170,
        "SELECT " + "CASE " * 40 + "a" + " WHEN 1 THEN 2 WHEN 3 THEN 4 END" * 40 + " FROM t",
    ),
    "doubling": (3170, f"WITH c0 AS (SELECT 1 a), {DOUBLING} SELECT * FROM c30"),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_oversized_statement_is_refused(lookup, name):
    code, sql = OVERSIZED[name]
    with pytest.raises(SqlError) as raised:
        lookup(sql)
    assert raised.value.code == code


def test_long_chains_stay_flat(lookup):
    bound, _ = lookup("SELECT a FROM t WHERE " + " OR ".join(["a = b"] * 5000))
    assert len(bound.statement.query.plan.predicate.arguments) == 5000
    bound, _ = lookup(" UNION ALL ".join(["SELECT a FROM t"] * 2000))
    assert len(bound.statement.query.plan.inputs) == 2000


def test_columns_are_named_by_their_source_text(lookup):
    bound, _ = lookup("SELECT count( * ), 'it''s', 1.50, (1), null, 1 IN (1, 2), MAX(t.A) m FROM t")
    names = [column.name for column in bound.statement.columns]
    assert names == ["count( * )", "it's", "1.50", "1", "NULL", "1 IN (1, 2)", "m"]


def test_right_join_using_puts_shared_then_right_columns_first(lookup):
    bound, _ = lookup("SELECT * FROM t RIGHT JOIN u USING (id, a)")
    columns = [(column.table, column.name) for column in bound.statement.columns]
    assert columns[:4] == [("u", "id"), ("u", "a"), ("u", "c"), ("t", "b")]


def test_outer_join_makes_its_right_side_nullable(lookup):
    bound, _ = lookup("SELECT t.id, u.id FROM t LEFT JOIN u ON t.a = u.a")
    assert [column.type.nullable for column in bound.statement.columns] == [False, True]


def test_dependent_columns_join_the_group_keys(lookup):
    plan = lookup("SELECT id, s, COUNT(*) FROM t WHERE a > b GROUP BY id")[0].statement.query.plan
    match plan:
        case Aggregate(Filter(Scan(columns=columns)), groups):
            assert groups == (columns[0], columns[3])
        case _:
            pytest.fail(f"unexpected plan {plan}")


def test_case_draws_a_random_subject_once(lookup):
    bound, _ = lookup("SELECT CASE FLOOR(RAND() * 2) WHEN 0 THEN a WHEN 1 THEN b END x FROM t")
    assert bound.volatile
    assert repr(bound.statement.query.plan).count("'RAND'") == 1


def shape(expression):
    if isinstance(expression, Call):
        return f"{expression.function}({' '.join(map(shape, expression.arguments))})"
    return "."


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a = b < id", "(a = b) < id"),
        ("a | b & id", "a | (b & id)"),
        ("a & b << id", "a & (b << id)"),
        ("a * b ^ id", "a * (b ^ id)"),
        ("!a = b", "(NOT a) = b"),
        ("NOT a = b", "NOT (a = b)"),
        ("a OR b XOR id AND a", "a OR (b XOR (id AND a))"),
        ("a = b IS NULL", "(a = b) IS NULL"),
        ("a + s COLLATE utf8mb4_bin", "a + (s COLLATE utf8mb4_bin)"),
        ("BINARY s = s", "(BINARY s) = s"),
    ],
)
def test_operators_have_mysqls_precedence(lookup, written, meant):
    plans = [lookup(f"SELECT a FROM t WHERE {e}")[0].statement.query.plan for e in (written, meant)]
    assert shape(plans[0].predicate) == shape(plans[1].predicate)


def test_insert_has_a_source_for_each_form(lookup):
    forms = {
        "INSERT LOW_PRIORITY IGNORE t (t.a) VALUE (1), (-2)": LiteralRows,
        "REPLACE INTO t (a, b) VALUES (DEFAULT, a + 1), (DEFAULT(a), 1)": ExpressionRows,
        "INSERT INTO t SET a = 1, b = a OR 1": ExpressionRows,
        "INSERT INTO t () VALUES ()": ExpressionRows,
        "INSERT INTO u (SELECT id, a, b FROM t)": Query,
        "INSERT INTO u WITH c AS (TABLE u) SELECT * FROM c": Query,
        "INSERT INTO t (a) VALUES ((SELECT MAX(a) FROM u))": ExpressionRows,
    }
    assert {sql: type(lookup(sql)[0].statement.source) for sql in forms} == forms


@pytest.mark.parametrize(
    ("sql", "position"),
    [
        ("INSERT INTO u (c) VALUES (1) ON DUPLICATE KEY UPDATE a = c", 2),
        ("INSERT INTO u (c) VALUES (1) ON DUPLICATE KEY UPDATE a = VALUES(c)", 5),
        ("INSERT INTO u (c) VALUES (1) AS new ON DUPLICATE KEY UPDATE u.a = new.c", 5),
        ("INSERT INTO u SET c = 1 AS new (x) ON DUPLICATE KEY UPDATE a = x", 5),
        ("INSERT INTO u (c) SELECT a FROM t ON DUPLICATE KEY UPDATE a = b", 7),
    ],
)
def test_on_duplicate_reads_by_position(lookup, sql, position):
    (assignment,) = lookup(sql)[0].statement.on_duplicate
    assert (assignment.slot, assignment.value.id) == (1, position)


def test_update_of_two_tables_outputs_both_rows(lookup):
    sql = "UPDATE IGNORE t JOIN u USING (id) SET b = c, c = (SELECT 1), s = DEFAULT"
    update = lookup(sql)[0].statement
    first, second = update.targets
    assert (first.offset, second.offset, len(update.query.outputs)) == (0, 5, 9)
    assert [item.value for item in first.assignments] == [Column(7, None), None]
    assert second.assignments[0].value.id == 8


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE QUICK IGNORE FROM u AS x WHERE x.a ORDER BY c LIMIT 1",
        "DELETE u.* FROM t JOIN u USING (id)",
        "DELETE FROM u USING t JOIN u USING (id) WHERE b",
        "WITH c AS (SELECT id FROM u) DELETE FROM u WHERE id IN (SELECT id FROM c)",
    ],
)
def test_delete_finds_its_target(lookup, sql):
    assert [target.table.name for target in lookup(sql)[0].statement.targets] == ["u"]


def test_tables_behind_a_view_are_the_definers_need(lookup):
    bound, _ = lookup("SELECT * FROM v")
    assert bound.needs == (
        RequiredPrivilege("SELECT", "d", "v"),
        RequiredPrivilege("SELECT", "d", "t", "root@%"),
    )
