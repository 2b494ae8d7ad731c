"""Parse the statements that make, change and drop databases, tables and views."""

from noria.errors import NOT_SUPPORTED
from noria.sql.commands import schema_elements as parse
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.cursor import Cursor
from noria.sql.commands.schema_alter import alter_table, create_index, drop_index
from noria.sql.names import TableName
from noria.sql.statements import Command

_NOT_BUILT = {
    "TRIGGER": "triggers",
    "PROCEDURE": "stored routines",
    "FUNCTION": "stored routines",
    "AGGREGATE": "stored routines",
    "EVENT": "events",
    "FULLTEXT": "FULLTEXT indexes",
    "SPATIAL": "SPATIAL indexes",
    "TABLESPACE": "tablespaces",
}
_QUERY_STARTS = ("SELECT", "WITH", "TABLE", "VALUES", "( SELECT", "( WITH", "( (")
_CHECK_OPTIONS = ("WITH CHECK OPTION", "WITH CASCADED CHECK OPTION", "WITH LOCAL CHECK OPTION")


def parse_schema_command(cursor: Cursor) -> Command | None:
    """None, with the cursor where it was, for a statement of another kind."""
    first = cursor.position
    command = _statement(cursor)
    if command is None:
        cursor.position = first
    else:
        cursor.expect_end()
    return command


def _statement(cursor: Cursor) -> Command | None:
    if cursor.accept("CREATE"):
        return _create(cursor)
    if cursor.accept("ALTER"):
        return _alter(cursor)
    if cursor.accept("DROP"):
        return _drop(cursor)
    if cursor.accept("TRUNCATE TABLE", "TRUNCATE"):
        return syntax.TruncateTable(cursor.table_name())
    if cursor.accept("RENAME TABLE", "RENAME TABLES"):
        return syntax.RenameTables(cursor.separated(lambda: _renaming(cursor)))
    if operation := cursor.accept("ANALYZE", "OPTIMIZE", "CHECK"):
        cursor.accept("NO_WRITE_TO_BINLOG", "LOCAL")
        cursor.expect("TABLE", "TABLES")
        names = cursor.separated(cursor.table_name)
        if cursor.at("UPDATE HISTOGRAM", "DROP HISTOGRAM"):
            raise NOT_SUPPORTED("histograms")
        while cursor.accept("FOR UPGRADE", "QUICK", "FAST", "MEDIUM", "EXTENDED", "CHANGED"):
            pass
        return syntax.MaintainTables(operation.lower(), names)
    return None


def _create(cursor: Cursor) -> Command | None:
    if cursor.accept("DATABASE", "SCHEMA"):
        if_not_exists = cursor.accept("IF NOT EXISTS") is not None
        return syntax.CreateDatabase(cursor.identifier(), parse.options(cursor), if_not_exists)
    if cursor.accept("TABLE"):
        return _create_table(cursor)
    if cursor.at("TEMPORARY TABLE"):
        raise NOT_SUPPORTED("TEMPORARY tables")
    if cursor.at("INDEX", "UNIQUE"):
        return create_index(cursor)
    return _view(cursor, may_exist=cursor.accept("OR REPLACE") is not None, must_exist=False)


def _alter(cursor: Cursor) -> Command | None:
    if cursor.accept("TABLE"):
        return alter_table(cursor)
    if cursor.accept("DATABASE", "SCHEMA"):
        named = not cursor.at("DEFAULT", "COLLATE", "ENCRYPTION", *parse.CHARACTER_SET)
        name, options = cursor.identifier() if named else None, parse.options(cursor)
        if cursor.at("READ ONLY"):
            raise NOT_SUPPORTED("READ ONLY databases")
        return syntax.AlterDatabase(name, options)
    return _view(cursor, may_exist=True, must_exist=True)


def _drop(cursor: Cursor) -> Command | None:
    if cursor.accept("INDEX"):
        return drop_index(cursor)
    _refuse_what_is_not_built(cursor)
    kind = cursor.accept("DATABASE", "SCHEMA", "TABLE", "TABLES", "TEMPORARY TABLE", "VIEW")
    if kind is None:
        return None
    if_exists = cursor.accept("IF EXISTS") is not None
    if kind in ("DATABASE", "SCHEMA"):
        return syntax.DropDatabase(cursor.identifier(), if_exists)
    names = cursor.separated(cursor.table_name)
    cursor.accept("RESTRICT", "CASCADE")
    if kind == "VIEW":
        return syntax.DropViews(names, if_exists)
    return syntax.DropTables(names, if_exists, temporary=kind == "TEMPORARY TABLE")


def _refuse_what_is_not_built(cursor: Cursor) -> None:
    if word := cursor.accept(*_NOT_BUILT):
        raise NOT_SUPPORTED(_NOT_BUILT[word])


def _renaming(cursor: Cursor) -> tuple[TableName, TableName]:
    name = cursor.table_name()
    cursor.expect("TO")
    return name, cursor.table_name()


def _create_table(cursor: Cursor) -> syntax.CreateTable:
    if_not_exists = cursor.accept("IF NOT EXISTS") is not None
    name = cursor.table_name()
    if phrase := cursor.accept("LIKE", "( LIKE"):
        like = cursor.table_name()
        if phrase != "LIKE":
            cursor.expect(")")
        return syntax.CreateTable(name, if_not_exists, (), syntax.Options(), like=like)
    listed = cursor.at("(") and not cursor.at(*_QUERY_STARTS)
    elements = tuple(parse.elements(cursor)) if listed else ()
    options = parse.options(cursor)
    if word := cursor.accept("IGNORE", "REPLACE"):
        raise NOT_SUPPORTED(f"CREATE TABLE ... {word} SELECT")
    query = cursor.rest() if cursor.accept("AS") or cursor.at(*_QUERY_STARTS) else None
    return syntax.CreateTable(name, if_not_exists, elements, options, query=query)


def _view(cursor: Cursor, may_exist: bool, must_exist: bool) -> syntax.CreateView | None:
    if cursor.accept("ALGORITHM ="):
        cursor.expect("UNDEFINED", "MERGE", "TEMPTABLE")
    definer = _definer(cursor) if cursor.accept("DEFINER =") else None
    security = cursor.expect("DEFINER", "INVOKER") if cursor.accept("SQL SECURITY") else None
    _refuse_what_is_not_built(cursor)
    if not cursor.accept("VIEW"):
        return None
    name = cursor.table_name()
    column_names = cursor.parenthesized(cursor.identifier) if cursor.at("(") else ()
    cursor.expect("AS")
    if not cursor.at(*_QUERY_STARTS):
        raise cursor.error("expected a query")
    first = cursor.position
    while not cursor.at_end:
        if cursor.at(*_CHECK_OPTIONS):
            raise NOT_SUPPORTED("WITH CHECK OPTION")
        cursor.advance()
    query = cursor.text_since(first)
    return syntax.CreateView(name, column_names, query, may_exist, must_exist, definer, security)


def _definer(cursor: Cursor) -> tuple[str, str] | None:
    if cursor.accept("CURRENT_USER ( )", "CURRENT_USER"):
        return None
    return cursor.name_or_string(), cursor.name_or_string() if cursor.accept("@") else "%"
