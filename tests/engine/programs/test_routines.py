import sys
from functools import partial

import pytest

from noria.embedded.instance import RECURSION_LIMIT
from noria.engine.programs.built_in import BUILT_IN, built_in_procedure
from noria.errors import SqlError

ENDLESS = """BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
    INSERT INTO t VALUES (1); LOOP SET @a = 1; END LOOP; {} END"""


@pytest.fixture
def ann(a, b):
    a.script("CREATE USER ann; CREATE TABLE secret (n INT); INSERT INTO secret VALUES (7)")
    b.session.account = "ann@%"
    b.session.change_settings(b.session.settings)
    return b


def test_kill_ends_an_endless_function_and_undoes_its_statement(a, b, pause_at_every_tick):
    a("CREATE TABLE t (n INT)")
    a("CREATE FUNCTION f() RETURNS INT " + ENDLESS.format("RETURN 1;"))
    a.start("SELECT f()")
    for _ in range(20):
        a.step()
    b(f"KILL QUERY {a.session.id}")
    assert a.error().code == 1317
    assert a("SELECT * FROM t") == [] and not a.session.transaction.active


def test_a_querys_time_limit_holds_inside_its_functions(sql):
    sql.script("CREATE TABLE t (n INT); SET max_execution_time = 20")
    sql("CREATE FUNCTION f() RETURNS INT " + ENDLESS.format("RETURN 1;"))
    with pytest.raises(SqlError, match="3024"):
        sql("SELECT f()")


