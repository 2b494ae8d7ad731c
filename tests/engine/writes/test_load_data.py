import pytest

from noria.engine.ddl.indexes import add_automatic_index
from noria.engine.writes.load_data import BATCH_ROWS
from noria.errors import INTERRUPTED, SqlError
from tests.inline import Uploader

CSV = "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
CLEAN = 'id,name,n\n1,"Zoë, ""Z""",5\n2,"two\nlines",\\N\n3,plain,NULL\n'.encode()
ROWS = [(1, 'Zoë, "Z"', 5), (2, "two\nlines", None), (3, "plain", None)]


@pytest.fixture
def load(a):
    a("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), n INT DEFAULT 7)")

    def load(data, options="", verb="", size=1000):
        chunks = [data[start : start + size] for start in range(0, len(data), size)]
        a.session.client = Uploader(lambda path: iter(chunks))
        return f"LOAD DATA LOCAL INFILE 'file' {verb} INTO TABLE t {options}"

    return load


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b",\n").replace(b"two,", b"two"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n").replace(b"two\r", b"two"),
        CLEAN.replace(b"5\n", b"5\n\n  \n,,\n,\r\n") + b"\n\n",
    ],
)
def test_a_file_loads_the_same_however_it_was_saved_and_sent(a, load, data, size):
    done = a(load(data, CSV, size=size))
    assert done.info == "Records: 3  Deleted: 0  Skipped: 0  Warnings: 0"
    assert a("SELECT * FROM t ORDER BY id") == ROWS


def test_the_default_format_is_tabs_and_backslashes(a, load):
    a(load(b"\xef\xbb\xbf1\ta\\tb\\\nc\\\\\t2\n2\tNULL\t\\N\n"))
    assert a("SELECT * FROM t ORDER BY id") == [(1, "a\tb\nc\\", 2), (2, "NULL", None)]


def test_prefixes_and_longer_terminators(a, load):
    options = "FIELDS TERMINATED BY '::' LINES STARTING BY '>' TERMINATED BY '||'"
    a(load(b"x>1::a:b::2||skipped||>2::c|d::3||", options, size=3))
    assert a("SELECT * FROM t ORDER BY id") == [(1, "a:b", 2), (2, "c|d", 3)]


def test_fields_may_go_through_variables(a, load):
    a(load(b"ann\tx\t1\nbob\ty\t2\n", "(@name, @unused, id) SET name = UPPER(@name), n = id * 2"))
    assert a("SELECT * FROM t ORDER BY id") == [(1, "ANN", 2), (2, "BOB", 4)]


@pytest.mark.parametrize(("verb", "mode"), [("IGNORE", "DEFAULT"), ("", "''")])
def test_short_long_and_duplicate_rows_give_warnings_when_not_strict(a, load, verb, mode):
    a(f"SET sql_mode = {mode}")
    done = a(load(b"1\ta\n2\tb\t2\textra\n1\tc\t3\n", verb=verb))
    assert done.info == "Records: 3  Deleted: 0  Skipped: 1  Warnings: 3"
    assert a.warnings == [1261, 1262, 1062]
    assert a(load(b"1\tc\t3\n", verb="REPLACE")).affected == 2


def test_a_strict_load_still_skips_duplicates(a, load):
    done = a(load(b"1\ta\t1\n1\tb\t2\n"))
    assert (done.info, a.warnings) == ("Records: 2  Deleted: 0  Skipped: 1  Warnings: 1", [1062])


@pytest.mark.parametrize(
    ("row", "code", "column"),
    [
        ('2,"1,200.25",2024-01-02,', 1366, "price"),
        ("2,,2024-01-02,", 1366, "price"),
        ("2,99999999,2024-01-02,", 1264, "price"),
        ("2.500,1,2024-01-02,", 1265, "id"),
        ("2,1,01/02/24,", 1265, "day"),
        ("2,1,2024-01-02 10:30:00,", 1265, "day"),
        ("2,1,2024-01-02,far too long", 1406, "note"),
        ("2,1,2024-01-02", 1261, "note"),
        ("2,1,2024-01-02,x,y", 1262, "note"),
        ("2,1,2024-01-02,x,", 1262, "note"),
        ("NULL,1,2024-01-02,", 1048, "id"),
        ("2,-1,2024-01-02,", 3819, "paid"),
    ],
)
def test_a_row_that_would_be_stored_otherwise_than_it_reads_fails_the_load(
    a, load, row, code, column
):
    a("DROP TABLE t")
    a(
        "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(8,2), day DATE, note VARCHAR(5), "
        "CONSTRAINT paid CHECK (price >= 0))"
    )
    data = f'id,price,day,note\n1,2.5,2024-01-01,"a\nb"\n\n{row}\n'.encode()
    error = a.error(load(data, CSV))
    assert error.code == code
    assert f"'{column}'" in error.message and "line 5 of" in error.message
    assert a("SELECT * FROM t") == []
    assert a(load(data, CSV, "IGNORE")).affected


def test_an_empty_line_is_a_row_only_where_a_row_is_one_string(a, load):
    assert a(load(b"1\n\n2\n\n", "(id)")).affected == 2
    assert a(load(b"x\n\ny\n", "(name) SET id = LENGTH(name) * ASCII(name)")).affected == 3


