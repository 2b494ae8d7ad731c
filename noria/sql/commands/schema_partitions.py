"""Parse PARTITION BY, and the clauses of ALTER TABLE that manage partitions."""

from noria.errors import NOT_SUPPORTED
from noria.errors import partitions as errors
from noria.schema import MAXVALUE, Partition, Partitioning
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_elements import option
from noria.sql.parsing.parser import Parser
from noria.sql.stored_text import stored_expression
from noria.values.rendering import sql_literal

MAX_PARTITIONS = 8192

_NOT_BUILT = [
    f"{verb} PARTITION"
    for verb in (
        "ANALYZE",
        "CHECK",
        "DISCARD",
        "EXCHANGE",
        "IMPORT",
        "OPTIMIZE",
        "REBUILD",
        "REPAIR",
    )
]


def partition_by(parser: Parser) -> syntax.PartitionBy | None:
    """The clause, if it comes next."""
    if not parser.accept("PARTITION BY"):
        return None
    linear = parser.accept("LINEAR") is not None
    method = parser.expect("HASH", "KEY", *(() if linear else ("RANGE", "LIST")))
    expression, columns = None, tuple[str, ...]()
    if method == "KEY" and parser.accept("ALGORITHM ="):
        parser.number()
    if method == "KEY" or (method != "HASH" and parser.accept("COLUMNS", "FIELDS")):
        if not (method == "KEY" and parser.accept("( )")):
            columns = parser.parenthesized(parser.identifier)
    else:
        parser.expect("(")
        expression = stored_expression(parser)
        parser.expect(")")
    count = _count(parser) if parser.accept("PARTITIONS") else None
    if parser.at("SUBPARTITION BY"):
        raise NOT_SUPPORTED("subpartitions")
    listed = _partitions(parser) if parser.at("( PARTITION") else ()
    if listed and count not in (None, len(listed)):
        raise parser.error("the number of partitions is not that of their definitions")
    partitioning = Partitioning(method, expression, columns, linear, ())
    return syntax.PartitionBy(partitioning, syntax.AddPartitions(listed, count or 1))


def partition_change(parser: Parser) -> syntax.PartitionChange | None:
    if phrase := parser.accept(*_NOT_BUILT):
        raise NOT_SUPPORTED(f"ALTER TABLE ... {phrase}")
    verbs = ("ADD", "DROP", "TRUNCATE", "COALESCE", "REORGANIZE")
    phrase = parser.accept(*(f"{verb} PARTITION" for verb in verbs))
    match phrase:
        case "ADD PARTITION" if parser.accept("PARTITIONS"):
            return syntax.AddPartitions((), _count(parser))
        case "ADD PARTITION":
            return syntax.AddPartitions(_partitions(parser))
        case "DROP PARTITION":
            return syntax.DropPartitions(parser.separated(parser.identifier))
        case "TRUNCATE PARTITION":
            return syntax.TruncatePartitions(
                () if parser.accept("ALL") else parser.separated(parser.identifier)
            )
        case "COALESCE PARTITION":
            return syntax.CoalescePartitions(_count(parser))
        case "REORGANIZE PARTITION":
            names = parser.separated(parser.identifier)
            parser.expect("INTO")
            return syntax.ReorganizePartitions(names, syntax.AddPartitions(_partitions(parser)))
    return None


def _count(parser: Parser) -> int:
    count = parser.number()
    if not 0 < count <= MAX_PARTITIONS:
        raise errors.TOO_MANY_PARTITIONS(MAX_PARTITIONS) if count else errors.NO_PARTITIONS()
    return count


def _partitions(parser: Parser) -> tuple[syntax.PartitionDefinition, ...]:
    return parser.parenthesized(lambda: _partition(parser))


def _partition(parser: Parser) -> syntax.PartitionDefinition:
    parser.expect("PARTITION")
    name, method, options = parser.identifier(), None, syntax.Options()
    values: tuple[tuple[str, ...], ...] = ()
    if parser.accept("VALUES LESS THAN"):
        method, values = "RANGE", ((MAXVALUE,) if parser.accept(MAXVALUE) else _tuple(parser),)
    elif parser.accept("VALUES"):
        method, values = "LIST", _listed_values(parser)
    while parser.accept("STORAGE") or option(parser, options):
        pass
    return syntax.PartitionDefinition(Partition(name, values, options.comment or ""), method)


def _listed_values(parser: Parser) -> tuple[tuple[str, ...], ...]:
    parser.expect("IN")
    if literals := parser.accept_list(tuple):
        return tuple((sql_literal(value),) for value in literals.pin())
    return parser.parenthesized(
        lambda: _tuple(parser) if parser.at("(") else (stored_expression(parser),)
    )


def _tuple(parser: Parser) -> tuple[str, ...]:
    return parser.parenthesized(lambda: parser.accept(MAXVALUE) or stored_expression(parser))
