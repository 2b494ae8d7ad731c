"""Parse the statements that make, change and drop databases, tables and views."""

from dataclasses import replace

from noria.errors import NOT_SUPPORTED
from noria.sql.commands import programs
from noria.sql.commands import schema_elements as parse
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_partitions import partition_by
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command

_NOT_BUILT = {
    "AGGREGATE": "loadable functions",
    "EVENT": "events",
    "TABLESPACE": "tablespaces",
}
_CHECK_OPTIONS = {
    "WITH CHECK OPTION": "CASCADED",
    "WITH CASCADED CHECK OPTION": "CASCADED",
    "WITH LOCAL CHECK OPTION": "LOCAL",
}


@parses("CREATE DATABASE", "CREATE SCHEMA")
def _create_database(parser: Parser) -> Command:
    if_not_exists = parser.accept("IF NOT EXISTS") is not None
    return syntax.CreateDatabase(parser.identifier(), parse.options(parser), if_not_exists)


@parses("ALTER DATABASE", "ALTER SCHEMA")
def _alter_database(parser: Parser) -> Command:
    named = not parser.at("DEFAULT", "COLLATE", "ENCRYPTION", "READ ONLY", *parse.CHARACTER_SET)
    name, options = parser.identifier() if named else None, parse.options(parser)
    if (
        parser.accept("READ ONLY =", "READ ONLY")
        and not parser.accept("DEFAULT")
        and parser.number()
    ):
        raise NOT_SUPPORTED("READ ONLY databases")
    return syntax.AlterDatabase(name, options)


@parses("DROP")
def _drop(parser: Parser) -> Command:
    _refuse_what_is_not_built(parser)
    kind = parser.expect("DATABASE", "SCHEMA", "TABLE", "TABLES", "TEMPORARY TABLE", "VIEW")
    if_exists = parser.accept("IF EXISTS") is not None
    if kind in ("DATABASE", "SCHEMA"):
        return syntax.DropDatabase(parser.identifier(), if_exists)
    names = parser.separated(parser.table_name)
    parser.accept("RESTRICT", "CASCADE")
    if kind == "VIEW":
        return syntax.DropViews(names, if_exists)
    return syntax.DropTables(names, if_exists, temporary=kind == "TEMPORARY TABLE")


def _refuse_what_is_not_built(parser: Parser) -> None:
    if word := parser.accept(*_NOT_BUILT):
        raise NOT_SUPPORTED(_NOT_BUILT[word])


@parses("TRUNCATE", "TRUNCATE TABLE")
def _truncate(parser: Parser) -> Command:
    return syntax.TruncateTable(parser.table_name())


@parses("ANALYZE", "OPTIMIZE", "CHECK", "REPAIR")
def _maintain_tables(parser: Parser) -> Command:
    operation = parser.peek(-1).lower()
    parser.accept("NO_WRITE_TO_BINLOG", "LOCAL")
    parser.expect("TABLE", "TABLES")
    names = parser.separated(parser.table_name)
    if parser.at("UPDATE HISTOGRAM", "DROP HISTOGRAM"):
        raise NOT_SUPPORTED("histograms")
    while parser.accept("FOR UPGRADE", "QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED", "USE_FRM"):
        pass
    return syntax.MaintainTables(operation, names)


@parses("RENAME TABLE", "RENAME TABLES")
def _rename_tables(parser: Parser) -> Command:
    return syntax.RenameTables(parser.separated(lambda: _renaming(parser)))


def _renaming(parser: Parser) -> tuple[TableName, TableName]:
    name = parser.table_name()
    parser.expect("TO")
    return name, parser.table_name()


parses("CREATE TABLE")(lambda parser: _create_table(parser))
parses("CREATE TEMPORARY TABLE")(lambda parser: replace(_create_table(parser), temporary=True))


def _create_table(parser: Parser) -> syntax.CreateTable:
    if_not_exists = parser.accept("IF NOT EXISTS") is not None
    name = parser.table_name()
    if phrase := parser.accept("LIKE", "( LIKE"):
        like = parser.table_name()
        if phrase != "LIKE":
            parser.expect(")")
        return syntax.CreateTable(name, if_not_exists, (), syntax.Options(), like=like)
    listed = parser.at("(") and not parser.at_query
    elements = tuple(parse.elements(parser)) if listed else ()
    options, partitions = parse.options(parser), partition_by(parser)
    if word := parser.accept("IGNORE", "REPLACE"):
        raise NOT_SUPPORTED(f"CREATE TABLE ... {word} SELECT")
    query = parser.select_text() if parser.accept("AS") or parser.at_query else None
    return syntax.CreateTable(
        name, if_not_exists, elements, options, query=query, partition_by=partitions
    )


@parses("CREATE", "ALTER")
def _define_view_or_program(parser: Parser) -> Command:
    """What has a DEFINER names its kind late, so this is tried after all longer openings."""
    must_exist = parser.peek(-1) == "ALTER"
    may_exist = must_exist or parser.accept("OR REPLACE") is not None
    algorithm = (
        parser.expect("UNDEFINED", "MERGE", "TEMPTABLE") if parser.accept("ALGORITHM =") else None
    )
    definer = _definer(parser) if parser.accept("DEFINER =") else None
    if parser.at(*programs.KINDS) and not (may_exist or algorithm):
        return programs.create_program(parser, definer)
    security = parser.expect("DEFINER", "INVOKER") if parser.accept("SQL SECURITY") else None
    _refuse_what_is_not_built(parser)
    parser.expect("VIEW", what="the kind of object, such as TABLE or VIEW")
    name = parser.table_name()
    column_names = parser.parenthesized(parser.identifier) if parser.at("(") else ()
    parser.expect("AS")
    query = parser.select_text()
    check_option = _CHECK_OPTIONS.get(parser.accept(*_CHECK_OPTIONS) or "", "NONE")
    return syntax.CreateView(
        name, column_names, query, may_exist, must_exist, definer, security, algorithm, check_option
    )


def _definer(parser: Parser) -> tuple[str, str] | None:
    if parser.accept("CURRENT_USER ( )", "CURRENT_USER"):
        return None
    return parser.name_or_string(), parser.advance().text if parser.at("@") else "%"
