"""Rights and definitions. tests/cases has what writes through views do to rows."""

import pytest

from tests.engine.clients import SessionClient

WRITES = {
    "INSERT": "INSERT INTO v VALUES (1)",
    "UPDATE": "UPDATE v SET a = 2",
    "DELETE": "DELETE FROM v",
}


@pytest.mark.parametrize("right", WRITES)
@pytest.mark.parametrize("security", ["DEFINER", "INVOKER"])
def test_the_view_and_its_table_each_need_the_right(a, security, right):
    a.script("CREATE TABLE t (a INT); CREATE USER owner, app; GRANT SELECT ON t TO owner, app")
    a(f"CREATE DEFINER = owner SQL SECURITY {security} VIEW v AS SELECT a FROM t")
    behind = "owner" if security == "DEFINER" else "app"
    a(f"GRANT {right} ON v TO app")
    app = SessionClient(a.session.shared.connect(a, "app@%"))
    app(f"USE {a.session.settings.database}")
    assert app.code(WRITES[right]) == 1142
    a(f"GRANT {right} ON t TO {behind}")
    app(WRITES[right])
    assert app.code("UPDATE v SET a = a + 1") == 1142
    a(f"REVOKE {right} ON v FROM app")
    assert app.code(WRITES[right]) == 1142


def test_a_view_is_shown_with_its_algorithm_and_check_option(a):
    a("CREATE TABLE t (a INT)")
    a("CREATE ALGORITHM = MERGE VIEW v AS SELECT a FROM t WHERE a > 0 WITH LOCAL CHECK OPTION")
    [(_, text, *_)] = a("SHOW CREATE VIEW v")
    a.script(f"DROP VIEW v; {text}")
    assert "ALGORITHM=MERGE" in text
    assert a.error("INSERT INTO v VALUES (0)").code == 1369
    a.script("ALTER VIEW v AS SELECT a FROM t WHERE a > 0; INSERT INTO v VALUES (0)")
    assert a("SELECT a FROM t") == [(0,)]


def test_deeply_nested_views_are_written_through_or_refused_at_once(a):
    a.script("CREATE TABLE t (a INT); CREATE VIEW v0 AS SELECT a, a + 1 AS twice FROM t")
    for n in range(40):
        a(f"CREATE VIEW v{n + 1} AS SELECT a, twice + twice AS twice FROM v{n}")
    assert a("DELETE FROM v40").affected == 0
    assert a.error("UPDATE v40 SET a = twice").code == 3170
