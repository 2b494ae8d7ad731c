"""Statements about cached views and the dataflow graph."""

from dataclasses import dataclass

from noria import errors
from noria.sql.commands.show import ShowList
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses, statement_text
from noria.sql.statements import Command

# After DESCRIBE or EXPLAIN, these open a statement to explain, and not a table's name.
_EXPLAINED = (
    *("SELECT", "WITH", "(", "TABLE", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE"),
    *("ANALYZE", "FORMAT =", "FOR CONNECTION", "LAST STATEMENT"),
)


@dataclass(frozen=True, slots=True)
class CreateCache(Command):
    name: str | None
    query: str
    ttl_seconds: int | None = None
    uses: int | None = None


@dataclass(frozen=True, slots=True)
class DropCache(Command):
    name: str


@dataclass(frozen=True, slots=True)
class ShowCaches(Command):
    pass


@dataclass(frozen=True, slots=True)
class ShowGraph(Command):
    pass


@dataclass(frozen=True, slots=True)
class Explain(Command):
    statement: str
    format: str = "TRADITIONAL"
    analyze: bool = False


@dataclass(frozen=True, slots=True)
class ExplainLast(Command):
    pass


@dataclass(frozen=True, slots=True)
class Subscribe(Command):
    query: str
    after: int | None = None
    """A position that a subscription gave."""
    after_commit: int | None = None


parses("SHOW CACHES")(lambda _: ShowCaches())
parses("SHOW GRAPH")(lambda _: ShowGraph())


@parses("DROP CACHE")
def _drop_cache(parser: Parser) -> Command:
    return DropCache(parser.identifier())


@parses("SUBSCRIBE")
def _subscribe(parser: Parser) -> Command:
    if parser.accept("AFTER COMMIT"):
        commit = parser.number()
        return Subscribe(statement_text(parser), after_commit=commit)
    after = parser.number() if parser.accept("AFTER") else None
    return Subscribe(statement_text(parser), after)


@parses("CREATE CACHE")
def _create_cache(parser: Parser) -> Command:
    name = None if parser.at("FROM", "TTL ?", "USES ?") else parser.identifier()
    limits = {}
    while limit := parser.accept("TTL", "USES"):
        limits[limit] = parser.number()
        if limits[limit] == 0:
            raise errors.WRONG_ARGUMENTS(f"{limit}: it must be at least 1")
    parser.expect("FROM")
    return CreateCache(name, statement_text(parser), limits.get("TTL"), limits.get("USES"))


@parses("EXPLAIN", "DESCRIBE", "DESC")
def _explain(parser: Parser) -> Command:
    if not parser.at(*_EXPLAINED):
        database, table = parser.table_name()
        like = None if parser.at_end else parser.name_or_string()
        return ShowList("COLUMNS", False, database, table, like)
    if parser.accept("LAST STATEMENT"):
        return ExplainLast()
    analyze = bool(parser.accept("ANALYZE"))
    format = parser.accept("FORMAT =") and parser.expect("TRADITIONAL", "TREE", "JSON", "CODE")
    if parser.accept("FOR CONNECTION"):
        raise errors.NOT_SUPPORTED("EXPLAIN FOR CONNECTION")
    format = format or ("TREE" if analyze else "TRADITIONAL")
    return Explain(statement_text(parser), format, analyze)
