import pytest

from noria.errors import SqlError
from noria.sql.commands import parse_command
from noria.sql.commands.caches import CreateCache, Explain, ExplainLast, ShowCaches, Subscribe
from noria.sql.commands.show import ShowList
from noria.values.settings import Settings


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("CREATE CACHE FROM SELECT 1;", CreateCache(None, "SELECT 1")),
        ("create cache ttl ttl 5 uses 2 from select 1", CreateCache("ttl", "select 1", 5, 2)),
        ("CREATE CACHE USES 2 FROM SELECT ?", CreateCache(None, "SELECT ?", None, 2)),
        ("SHOW CACHES", ShowCaches()),
        ("SUBSCRIBE AFTER 7 SELECT 1", Subscribe("SELECT 1", 7)),
        ("EXPLAIN LAST STATEMENT", ExplainLast()),
        ("DESC (SELECT 1)", Explain("(SELECT 1)")),
        ("EXPLAIN ANALYZE SELECT 1", Explain("SELECT 1", "TREE", analyze=True)),
        ("EXPLAIN last", ShowList("COLUMNS", table="last")),
    ],
)
def test_a_statement_is_parsed(text, command):
    assert parse_command(text, Settings()) == command


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("CREATE CACHE c FROM", 1064),
        ("CREATE CACHE TTL 0 FROM SELECT 1", 1210),
        ("EXPLAIN FOR CONNECTION 1", 1235),
        ("XA START 'x'", 1235),
        ("SELCT 1", 1064),
    ],
)
def test_a_bad_statement_is_refused(text, code):
    with pytest.raises(SqlError) as raised:
        parse_command(text, Settings())
    assert raised.value.code == code
