"""Parses INSERT, REPLACE, UPDATE and DELETE. The rows to change are described as a SELECT."""

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.syntax import DeleteSyntax, InsertSyntax, Name, UpdateSyntax


def parse_insert(parser: Parser) -> InsertSyntax:
    replace = parser.expect("INSERT", "REPLACE") == "REPLACE"
    parser.accept("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED")
    ignore = not replace and parser.accept("IGNORE") is not None
    parser.accept("INTO")
    insert = InsertSyntax(parser.dotted_name(2), replace, ignore)
    if parser.accept("PARTITION"):
        raise NOT_SUPPORTED("INSERT ... PARTITION")
    if not parser.accept("( )") and parser.at("(") and not parser.at_query:
        insert.columns = list(parser.parenthesized(lambda: parser.dotted_name(3)))
    if parser.accept("VALUES", "VALUE"):
        insert.rows = parser.accept_list(list) or list(parser.separated(lambda: _row(parser)))
    elif insert.columns is None and parser.accept("SET"):
        insert.columns, values = _assignments(parser)
        insert.rows = [values]
    else:
        insert.rows = parser.parse_query()
    if not replace and parser.accept("AS"):
        insert.alias = parser.name()
        if parser.at("("):
            insert.alias_columns = list(parser.parenthesized(parser.name))
    if not replace and parser.at("ON"):
        parser.expect("ON DUPLICATE KEY UPDATE")
        insert.on_duplicate = list(zip(*_assignments(parser), strict=True))
    return insert


def _row(parser: Parser) -> list[exp.Expr]:
    parser.accept("ROW")
    return [] if parser.accept("( )") else list(parser.parenthesized(parser.parse_stored_value))


def _assignments(parser: Parser) -> tuple[list[Name], list[exp.Expr]]:
    columns: list[Name] = []
    values = []
    while not columns or parser.accept(","):
        columns.append(parser.dotted_name(3))
        parser.expect("=", ":=")
        values.append(parser.parse_stored_value())
    return columns, values


def parse_update(parser: Parser, common_tables: exp.With | None) -> UpdateSyntax:
    parser.expect("UPDATE")
    parser.accept("LOW_PRIORITY")
    ignore = parser.accept("IGNORE") is not None
    tables = exp.From(this=parser.parse_tables())
    if any("partition_names" in table.args for table in tables.find_all(exp.Table)):
        raise NOT_SUPPORTED("UPDATE ... PARTITION")
    parser.expect("SET")
    columns, values = _assignments(parser)
    where = parser.parse_where()
    select = exp.Select(with_=common_tables, expressions=values, from_=tables, where=where)
    parser.parse_order_and_limit(select, takes_offset=False)
    return UpdateSyntax(select, columns, ignore)


def parse_delete(parser: Parser, common_tables: exp.With | None) -> DeleteSyntax:
    parser.expect("DELETE")
    ignore = False
    while modifier := parser.accept("LOW_PRIORITY", "QUICK", "IGNORE"):
        ignore |= modifier == "IGNORE"
    targets = _targets(parser)
    tables = exp.From(this=parser.parse_tables() if targets else parser.parse_named_table())
    select = exp.Select(with_=common_tables, from_=tables, where=parser.parse_where())
    if not targets:
        parser.parse_order_and_limit(select, takes_offset=False)
    return DeleteSyntax(select, targets, ignore)


def _targets(parser: Parser) -> list[Name]:
    """Those of `DELETE a, b FROM` or `DELETE FROM a, b USING`. The single-table form has none."""
    from_first = parser.accept("FROM")
    start = parser.position
    targets = list(parser.separated(parser.parse_target))
    if from_first and len(targets) == 1 and not parser.at("USING"):
        parser.position = start
        return []
    parser.expect("USING" if from_first else "FROM")
    return targets
