"""Parse PARTITION BY, and the clauses of ALTER TABLE that manage partitions."""

from dataclasses import replace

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
    scheme = _scheme(parser, "RANGE", "LIST")
    count = _count(parser) if parser.accept("PARTITIONS") else None
    inner = _scheme(parser) if parser.accept("SUBPARTITION BY") else None
    inner_counts = {_count(parser)} if inner and parser.accept("SUBPARTITIONS") else set()
    listed = _partitions(parser) if parser.at("( PARTITION") else ()
    if listed and count not in (None, len(listed)):
        raise parser.error("the number of partitions is not that of their definitions")
    if inner is not None:
        named = {len(partition.subpartitions) for partition, _ in listed}
        inner_count, *others = (inner_counts | named if any(named) else inner_counts) or {1}
        if others:
            raise parser.error("the partitions must have the same number of subpartitions")
        suffixes = tuple(Partition(f"sp{number}") for number in range(inner_count))
        scheme = replace(scheme, subpartitioning=replace(inner, partitions=suffixes))
    return syntax.PartitionBy(scheme, syntax.AddPartitions(listed, count or 1))


def _scheme(parser: Parser, *other_methods: str) -> Partitioning:
    linear = parser.accept("LINEAR") is not None
    method = parser.expect("HASH", "KEY", *(() if linear else other_methods))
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
    return Partitioning(method, expression, columns, linear, ())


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
    name, method = parser.identifier(), None
    values: tuple[tuple[str, ...], ...] = ()
    if parser.accept("VALUES LESS THAN"):
        method, values = "RANGE", ((MAXVALUE,) if parser.accept(MAXVALUE) else _tuple(parser),)
    elif parser.accept("VALUES"):
        method, values = "LIST", _listed_values(parser)
    comment = _comment_among_options(parser)
    inner = parser.parenthesized(lambda: _subpartition(parser)) if parser.at("(") else ()
    return syntax.PartitionDefinition(Partition(name, values, comment, inner), method)


def _subpartition(parser: Parser) -> str:
    parser.expect("SUBPARTITION")
    name = parser.name_or_string()
    _comment_among_options(parser)
    return name


def _comment_among_options(parser: Parser) -> str:
    options = syntax.Options()
    while parser.accept("STORAGE") or option(parser, options):
        pass
    return options.comment or ""


def _listed_values(parser: Parser) -> tuple[tuple[str, ...], ...]:
    parser.expect("IN")
    if literals := parser.accept_list(tuple):
        return tuple((sql_literal(value),) for value in literals.pin())
    return parser.parenthesized(
        lambda: _tuple(parser) if parser.at("(") else (stored_expression(parser),)
    )


def _tuple(parser: Parser) -> tuple[str, ...]:
    return parser.parenthesized(lambda: parser.accept(MAXVALUE) or stored_expression(parser))
