from decimal import Decimal

import mysql.connector
import pymysql
import pytest
from pymysql.constants import CLIENT
from pymysql.constants.SERVER_STATUS import SERVER_STATUS_IN_TRANS

from tests.cluster.clients import Client
from tests.servers import wait_until

ROWS = "SELECT * FROM t"


def in_transaction(client):
    client.connection.ping()
    return bool(client.connection.server_status & SERVER_STATUS_IN_TRANS)


def test_a_write_runs_with_the_sessions_settings_and_variables(pair):
    a, _ = pair
    assert a.error("INSERT INTO t VALUES (3, 'x')") == 1366
    assert [level for level, *_ in a("SHOW WARNINGS")] == ["Error"]
    a("SET sql_mode = '', @n = 7", "INSERT INTO t VALUES (3, 'x'), (4, @n)")
    assert [code for _, code, _ in a("SHOW WARNINGS")] == [1366]
    assert a("SELECT n FROM t WHERE id > 2") == [(0,), (7,)]


def test_equal_values_of_different_types_both_reach_the_writer(pair):
    a, _ = pair
    for value in ("1", "1.0", "1.00"):
        assert a(f"SET @v = {value}", "SELECT CONCAT(@v) FROM t LIMIT 1 FOR SHARE") == [(value,)]


def test_what_a_write_leaves_behind_comes_back(pair):
    a, _ = pair
    a("INSERT INTO t (n) VALUES (30), (40)")
    assert a("SELECT LAST_INSERT_ID(), ROW_COUNT()") == [(3, 2)]
    a("UPDATE t SET n = (@was := n) + LAST_INSERT_ID() WHERE id = 1")
    a("SELECT n + 0.5 INTO @now FROM t WHERE id = 1 FOR UPDATE")
    assert a("SELECT @was, @now") == [(10, Decimal("13.5"))]
    a("SELECT SQL_CALC_FOUND_ROWS * FROM t LIMIT 1")
    assert a("INSERT INTO t VALUES (9, FOUND_ROWS())", "SELECT n FROM t WHERE id = 9") == [(4,)]


def test_set_reads_past_the_transactions_snapshot(pair):
    a, b = pair
    a("BEGIN", ROWS)
    b("UPDATE t SET n = 11 WHERE id = 1")
    a("SET @n = (SELECT n FROM t WHERE id = 1)")
    assert a("SELECT @n, n FROM t WHERE id = 1") == [(11, 10)]
    a("COMMIT")


def test_matched_rows_are_counted_for_a_client_that_asks(workers, pair):
    client = Client(workers, pair[0].database, client_flag=CLIENT.FOUND_ROWS)
    assert client("UPDATE t SET n = n", "SELECT ROW_COUNT()") == [(2,)]
    client.close()


def test_turning_autocommit_on_commits_a_transaction_that_moved(pair):
    a, b = pair
    a("SET autocommit = 0", "DELETE FROM t")
    assert in_transaction(a)
    assert a("SET @left = (SELECT COUNT(*) FROM t)", "SELECT @left") == [(0,)]
    assert len(b(ROWS)) == 2
    a("SET autocommit = 1")
    assert not in_transaction(a)
    assert b(ROWS) == []


def test_savepoints_from_before_the_first_write_still_work(pair):
    a, _ = pair
    a("BEGIN", "SAVEPOINT one", "SAVEPOINT two", "DELETE FROM t", "ROLLBACK TO one")
    assert len(a(ROWS)) == 2
    assert a.error("ROLLBACK TO two") == 1305


