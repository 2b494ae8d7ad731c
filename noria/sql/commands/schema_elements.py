"""Parse the parts of a table's definition: columns, keys, constraints and options."""

from noria.errors import NOT_SUPPORTED
from noria.schema import IndexKind
from noria.sql.commands.schema_syntax import (
    CheckDefinition,
    ColumnDefinition,
    Element,
    ForeignKeyDefinition,
    KeyDefinition,
    KeyPart,
    Options,
    Place,
)
from noria.sql.parsing.keywords import Precedence
from noria.sql.parsing.parser import Parser
from noria.sql.stored_text import stored_expression
from noria.values.rendering import sql_literal

CHARACTER_SET = ("CHARACTER SET", "CHAR SET", "CHARSET")
_NOW = ("CURRENT_TIMESTAMP", "NOW", "LOCALTIMESTAMP", "LOCALTIME")
_CONSTRAINTS = ("PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK")
_ACTIONS = ("RESTRICT", "CASCADE", "SET NULL", "NO ACTION", "SET DEFAULT")
_CHARSET_WORDS = {"ASCII": "latin1", "BYTE": "binary", "UNICODE": "ucs2"}
_NATIONAL = "utf8mb3"
_TYPE_PHRASES: dict[str, tuple[str, str | None]] = {
    "NATIONAL CHARACTER VARYING": ("VARCHAR", _NATIONAL),
    "NATIONAL CHAR VARYING": ("VARCHAR", _NATIONAL),
    "NATIONAL VARCHAR": ("VARCHAR", _NATIONAL),
    "NCHAR VARCHAR": ("VARCHAR", _NATIONAL),
    "NCHAR VARYING": ("VARCHAR", _NATIONAL),
    "NVARCHAR": ("VARCHAR", _NATIONAL),
    "NATIONAL CHARACTER": ("CHAR", _NATIONAL),
    "NATIONAL CHAR": ("CHAR", _NATIONAL),
    "NCHAR": ("CHAR", _NATIONAL),
    "CHARACTER VARYING": ("VARCHAR", None),
    "CHAR VARYING": ("VARCHAR", None),
    "CHARACTER": ("CHAR", None),
    "DOUBLE PRECISION": ("DOUBLE", None),
    "LONG VARBINARY": ("MEDIUMBLOB", None),
    "LONG CHAR VARYING": ("MEDIUMTEXT", None),
    "LONG VARCHAR": ("MEDIUMTEXT", None),
    "LONG": ("MEDIUMTEXT", None),
}
# These tune InnoDB's or MyISAM's files, and change no statement's result.
_STORAGE_OPTIONS = (
    *("AUTOEXTEND_SIZE", "AVG_ROW_LENGTH", "CHECKSUM", "COMPRESSION", "DELAY_KEY_WRITE"),
    *("ENGINE_ATTRIBUTE", "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PAGE_CHECKSUM"),
    *("ROW_FORMAT", "SECONDARY_ENGINE_ATTRIBUTE", "STATS_AUTO_RECALC", "STATS_PERSISTENT"),
    *("STATS_SAMPLE_PAGES", "STORAGE", "TABLESPACE", "TRANSACTIONAL"),
    *("CONNECTION", "INSERT_METHOD", "PASSWORD"),
)


def element(parser: Parser) -> list[Element]:
    """One item of CREATE TABLE's list. A column brings the keys and checks written with it."""
    name = None
    if parser.accept("CONSTRAINT"):
        name = None if parser.at(*_CONSTRAINTS) else parser.identifier()
        if not parser.at(*_CONSTRAINTS):
            raise parser.error("expected " + " or ".join(_CONSTRAINTS))
    if kind := parser.accept("FULLTEXT", "SPATIAL"):
        parser.accept("KEY", "INDEX")
        return [key(parser, _index_name(parser), kind=IndexKind(kind))]
    if parser.accept("PRIMARY KEY"):
        return [key(parser, _index_name(parser), unique=True, primary=True)]
    if parser.accept("UNIQUE"):
        parser.accept("KEY", "INDEX")
        return [key(parser, _index_name(parser) or name, unique=True)]
    if parser.accept("KEY", "INDEX"):
        return [key(parser, _index_name(parser))]
    if parser.accept("FOREIGN KEY"):
        index_name = _index_name(parser)
        return [_references(parser, name, index_name, parser.parenthesized(parser.identifier))]
    if parser.at("CHECK"):
        return [_check(parser, name)]
    definition, constraints = column(parser, parser.identifier())
    return [definition, *constraints]


def elements(parser: Parser) -> list[Element]:
    return [part for parts in parser.parenthesized(lambda: element(parser)) for part in parts]


