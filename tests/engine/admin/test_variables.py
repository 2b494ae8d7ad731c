from datetime import UTC, datetime
from decimal import Decimal

import pytest

from noria.engine.variables.table import VARIABLES, Scope, VariableEffect


@pytest.mark.parametrize(
    ("statement", "variable", "value"),
    [
        ("SET AUTOCOMMIT = 0", "autocommit", 0),
        ("SET @@session.autocommit = OFF", "autocommit", 0),
        ("SET LOCAL foreign_key_checks := false", "foreign_key_checks", 0),
        ("/*!40103 SET TIME_ZONE='+2:00' */", "time_zone", "+02:00"),
        ("/*!40100 SET @@SQL_MODE='' */", "sql_mode", ""),
        ("SET NAMES 'utf8mb4' COLLATE 'utf8mb4_bin'", "collation_connection", "utf8mb4_bin"),
        ("SET NAMES latin1", "character_set_connection", "latin1"),
        ("SET CHARACTER SET latin1", "character_set_connection", "utf8mb4"),
        ("SET CHARACTER SET latin1", "character_set_client", "latin1"),
        ("SET character_set_results = NULL", "character_set_results", None),
        ("SET SESSION character_set_results = binary", "character_set_results", "binary"),
        (
            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
            "transaction_isolation",
            "READ-COMMITTED",
        ),
        ("SET TRANSACTION READ ONLY", "transaction_read_only", 0),
        ("SET SESSION TRANSACTION READ ONLY", "transaction_read_only", 1),
        ("SET @@SESSION.wait_timeout = 2147483", "wait_timeout", 2147483),
        ("SET max_execution_time = 10 * 1000", "max_execution_time", 10000),
        ("SET SQL_SELECT_LIMIT = DEFAULT", "sql_select_limit", 2**64 - 1),
    ],
)
def test_a_variable_reads_back_as_it_was_set(root, statement, variable, value):
    assert root(statement, f"SELECT @@{variable}") == [(value,)]


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("SET no_such_thing = 1", 1193),
        ("SELECT @@tx_isolation", 1193),
        ("SET autocommit = 2", 1231),
        ("SET autocommit = NULL", 1231),
        ("SET autocommit = 0.5", 1232),
        ("SET wait_timeout = 'long'", 1232),
        ("SET version = '9'", 1238),
        ("SELECT @@session.version", 1238),
        ("SELECT @@global.noria_as_of", 1238),
        ("SET max_connections = 5", 1229),
        ("SET GLOBAL noria_as_of = NULL", 1228),
        ("SET sql_mode = 'NONSENSE'", 1231),
        ("SET sql_auto_is_null = 1", 1235),
        ("SET PERSIST max_connections = 5", 1235),
        ("SET time_zone = 'Mars/Olympus'", 1298),
        ("SET NAMES klingon", 1115),
        ("SET NAMES latin1 COLLATE utf8mb4_bin", 1253),
        ("SET @a = (SELECT 1, 2)", 1241),
        ("SET @a =", 1064),
        ("SET @a = 1,", 1064),
        ("SET", 1064),
    ],
)
def test_a_bad_assignment_is_refused(root, statement, code):
    assert root.code(statement) == code


def test_every_variable_can_be_saved_and_restored(root):
    for name, variable in VARIABLES.items():
        root(f"SET @saved = @@{name}")
        follows_something = name in ("timestamp", "character_set_database", "collation_database")
        if variable.effect is not VariableEffect.READ_ONLY and not follows_something:
            scope = "GLOBAL" if variable.scope is Scope.GLOBAL else "SESSION"
            assert root(f"SET {scope} {name} = @saved", f"SELECT @@{name}") == [(variable.default,)]


def test_a_failed_set_changes_nothing(root):
    assert root.code("SET @a = 1, autocommit = 0, wait_timeout = 'x'") == 1232
    assert root("SELECT @a, @@autocommit") == [(None, 1)]


def test_a_number_out_of_range_is_clamped_with_a_warning(root):
    assert root("SET div_precision_increment = 99", "SHOW COUNT(*) WARNINGS") == [(1,)]
    assert root("SHOW WARNINGS")[0][:2] == ("Warning", 1292)
    assert root("SHOW ERRORS") == []
    assert root.value("SELECT @@div_precision_increment") == 30


def test_modes_are_extended_by_an_expression_and_listed_in_order(root):
    root(
        "SET sql_mode = 'strict_all_tables'",
        "SET NAMES utf8mb4, @@SESSION.sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')",
    )
    assert root.value("SELECT @@sql_mode") == "NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES"


def test_a_setting_changes_the_meaning_of_a_known_statement(root):
    assert str(root.value("SELECT 1 / 3")) == "0.3333"
    root("SET div_precision_increment = 2")
    assert str(root.value("SELECT 1 / 3")) == "0.33"


def test_a_global_value_reaches_only_later_sessions(root, log_in):
    root("SET GLOBAL div_precision_increment = 1, time_zone = '+03:00', autocommit = 0")
    assert root("SELECT @@time_zone, @@global.time_zone") == [("SYSTEM", "+03:00")]
    assert log_in()("SELECT 1 / 3, HOUR(FROM_UNIXTIME(0)), @@autocommit") == [
        (Decimal("0.3"), 3, 0)
    ]
    assert root("SET time_zone = DEFAULT", "SELECT @@time_zone") == [("+03:00",)]


def test_user_variables_keep_their_types_and_ignore_case(root, log_in):
    root("SET @Text = 'é', @a.b := 1.50, @`n` = -3, @query = (SELECT MAX(7))")
    assert root("SELECT @text, @a.b, @N, @query, @unset") == [("é", Decimal("1.50"), -3, 7, None)]
    assert log_in().value("SELECT @text") is None


def test_show_variables_filters_by_like_and_where(root):
    assert root(r"SHOW VARIABLES LIKE 'FOREIGN\_key%'") == [("foreign_key_checks", "ON")]
    assert root("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'warning_count')") == [
        ("version", "8.4.0-Noria")
    ]
    assert root.column("SHOW GLOBAL STATUS LIKE 'noria_view_hits'") == ["Noria_view_hits"]


def test_a_session_reads_the_past_by_commit_or_time(root):
    root("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    root("SET @before = @@noria_last_commit")
    time = datetime.now(UTC).replace(tzinfo=None)
    root("DELETE FROM t")
    for past in ("@before", f"'{time}'"):
        assert root(f"SET noria_as_of = {past}", "SELECT id FROM t") == [(1,)]
        assert root.value("SELECT @@noria_as_of = @before") == 1
        assert root("SET noria_as_of = NULL", "SELECT id FROM t") == []


def test_the_past_must_exist_and_be_chosen_outside_a_transaction(root):
    assert root.code("SET noria_as_of = @@noria_last_commit + 1") == 1231
    assert root.code("SET noria_as_of = 'teatime'") == 1231
    root("BEGIN")
    assert root.code("SET noria_as_of = 1") == 1766


@pytest.mark.parametrize("ending", ["close", "reset"])
def test_a_session_that_ends_lets_go_of_the_past(root, ending):
    root("SET noria_as_of = 1")
    holds = root.session.shared.store.log.holds
    assert 1 in holds
    getattr(root.session, ending)()
    assert 1 not in holds
