import pytest

from noria.errors import SqlError
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.accounts import CreateUser
from noria.values.settings import Settings


def parse(text):
    return parse_command(text, Settings())


def test_another_kind_of_statement_is_left_to_its_own_parser():
    assert isinstance(parse("CREATE USER ann"), CreateUser)


def test_constraints_written_with_a_column_follow_it():
    column, key, check = parse("CREATE TABLE t (a INT UNSIGNED UNIQUE CHECK (a > 1))").elements
    assert (column.type_name, column.unsigned) == ("INT", True)
    assert key == syntax.KeyDefinition(None, (syntax.KeyPart("a"),), unique=True)
    assert check == syntax.CheckDefinition(None, "`a` > 1", enforced=True, column="a")


@pytest.mark.parametrize(
    ("written", "default"),
    [
        ("-1.5", "-1.5"),
        ("null", "NULL"),
        ("current_timestamp()", "CURRENT_TIMESTAMP"),
        ("now(3)", "CURRENT_TIMESTAMP(3)"),
        ("( a + 1 )", "(`a` + 1)"),
        ("uuid()", "(uuid())"),
        ("_binary 'x'", "X'78'"),
    ],
)
def test_defaults_are_kept_as_text(written, default):
    (column,) = parse(f"CREATE TABLE t (a INT DEFAULT {written} NOT NULL)").elements
    assert (column.default, column.nullable) == (default, False)


def test_create_index_is_alter_table():
    command = parse("CREATE UNIQUE INDEX i USING BTREE ON t (a(3), b DESC) LOCK=NONE")
    assert command.clauses == parse("ALTER TABLE t ADD UNIQUE i (a(3), b DESC)").clauses
    assert command.privilege == "INDEX"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("CREATE DEFINER=`root`@`%` EVENT x ON SCHEDULE EVERY 1 DAY DO SET @a = 1", 1235),
        ("CREATE AGGREGATE FUNCTION f RETURNS INTEGER SONAME 'f.so'", 1235),
        ("DROP EVENT e", 1235),
        ("CREATE FULLTEXT INDEX i ON t (a) WITH PARSER mecab", 1235),
        ("CREATE TABLE t ()", 1064),
        ("CREATE TABLE t (a INT,)", 1064),
        ("CREATE TABLE t (a INT) SHINY=1", 1064),
        ("CREATE TABLE t (a INT CHECK ((a > 1)", 1064),
        ("CREATE VIEW v AS DELETE FROM t", 1064),
        ("ALTER TABLE t ADD a INT,", 1064),
    ],
)
def test_what_cannot_be_run_is_refused(text, code):
    with pytest.raises(SqlError) as refusal:
        parse(text)
    assert refusal.value.code == code