def column(parser: Parser, name: str) -> tuple[ColumnDefinition, list[Element]]:
    constraints: list[Element] = []
    unique = KeyDefinition(None, (KeyPart(name),), unique=True)
    serial = parser.accept("SERIAL")
    definition = ColumnDefinition(name, "BIGINT", unsigned=True) if serial else _type(parser, name)
    while True:
        if serial or parser.accept("SERIAL DEFAULT VALUE"):
            definition.nullable, definition.auto_increment, serial = False, True, None
            constraints.append(unique)
        elif parser.accept("PRIMARY KEY", "KEY"):
            constraints.append(KeyDefinition(None, unique.parts, unique=True, primary=True))
        elif parser.accept("UNIQUE KEY", "UNIQUE"):
            constraints.append(unique)
        elif parser.accept("CONSTRAINT"):
            check_name = None if parser.at("CHECK") else parser.identifier()
            constraints.append(_check(parser, check_name, name))
        elif parser.at("CHECK"):
            constraints.append(_check(parser, None, name))
        elif parser.at("REFERENCES"):
            # MySQL 8.4 parses this form and makes no foreign key of it.
            _references(parser, None, None, (name,))
        elif not _attribute(parser, definition):
            break
    if parser.accept("FIRST"):
        definition.place = Place(None)
    elif parser.accept("AFTER"):
        definition.place = Place(parser.identifier())
    return definition, list(dict.fromkeys(constraints))


def _type(parser: Parser, name: str) -> ColumnDefinition:
    if not parser.keyword.isidentifier():
        raise parser.error("expected a type")
    phrase = parser.accept(*_TYPE_PHRASES)
    type_name, charset = _TYPE_PHRASES[phrase] if phrase else (parser.advance().text.upper(), None)
    definition = ColumnDefinition(name, parser.real_type(type_name), charset=charset)
    if type_name in ("ENUM", "SET"):
        definition.arguments = parser.parenthesized(parser.string_or_bits)
    elif parser.at("("):
        definition.arguments = parser.parenthesized(parser.number)
    return definition


def _attribute(parser: Parser, definition: ColumnDefinition) -> bool:
    if word := parser.accept("NOT NULL", "NULL"):
        definition.nullable = word == "NULL"
    elif parser.accept("DEFAULT"):
        definition.default = default(parser)
    elif parser.accept("AUTO_INCREMENT"):
        definition.auto_increment = True
    elif parser.accept("COMMENT"):
        definition.comment = parser.string()
    elif parser.accept("ON UPDATE"):
        definition.on_update = _now(parser)
    elif parser.accept("GENERATED ALWAYS AS", "AS"):
        definition.generated = _parenthesized_expression(parser)
        definition.virtual = parser.accept("VIRTUAL", "STORED", "PERSISTENT") in ("VIRTUAL", None)
    elif word := parser.accept("VISIBLE", "INVISIBLE"):
        definition.invisible = word == "INVISIBLE"
    elif parser.accept("SRID"):
        definition.srid = parser.number()
    elif parser.accept("COLUMN_FORMAT", "STORAGE"):
        parser.identifier()
    else:
        return _type_attribute(parser, definition)
    return True


def _type_attribute(parser: Parser, definition: ColumnDefinition) -> bool:
    if word := parser.accept("UNSIGNED", "SIGNED"):
        definition.unsigned = word == "UNSIGNED" or definition.zerofill
    elif parser.accept("ZEROFILL"):
        definition.unsigned = definition.zerofill = True
    elif parser.accept("COLLATE"):
        definition.collation = parser.name_or_string()
    elif parser.accept(*CHARACTER_SET):
        definition.charset = parser.name_or_string()
    elif word := parser.accept(*_CHARSET_WORDS):
        definition.charset = _CHARSET_WORDS[word]
    elif parser.accept("BINARY"):
        definition.binary_collation = True
    else:
        return False
    return True


def data_type(parser: Parser, name: str) -> ColumnDefinition:
    """That of a stored program's variable, parameter or result."""
    definition = _type(parser, name)
    while _type_attribute(parser, definition):
        pass
    return definition


def default(parser: Parser) -> str:
    """A literal, CURRENT_TIMESTAMP however it is spelled, or an expression in parentheses."""
    first = parser.position
    if parser.at("("):
        return f"({_parenthesized_expression(parser)})"
    if parser.at(*_NOW):
        return _now(parser)
    if parser.accept("NULL", "TRUE", "FALSE"):
        return parser.text_since(first).upper()
    if parser.keyword.isidentifier() and parser.peek(1) == "(":
        # MariaDB's dumps leave the parentheses off a default that is one call.
        return f"({stored_expression(parser, Precedence.COLLATE)})"
    if parser.at_literal(bytes):  # they may be in plain quotes, and yet be no text
        return sql_literal(parser.value())
    parser.accept("+", "-", "DATE", "TIME", "TIMESTAMP")
    parser.expect("?", what="a literal, or an expression in parentheses")
    return parser.text_since(first)


