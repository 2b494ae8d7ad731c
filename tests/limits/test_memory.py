"""The bound on the memory that running statements hold."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pymysql
import pytest
from pymysql.cursors import SSCursor

from noria.engine.statement_memory import cgroup_limit
from tests.limits.shapes import listed
from tests.mysql_adapter import wire
from tests.mysql_adapter.wire import Wire, error_code, is_ok

LIMIT = 32 << 20
TABLES = listed("t t{i}", 25)
COLUMNS = listed("t{i}.a", 25)
SORT = f"SELECT {COLUMNS} FROM {TABLES} ORDER BY t25.a + t1.b"
RUNAWAYS = {
    "sort": SORT,
    "groups": f"SELECT COUNT(*) FROM {TABLES} GROUP BY {COLUMNS}",
    "distinct": f"SELECT COUNT(DISTINCT {COLUMNS}) FROM {TABLES}",
    "concatenation": f"SELECT GROUP_CONCAT({COLUMNS} ORDER BY t25.a) FROM {TABLES}",
    "window": f"SELECT SUM(t1.a) OVER (ORDER BY {COLUMNS}) FROM {TABLES}",
    "write": f"INSERT INTO t SELECT 9, t1.a, t2.a FROM {TABLES} ORDER BY {COLUMNS}",
}


@pytest.fixture
def run(run):
    run(f"SET GLOBAL noria_statement_memory = {LIMIT}")
    yield run
    run("SET GLOBAL noria_statement_memory = DEFAULT")


def refuse(run, sql):
    with pytest.raises(pymysql.Error, match=r"1041.*32 MiB in all.*noria_statement_memory"):
        run(sql)


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_statement_fails_and_its_transaction_goes_on(run, name):
    for _ in ("from storage", "as a miss"):
        refuse(run, RUNAWAYS[name])
    run("BEGIN")
    run("INSERT INTO t VALUES (4, 4, 4)")
    refuse(run, RUNAWAYS[name])
    run("COMMIT")
    assert run("SELECT SUM(id) FROM t") == ((10,),)


@pytest.mark.parametrize(
    "value",
    [
        "REPEAT(t1.a, 20000000)",
        "LPAD(t1.a, 20000000, 'x')",
        "RPAD(t1.a, 20000000, 'x')",
        "CAST(t1.a AS BINARY(20000000))",
        "CONCAT(t1.a, SPACE(20000000))",
        "REPLACE(t1.a, t1.a, CONCAT(t1.a, SPACE(20000000)))",
    ],
)
def test_large_strings_are_bounded_between_two_pauses(run, value):
    for _ in ("from storage", "as a miss"):
        refuse(run, f"SELECT {value} FROM {listed('t t{i}', 5)} ORDER BY t5.a + t1.b")


def test_large_strings_that_are_not_kept_may_pass_the_limit_together(run):
    lengths = f"SELECT SUM(CHAR_LENGTH(REPEAT(t1.a, 2000000))) FROM {listed('t t{i}', 5)}"
    assert run(lengths) == ((2_000_000 * 3**5,),)


def test_a_runaway_statement_gives_its_memory_back(server, run):
    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    for _ in range(12):
        refuse(run, SORT)
    assert process.memory_info().rss - before < 3 * LIMIT


def test_a_cursor_that_holds_its_whole_result_is_bounded(server, database, run):
    with Wire(server) as client:
        assert is_ok(client.log_in())
        assert is_ok(client.ask(wire.QUERY + f"USE {database}".encode()))
        statement = client.prepare(f"SELECT {COLUMNS} FROM {TABLES}".encode())
        assert error_code(client.ask(wire.EXECUTE + statement + b"\1\1\0\0\0")) == 1041


def test_runaways_share_the_limit_and_a_statement_beside_them_is_not_blamed(server, database, run):
    def held_at_failure(_):
        with pytest.raises(pymysql.Error, match="1041") as caught:
            server.run(SORT, database=database)
        return int(caught.value.args[1].split("holds ")[1].split()[0]) << 20

    with server.connect(database) as bystander, ThreadPoolExecutor(5) as pool:
        endless = pool.submit(bystander.cursor().execute, f"SELECT COUNT(*) FROM {TABLES}")
        held = list(pool.map(held_at_failure, range(4)))
        run(f"KILL QUERY {bystander.thread_id()}")
        assert endless.exception().args[0] == 1317
    assert min(held) < LIMIT * 0.75


def test_a_streamed_result_may_be_larger_than_the_limit(server, database, run):
    with server.connect(database) as connection, connection.cursor(SSCursor) as cursor:
        cursor.execute(f"SELECT REPEAT(t10.a, 2000) FROM {listed('t t{i}', 10)}")
        refuse(run, SORT)
        assert sum(len(text) for (text,) in cursor) == 2000 * 3**10 > 3 * LIMIT


def test_memory_that_the_system_refuses_fails_only_the_statement(run):
    run(f"SET GLOBAL noria_statement_memory = {1 << 40}")
    with pytest.raises(pymysql.Error, match=r"1041.*the system has no more"):
        run(f"SELECT {listed('REPEAT(a, 60000000 + {i})', 60)} FROM t WHERE id = 1")


APPLICATION = f"""
import resource, threading, time, psutil, noria
from tests.limits.shapes import TABLE

connection = noria.connect(":memory:")
for sql in ("SET GLOBAL noria_statement_memory = {LIMIT}", *TABLE):
    connection.execute(sql)
size = psutil.Process().memory_info().vms
resource.setrlimit(resource.RLIMIT_AS, (size + (2 << 30),) * 2)

own = []
for count, _ in enumerate(connection.execute("SELECT t1.a FROM {listed("t t{i}", 10)}"), 1):
    own.append(b"x" * 4000)
print(count)

def grow():
    time.sleep(0.1)
    for _ in range(64):
        own.append(b"x" * {LIMIT // 8})
    connection.interrupt()

threading.Thread(target=grow).start()
try:
    connection.execute("SELECT COUNT(*) FROM {TABLES}")
except noria.OperationalError as error:
    print(error.args[0])

errors, before = [], psutil.Process().memory_info().rss
for _ in range(8):
    try:
        connection.execute("{SORT}")
    except noria.OperationalError as error:
        errors.append(error)
print([error.args[0] for error in errors if "32 MiB in all" in error.args[1]] == [1041] * 8)
print(psutil.Process().memory_info().rss - before < 3 * {LIMIT})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux obeys the cap on memory")
def test_an_embedded_statement_is_bounded_and_not_blamed_for_the_application():
    printed = subprocess.check_output([sys.executable, "-c", APPLICATION], text=True)
    assert printed.split() == [str(3**10), "1317", "True", "True"]


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "700", "memory.max": "900"}, 700),
        ("5:cpu:/\n4:memory:/outside", {"memory/memory.limit_in_bytes": "800"}, 800),
        ("0::/", {}, sys.maxsize),
    ],
)
def test_the_tightest_control_group_is_the_machine(tmp_path, membership, files, limit):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_limit(tmp_path) == limit