def test_a_transactions_characteristics_move_with_it(pair):
    a, b = pair
    a("SET TRANSACTION READ ONLY")
    assert a.error("DELETE FROM t") == 1792
    a("START TRANSACTION READ ONLY")
    assert a.error("DELETE FROM t") == 1792
    a("ROLLBACK", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", ROWS)
    a("DELETE FROM t WHERE id = 1", ROWS)
    b("UPDATE t SET n = 0 WHERE id = 2")
    assert a(ROWS) == [(2, 0)]


def test_a_schema_change_ends_a_transaction_that_only_read(pair):
    a, _ = pair
    a("BEGIN", ROWS, "CREATE TABLE u (id INT)")
    assert not in_transaction(a)


def test_row_and_table_locks_hold_across_workers(pair):
    a, b = pair
    a("BEGIN", "SELECT * FROM t WHERE id = 1 FOR UPDATE")
    assert b.error("SELECT * FROM t WHERE id = 1 FOR UPDATE NOWAIT") == 3572
    a("COMMIT", "LOCK TABLES t READ")
    assert a.error("DELETE FROM t") == 1099
    assert a("BEGIN", "DELETE FROM t", "COMMIT", ROWS) == []


def test_leaving_rolls_back(pair):
    a, b = pair
    a("BEGIN", "DELETE FROM t")
    a.close()
    assert len(b(ROWS + " FOR UPDATE")) == 2


def test_prepared_statements_carry_their_arguments_and_a_reset_rolls_back(workers, pair):
    address = workers.address | {"database": pair[0].database}
    with mysql.connector.connect(**address, use_pure=True) as connection:
        cursor = connection.cursor(prepared=True)
        for n in range(3):
            cursor.execute("UPDATE t SET n = ? WHERE id = ?", (n, 1))
            cursor.execute("SELECT n FROM t WHERE id = ?", (1,))
            assert cursor.fetchall() == [(n,)]
        connection.cmd_reset_connection()
        cursor = connection.cursor()
        cursor.execute("SELECT n FROM t WHERE id = 1 FOR UPDATE")
        assert cursor.fetchall() == [(10,)]


def test_a_statement_prepared_in_sql_can_write(pair):
    a, b = pair
    a("PREPARE s FROM 'DELETE FROM t WHERE id = ?'", "SET @id = 1", "EXECUTE s USING @id")
    assert b(ROWS) == [(2, 20)]


def test_a_file_goes_up_and_a_long_result_comes_down(pair, tmp_path):
    a, b = pair
    file = tmp_path / "rows"
    file.write_text("".join(f"{id}\t1\n" for id in range(3, 20_003)))
    load = f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE"
    assert a.error(f"{load} absent") == 1146
    assert len(a("BEGIN", f"{load} t", ROWS)) == 20_002
    a("COMMIT")
    assert b.value("SELECT SUM(n) FROM t") == 20_030


def test_a_subscriber_hears_of_commits_and_can_be_killed(workers, pair):
    a, b = pair
    cursor = a.connection.cursor(pymysql.cursors.SSCursor)
    cursor.execute("SUBSCRIBE SELECT n FROM t WHERE id = 1")
    assert [row[1:] for row in cursor.fetchmany(2)] == [(1, 10), (0, None)]
    b("UPDATE t SET n = 11 WHERE id = 1")
    changes = (row[1:] for row in cursor if row[1])
    assert [next(changes), next(changes)] == [(-1, 10), (1, 11)]
    b(f"KILL QUERY {a.id}")
    with pytest.raises(pymysql.Error, match="1317"):
        cursor.fetchall()
    assert len(a(ROWS)) == 2
    wait_until(lambda: b.counter("Threads_running") == 1)


def test_a_serializable_read_takes_its_locks_on_the_writer(pair):
    a, b = pair
    a.cached(ROWS)
    a("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "BEGIN", ROWS)
    assert b.error("SELECT * FROM t FOR UPDATE NOWAIT") == 3572
    a("COMMIT")
    assert len(b("SELECT * FROM t FOR UPDATE NOWAIT")) == 2


def test_a_temporary_table_is_on_the_writer_and_hides_a_cached_one(pair, workers):
    a, b = pair
    stored = a.cached(ROWS)
    a("CREATE TEMPORARY TABLE t (x INT)", "INSERT INTO t VALUES (7)")
    assert (a.cached(ROWS), b.cached(ROWS)) == ([(7,)], stored)
    assert a("PREPARE p FROM 'SELECT x + 1 FROM t'", "EXECUTE p") == [(8,)]
    assert "TEMPORARY" in a("SHOW CREATE TABLE t")[0][1]
    a("DROP TABLE t")
    assert a(ROWS) == stored
    with mysql.connector.connect(**workers.address, database=a.database) as connection:
        cursor = connection.cursor(prepared=True)
        cursor.execute("CREATE TEMPORARY TABLE s SELECT 5 AS x")
        cursor.execute("SELECT x FROM s WHERE x = ?", (5,))
        assert cursor.fetchall() == [(5,)]
        connection.cmd_reset_connection()
        with pytest.raises(mysql.connector.Error, match="1146"):
            connection.cursor().execute("SELECT x FROM s")


def test_the_read_lock_is_the_writers_and_outlasts_a_transaction(pair):
    a, b = pair
    a("FLUSH TABLES WITH READ LOCK", "BEGIN", "COMMIT")
    b("SET lock_wait_timeout = 1")
    assert b.error("DELETE FROM t") == 1205
    a("UNLOCK TABLES")
    b("DELETE FROM t")


def test_a_call_gives_all_its_results(pair):
    a, _ = pair
    a("CREATE PROCEDURE two() BEGIN SELECT 1; SELECT 'b', 2; END")
    with a.connection.cursor() as cursor:
        cursor.execute("CALL two()")
        results = [cursor.fetchall()]
        while cursor.nextset():
            results.append(cursor.fetchall())
    assert [list(rows) for rows in results] == [[(1,)], [("b", 2)], []]
    a("CREATE PROCEDURE fails() BEGIN SELECT 1; SIGNAL SQLSTATE '45000'; END")
    with a.connection.cursor() as cursor:
        cursor.execute("CALL fails()")
        assert cursor.fetchall() == ((1,),)
        with pytest.raises(pymysql.Error, match="1644"):
            cursor.nextset()


def test_procedures_functions_and_triggers_run_on_the_writer(pair):
    a, b = pair
    a("CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.n = NEW.n + 1")
    a("CREATE FUNCTION f(n INT) RETURNS INT BEGIN INSERT INTO t (n) VALUES (n); RETURN n; END")
    a("""CREATE PROCEDURE p(OUT n INT) BEGIN SELECT 1; SELECT 2; SET n = f(5);
        IF @fails THEN SIGNAL SQLSTATE '45000'; END IF; END""")
    assert b("SELECT f(0)") == [(0,)]
    cursor = b.connection.cursor()
    cursor.execute("CALL p(@n)")
    assert (cursor.fetchall(), cursor.nextset(), cursor.fetchall()) == (((1,),), True, ((2,),))
    assert cursor.nextset() and not cursor.nextset()
    assert b("SET @m = f(@n)", "SELECT n, @m FROM t WHERE id > 2") == [(1, 5), (6, 5), (6, 5)]
    b("SET @fails = 1")
    cursor.execute("CALL p(@n)")
    assert cursor.nextset()
    with pytest.raises(pymysql.Error, match="1644"):
        cursor.nextset()
    assert b("GET DIAGNOSTICS CONDITION 1 @code = MYSQL_ERRNO", "SELECT @code") == [(1644,)]


def test_repeated_session_statements_follow_the_transaction(pair):
    a, b = pair
    for n in range(4):
        a("BEGIN", ROWS, "COMMIT", "SET autocommit = 1", "BEGIN", f"UPDATE t SET n = {n}")
        assert in_transaction(a)
        a("COMMIT", "SET autocommit = 0", "UPDATE t SET n = n + 1", "SET autocommit = 1")
        assert not in_transaction(a)
        assert b("SELECT DISTINCT n FROM t") == [(n + 1,)]
        b("UPDATE t SET n = -1")
        a("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        b("UPDATE t SET n = -2")
        assert a("SELECT DISTINCT n FROM t") == [(-1,)]
        assert a("COMMIT", "SELECT @@noria_last_commit") == [(b.counter("Noria_last_commit"),)]


def test_execute_of_a_call_assigns_its_variables(pair):
    a, _ = pair
    a("CREATE PROCEDURE twice(INOUT n INT) SET n = 2 * n", "PREPARE s FROM 'CALL twice(?)'")
    assert a("SET @`a b` = 4", "EXECUTE s USING @`a b`") == []
    assert a.value("SELECT @`a b`") == 8