def _parenthesized_expression(parser: Parser) -> str:
    parser.expect("(")
    text = stored_expression(parser)
    parser.expect(")")
    return text


def _now(parser: Parser) -> str:
    parser.expect(*_NOW)
    digits = 0
    if not parser.accept("( )") and parser.accept("("):
        digits = parser.number()
        parser.expect(")")
    return current_timestamp(digits)


def current_timestamp(digits: int) -> str:
    return f"CURRENT_TIMESTAMP({digits})" if digits else "CURRENT_TIMESTAMP"


def _index_name(parser: Parser) -> str | None:
    return None if parser.at("(", "USING") else parser.identifier()


def index_type(parser: Parser) -> bool:
    return bool(parser.accept("USING", "TYPE") and parser.expect("BTREE", "HASH"))


def key(
    parser: Parser,
    name: str | None,
    unique: bool = False,
    primary: bool = False,
    kind: IndexKind = IndexKind.BTREE,
) -> KeyDefinition:
    index_type(parser)
    parts = parser.parenthesized(lambda: _key_part(parser))
    invisible, comment, by_ngrams = False, "", False
    while True:
        if parser.accept("COMMENT"):
            comment = parser.string()
        elif word := parser.accept("VISIBLE", "INVISIBLE"):
            invisible = word == "INVISIBLE"
        elif parser.accept("KEY_BLOCK_SIZE"):
            parser.accept("=")
            parser.number()
        elif kind is IndexKind.FULLTEXT and parser.accept("WITH PARSER"):
            if not (by_ngrams := (plugin := parser.identifier()).lower() == "ngram"):
                raise NOT_SUPPORTED(f"the full-text parser {plugin}")
        elif not index_type(parser):
            return KeyDefinition(name, parts, unique, primary, invisible, comment, kind, by_ngrams)


def _key_part(parser: Parser) -> KeyPart:
    if parser.at("("):
        text = _parenthesized_expression(parser)
        return KeyPart(text, None, parser.accept("ASC", "DESC") == "DESC", is_expression=True)
    name, prefix = parser.identifier(), None
    if parser.accept("("):
        prefix = parser.number()
        parser.expect(")")
    return KeyPart(name, prefix, parser.accept("ASC", "DESC") == "DESC")


def _references(
    parser: Parser, name: str | None, index_name: str | None, columns: tuple[str, ...]
) -> ForeignKeyDefinition:
    parser.expect("REFERENCES")
    parent = parser.table_name()
    parent_columns = parser.parenthesized(parser.identifier) if parser.at("(") else ()
    parser.accept("MATCH FULL", "MATCH PARTIAL", "MATCH SIMPLE")
    actions = dict.fromkeys(("ON DELETE", "ON UPDATE"), "NO ACTION")
    while event := parser.accept(*actions):
        actions[event] = parser.expect(*_ACTIONS)
    return ForeignKeyDefinition(
        name, index_name, columns, parent, parent_columns, *actions.values()
    )


def _check(parser: Parser, name: str | None, column: str | None = None) -> CheckDefinition:
    parser.expect("CHECK")
    condition = _parenthesized_expression(parser)
    enforced = parser.accept("ENFORCED", "NOT ENFORCED") != "NOT ENFORCED"
    return CheckDefinition(name, condition, enforced, column)


def option(parser: Parser, options: Options) -> bool:
    """Take one option of a table or a database, if one comes next."""
    first = parser.position
    if directory := parser.accept("DATA DIRECTORY", "INDEX DIRECTORY"):
        if "NO_DIR_IN_CREATE" not in parser.source.sql_mode:
            raise NOT_SUPPORTED(directory)
        parser.accept("=")
        parser.string()
        return True
    if parser.accept("SECONDARY_ENGINE = NULL", "SECONDARY_ENGINE NULL"):
        return True
    parser.accept("DEFAULT")
    word = parser.accept(
        *CHARACTER_SET, "COLLATE", "COMMENT", "AUTO_INCREMENT", "ENGINE", "ENCRYPTION"
    ) or parser.accept(*_STORAGE_OPTIONS)
    if word is None:
        parser.position = first
        return False
    parser.accept("=")
    if word in CHARACTER_SET:
        options.charset = parser.name_or_string()
    elif word == "COLLATE":
        options.collation = parser.name_or_string()
    elif word == "COMMENT":
        options.comment = parser.string()
    elif word == "AUTO_INCREMENT":
        options.auto_increment = parser.number()
    elif word == "ENGINE":
        options.engine = parser.name_or_string()
    elif word != "ENCRYPTION":
        parser.advance()
    elif parser.name_or_string().upper() != "N":
        raise NOT_SUPPORTED("ENCRYPTION")
    return True


def options(parser: Parser) -> Options:
    found = Options()
    while option(parser, found):
        parser.accept(",")
    return found