def test_recursion_goes_as_deep_as_the_variable_allows(sql, request):
    request.addfinalizer(partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(RECURSION_LIMIT)
    sql("CREATE PROCEDURE p(n INT) BEGIN IF n THEN CALL p(n - 1); END IF; END")
    sql.script("SET max_sp_recursion_depth = 255; CALL p(255)")
    with pytest.raises(SqlError, match="nested more than 256"):
        sql("CALL p(256)")
    assert sql.session.invokers == []


def test_a_query_in_a_procedure_is_served_by_a_view_and_follows_the_schema(sql):
    sql.script("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    sql("CREATE PROCEDURE p(n INT) SELECT * FROM t WHERE id = n")
    assert [sql(f"CALL p({n})") for n in (1, 2, 1, 2, 1)] == [[(1,)], [(2,)]] * 2 + [[(1,)]]
    assert sql.status("view_hits") > 0
    sql("ALTER TABLE t ADD COLUMN b INT DEFAULT 5")
    assert sql("CALL p(1)") == [(1, 5)]


def test_calls_that_differ_in_their_arguments_are_parsed_once(sql, monkeypatch):
    sql("CREATE PROCEDURE p(n INT, s TEXT, OUT o TEXT) SET o = CONCAT(n, s)")
    sql("CALL p(1, 'a', @o)")
    monkeypatch.delattr("noria.sql.templates.parse_command_source")
    sql("CALL p(2, 'b', @o)")
    assert sql("SELECT @o") == [("2b",)]


def test_a_routine_runs_with_its_definers_rights_unless_it_says_otherwise(a, ann):
    a("CREATE PROCEDURE p() SELECT n, CURRENT_USER(), USER() FROM secret")
    a("CREATE FUNCTION f() RETURNS INT RETURN (SELECT n FROM secret)")
    assert [ann.error(sql).code for sql in ("CALL p()", "CALL absent()", "DO f()")] == [1370] * 3
    a.script("GRANT EXECUTE ON PROCEDURE p TO ann; GRANT EXECUTE ON FUNCTION test.F TO ann")
    assert ann("CALL p()") == [(7, "root@%", "ann@localhost")]
    assert ann("SELECT f(), CURRENT_USER()") == [(7, "ann@%")]
    assert ann.error("SELECT * FROM secret").code == 1142
    assert ann("SHOW CREATE PROCEDURE p")[0][2] is None
    assert ann.error("DROP PROCEDURE p").code == 1370
    a("ALTER PROCEDURE p SQL SECURITY INVOKER")
    assert ann.error("CALL p()").code == 1142
    a("REVOKE EXECUTE ON FUNCTION f FROM ann")
    assert ann.error("SELECT f(), CURRENT_USER()").code == 1370


def test_a_session_has_its_own_rights_again_after_a_routine_fails(a, ann):
    a.script("CREATE PROCEDURE p() SIGNAL SQLSTATE '45000'; GRANT EXECUTE ON test.* TO ann")
    assert ann.error("CALL p()").code == 1644
    assert ann.error("SELECT * FROM secret").code == 1142


def test_a_routines_maker_may_run_it_and_its_grants_go_with_it(a, ann):
    assert ann.error("CREATE PROCEDURE p() SELECT 1").code == 1044
    a("GRANT CREATE ROUTINE ON test.* TO ann")
    assert ann.error("CREATE DEFINER = root PROCEDURE p() SELECT 1").code == 1227
    ann("CREATE PROCEDURE p() SELECT * FROM secret")
    assert a.error("CALL p()").code == 1142
    grant = "GRANT EXECUTE, ALTER ROUTINE ON PROCEDURE `test`.`p` TO `ann`@`%`"
    assert ann("SHOW GRANTS")[-1] == (grant,)
    assert a("SELECT * FROM mysql.tables_priv") == []
    assert a("SELECT proc_priv FROM mysql.procs_priv") == [("Execute,Alter Routine",)]
    ann("DROP PROCEDURE p")
    a("CREATE PROCEDURE p() SELECT 1")
    assert ann.error("CALL p()").code == 1370


def test_a_trigger_needs_its_definer(a, ann):
    body = "TRIGGER t BEFORE INSERT ON secret FOR EACH ROW SET @a = 1"
    assert ann.error(f"CREATE {body}").code == 1142
    a(f"CREATE DEFINER = ann {body}")
    assert a.error("INSERT INTO secret VALUES (1)").code == 1142
    a.script("GRANT TRIGGER ON secret TO ann; INSERT INTO secret VALUES (1); DROP USER ann")
    assert a.error("INSERT INTO secret VALUES (1)").code == 1449


def test_a_definition_is_shown_with_its_comments(sql):
    body = "BEGIN -- why; it's so\r\n  RETURN /* é */ CONCAT(a, '/* no */'); END"
    sql(f"/* a */ CREATE FUNCTION f(a TEXT) /* b */ RETURNS CHAR(9) NO SQL{' '}{body} ; # c")
    head = "CREATE DEFINER=`root`@`%` FUNCTION `f`(a TEXT) RETURNS char(9) CHARSET utf8mb4"
    assert sql("SHOW CREATE FUNCTION f")[0][2] == f"{head}\n    NO SQL\n{body}"
    assert sql("SELECT f('x')") == [("x/* no */",)]
    assert [row[1] for row in sql("SHOW FUNCTION STATUS LIKE 'F'")] == ["f"]
    assert sql("SHOW PROCEDURE STATUS WHERE Db = 'test'") == []


def test_a_procedure_can_be_built_in(sql):
    built_in_procedure("noria", "echo")(lambda session, values: session.query("SELECT ?", *values))
    try:
        assert sql("CALL noria.ECHO(1 + 1)") == [(2,)]
    finally:
        del BUILT_IN["noria", "echo"]


@pytest.mark.parametrize(
    ("statement", "value"),
    [
        ("SET @x = (SELECT n FROM counter)", 2),
        ("DO @x := (SELECT n FROM counter)", 2),
        ("SET @x = counted()", 2),
        ("CALL keep((SELECT n FROM counter))", 2),
        ("CALL look()", 2),
        ("SELECT n INTO @x FROM counter", 1),
        ("SELECT counted() INTO @x", 1),
    ],
)
def test_only_a_select_reads_the_transactions_snapshot(a, b, statement, value):
    a.script("""
        CREATE TABLE counter (n INT); INSERT INTO counter VALUES (1);
        CREATE FUNCTION counted() RETURNS INT RETURN (SELECT n FROM counter);
        CREATE PROCEDURE keep(n INT) SET @x = n;
        CREATE PROCEDURE look() SET @x = (SELECT n FROM counter);
        BEGIN; SELECT * FROM counter""")
    b("UPDATE counter SET n = 2")
    a(statement)
    assert a("SELECT @x") == [(value,)]
    assert b.blocks("UPDATE counter SET n = 3") == (value == 2)
    a("COMMIT")
