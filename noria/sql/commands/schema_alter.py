"""Parse ALTER TABLE, and the statements that are short for it."""

from noria.errors import NOT_SUPPORTED
from noria.schema import IndexKind
from noria.sql.commands import schema_elements as parse
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_partitions import partition_by, partition_change
from noria.sql.commands.schema_syntax import AlterTable, Clause, Options
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses

_LAST_CLAUSES = ("PARTITION BY", "REMOVE PARTITIONING")
"""No comma comes before these."""


@parses("ALTER TABLE")
def _alter_table(parser: Parser) -> AlterTable:
    name, options = parser.table_name(), Options()
    start = parser.position
    while _method(parser) and parser.accept(","):
        pass
    if change := partition_change(parser):
        return AlterTable(name, (change,), options)
    parser.position = start
    has_list = not (parser.at_end or parser.at(*_LAST_CLAUSES))
    groups = parser.separated(lambda: _clause(parser, options)) if has_list else ()
    clauses = [clause for group in groups for clause in group]
    if parser.accept("REMOVE PARTITIONING"):
        clauses.append(syntax.RemovePartitioning())
    elif partitions := partition_by(parser):
        clauses.append(partitions)
    return AlterTable(name, tuple(clauses), options)


@parses("CREATE INDEX", "CREATE UNIQUE INDEX", "CREATE FULLTEXT INDEX", "CREATE SPATIAL INDEX")
def _create_index(parser: Parser) -> AlterTable:
    word = parser.peek(-2)
    kind = IndexKind.__members__.get(word, IndexKind.BTREE)
    name = parser.identifier()
    parse.index_type(parser)
    parser.expect("ON")
    table = parser.table_name()
    key = parse.key(parser, name, unique=word == "UNIQUE", kind=kind)
    _method(parser)
    return AlterTable(table, (key,), Options(), "INDEX")


@parses("DROP INDEX")
def _drop_index(parser: Parser) -> AlterTable:
    name = parser.identifier()
    parser.expect("ON")
    table = parser.table_name()
    _method(parser)
    return AlterTable(table, (syntax.DropIndex(name),), Options(), "INDEX")


def _method(parser: Parser) -> bool:
    """ALGORITHM and LOCK say how to make a change, not what it is: the cheapest way is used."""
    first = parser.position
    while parser.accept("ALGORITHM", "LOCK"):
        parser.accept("=")
        parser.expect("DEFAULT", "INSTANT", "INPLACE", "COPY", "NONE", "SHARED", "EXCLUSIVE")
    return parser.position > first


def _clause(parser: Parser, options: Options) -> list[Clause]:
    if phrase := parser.accept("ORDER BY", "DISCARD TABLESPACE", "IMPORT TABLESPACE"):
        raise NOT_SUPPORTED(f"ALTER TABLE ... {phrase}")
    if parser.accept("ADD COLUMN", "ADD"):
        return list(parse.elements(parser) if parser.at("(") else parse.element(parser))
    if phrase := parser.accept("CHANGE COLUMN", "CHANGE", "MODIFY COLUMN", "MODIFY"):
        name = parser.identifier()
        new_name = parser.identifier() if phrase.startswith("CHANGE") else name
        definition, constraints = parse.column(parser, new_name)
        return [syntax.ChangeColumn(name, definition), *constraints]
    if parser.accept("DROP"):
        return [_drop(parser)]
    if parser.accept("ALTER"):
        return [_alter(parser)]
    if parser.accept("RENAME"):
        return [_rename(parser)]
    if parser.accept("CONVERT TO"):
        options.convert = True
        if parser.accept(*(f"{words} DEFAULT" for words in parse.CHARACTER_SET)):
            parse.option(parser, options)
            return []
        if not parser.at(*parse.CHARACTER_SET):
            raise parser.error("expected CHARACTER SET")
    first = parser.position
    while parse.option(parser, options) or _method(parser):
        pass
    # InnoDB too keeps its keys enabled.
    parser.accept("DISABLE KEYS", "ENABLE KEYS", "FORCE", "WITH VALIDATION", "WITHOUT VALIDATION")
    if parser.position == first:
        raise parser.error("expected a change to the table")
    return []


def _drop(parser: Parser) -> Clause:
    if parser.accept("PRIMARY KEY"):
        return syntax.DropIndex("PRIMARY")
    if parser.accept("INDEX", "KEY"):
        return syntax.DropIndex(parser.identifier())
    if parser.accept("FOREIGN KEY"):
        return syntax.DropForeignKey(parser.identifier())
    if parser.accept("CHECK"):
        return syntax.DropCheck(parser.identifier())
    if parser.accept("CONSTRAINT"):
        return syntax.DropConstraint(parser.identifier())
    parser.accept("COLUMN")
    name = parser.identifier()
    parser.accept("RESTRICT", "CASCADE")
    return syntax.DropColumn(name)


def _alter(parser: Parser) -> Clause:
    if parser.accept("INDEX"):
        name = parser.identifier()
        return syntax.SetIndexVisibility(name, parser.expect("VISIBLE", "INVISIBLE") != "VISIBLE")
    if parser.accept("CHECK", "CONSTRAINT"):
        name = parser.identifier()
        return syntax.SetEnforcement(name, parser.expect("ENFORCED", "NOT ENFORCED") == "ENFORCED")
    parser.accept("COLUMN")
    name = parser.identifier()
    phrase = parser.expect("SET DEFAULT", "DROP DEFAULT", "SET VISIBLE", "SET INVISIBLE")
    if phrase.endswith("VISIBLE"):
        return syntax.SetColumnVisibility(name, phrase == "SET INVISIBLE")
    return syntax.SetDefault(name, parse.default(parser) if phrase == "SET DEFAULT" else None)


def _rename(parser: Parser) -> Clause:
    kind = parser.accept("COLUMN", "INDEX", "KEY")
    if kind is None:
        parser.accept("TO", "AS", "=")
        return syntax.RenameTo(parser.table_name())
    name = parser.identifier()
    parser.expect("TO")
    clause = syntax.RenameColumn if kind == "COLUMN" else syntax.RenameIndex
    return clause(name, parser.identifier())