@pytest.mark.parametrize(
    ("data", "options", "stored"),
    [
        (b"1\tab\r\n", "(id, name)", b"ab\r"),
        (b"1\ta\\tb\r\n", "(id, name)", b"a\tb\r"),
        (b"1\tab\r\n", "CHARACTER SET binary (id, @b) SET name = @b", b"ab\r"),
        (b"\xef\xbb\xbfab\t1\r\n", "(name, id)", b"\xef\xbb\xbfab"),
        (b'1\t"ab"\r\n', "FIELDS ENCLOSED BY '\"' (id, name)", b"ab"),
        (b"id\tname\r\n1\tab\r\n", "IGNORE 1 LINES (id, name)", b"ab"),
    ],
)
def test_bytes_that_look_like_a_line_end_or_a_mark_stay_in_a_binary_column(
    a, load, data, options, stored
):
    a("ALTER TABLE t MODIFY name BLOB")
    a(load(data, options))
    assert a("SELECT name FROM t") == [(stored,)]


def test_another_encoding_must_be_named(a, load):
    data = "1\tZoë\t1\n".encode("latin-1")
    assert "CHARACTER SET" in a.error(load(data)).message
    a(load(data, "CHARACTER SET latin1"))
    assert a("SELECT name FROM t") == [("Zoë",)]
    a.script("DELETE FROM t; SET character_set_database = latin1")
    a(load(data))
    assert a("SELECT name FROM t") == [("Zoë",)]


def test_a_binary_column_takes_any_bytes(a, load):
    a("ALTER TABLE t MODIFY name BLOB")
    a(load(b"1\t\xff\\0\xc3\xab\t1\n"))
    assert a("SELECT name FROM t") == [(b"\xff\0\xc3\xab",)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id;name\n1;a;2\n", "FIELDS TERMINATED BY"),
        (b'id;name\n1;"a,b";2\n', "FIELDS TERMINATED BY"),
        (CLEAN.replace(b"\n", b"\r"), "LINES TERMINATED BY"),
        (b'id,name,n\r1,"x\ny",0\r2,z,0\r', "LINES TERMINATED BY"),
        (b"n,Name,id\n1,a,2\n", "(n, name, id)"),
        (CLEAN + b'4,"open,1\n', "never closed"),
    ],
)
def test_a_file_in_another_format_is_refused_with_the_cause(a, load, data, cause):
    assert cause in a.error(load(data, CSV)).message
    assert a("SELECT * FROM t") == []


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("start", [b"1\tx", b"1\t\\t"])
@pytest.mark.parametrize("ending", [b"\n", b""])
def test_a_line_past_the_limit_is_refused_however_it_arrives(
    a, load, monkeypatch, size, start, ending
):
    monkeypatch.setattr("noria.engine.writes.delimited.MAX_ROW_LENGTH", 16)
    with pytest.raises(SqlError, match="1153"):
        a(load(start.ljust(17, b"x") + ending, "(id, name)", size=size))
    assert a(load(start.ljust(16, b"x") + ending, "(id, name)", size=size)).affected == 1


def test_a_wait_in_the_middle_of_a_file_loses_no_row(a, b, load):
    b.script("BEGIN; INSERT INTO t VALUES (2000, 'b', 0)")
    assert a.blocks(load(b"".join(b"%d\ta\t1\n" % id for id in range(3000))))
    b("ROLLBACK")
    assert a.finish().affected == 3000
    assert a("SELECT COUNT(*), SUM(n) FROM t") == [(3000, 3000)]


def test_a_load_that_is_killed_late_in_its_file_says_so(a, load, monkeypatch):
    def tick():
        if (writes := a.session.transaction._workspace.writes) and writes.mark() > 2 * BATCH_ROWS:
            raise INTERRUPTED()

    monkeypatch.setattr(a.session, "tick", tick)
    with pytest.raises(SqlError, match="interrupted"):
        a(load(b"".join(b"%d\tx\t1\n" % id for id in range(3 * BATCH_ROWS))))
    assert a("SELECT * FROM t") == []


def test_the_servers_own_files_are_never_read(a, load):
    assert a.error("LOAD DATA INFILE 'file' INTO TABLE t").code == 1235


def test_a_load_that_cannot_go_on_does_not_start_again_in_the_middle_of_its_file(a, b, load):
    a("CREATE TABLE child (t INT, x INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE)")
    a.script("INSERT INTO t (id) VALUES (1); INSERT INTO child VALUES (1, 0)")
    child = a.session.shared.catalog.find("test", "child")

    def upload():
        yield b"1\ta\t0\n" + b"2\tb\t0\n" * BATCH_ROWS
        yield b"3\tc\t0\n"

    def read_local_file(path):
        assert add_automatic_index(b.session, child.id, [child.by_name["x"].slot])
        return pieces

    sql, pieces = load(b"", verb="REPLACE"), upload()
    b.pause = lambda: None
    a.session.client = Uploader(read_local_file)
    assert a.error(sql).code == 1412
    assert a("SELECT id, name FROM t") == [(1, None)]


def test_zero_dates_load_where_the_sql_mode_allows_them(a, load):
    a.script("DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY, day DATE NOT NULL)")
    rows = b"1\t0000-00-00\n2\t2019-03-00\n"
    assert a.error(load(rows)).code == 1292
    a("SET sql_mode = 'STRICT_ALL_TABLES'")
    a(load(rows))
    assert a("SELECT CONCAT(day) FROM t ORDER BY id") == [("0000-00-00",), ("2019-03-00",)]
