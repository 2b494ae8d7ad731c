"""SET: variables, character sets and the characteristics of transactions."""

from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from noria import errors
from noria.sql.parsing.base import STRINGS
from noria.sql.parsing.keywords import RESERVED
from noria.sql.parsing.lexer import END
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import not_built, parses
from noria.sql.statements import Command, SessionValue
from noria.values.types import Value


@dataclass(frozen=True, slots=True)
class SetLiteral:
    value: Value


@dataclass(frozen=True, slots=True)
class Computed:
    """An expression that takes a query to evaluate."""

    text: str


Source: TypeAlias = SetLiteral | Computed | SessionValue


@dataclass(frozen=True, slots=True)
class SetUserVariable:
    name: str
    source: Source


@dataclass(frozen=True, slots=True)
class SetSystemVariable:
    """`source` None is DEFAULT."""

    name: str
    source: Source | None
    scope: str = "SESSION"
    """GLOBAL, SESSION, or NEXT: a characteristic of the next transaction alone."""


@dataclass(frozen=True, slots=True)
class SetNames:
    """SET NAMES, or SET CHARACTER SET, which leaves literals in the database's character set."""

    charset: str | None
    collation: str | None = None
    literals_too: bool = True


Setting: TypeAlias = SetUserVariable | SetSystemVariable | SetNames


@dataclass(frozen=True, slots=True)
class Set(Command):
    settings: tuple[Setting, ...]

    @property
    def system_variables(self) -> set[str]:
        """Those that it assigns or copies. Any in an expression are that expression's query's."""
        names = [each.name for each in self.settings if isinstance(each, SetSystemVariable)]
        for source in (each.source for each in self.settings if not isinstance(each, SetNames)):
            if isinstance(source, SessionValue) and source.source == "system_variable":
                names.append(source.name.rpartition(".")[2])
        return {name.lower() for name in names}


@dataclass(frozen=True, slots=True)
class SetOptions(Set):
    """It sets no user variable, so its text holds no data and is worth remembering."""

    reusable = True


_SCOPES = {"GLOBAL": "GLOBAL", "SESSION": "SESSION", "LOCAL": "SESSION"}
_CONSTANTS = {"NULL": None, "TRUE": 1, "FALSE": 0}
_VALUE_WORDS = (*_CONSTANTS, "CURRENT_DATE", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP")
_ISOLATION_LEVELS = ("REPEATABLE READ", "READ COMMITTED", "READ UNCOMMITTED", "SERIALIZABLE")


not_built("SET ROLE", "SET DEFAULT ROLE", "SET RESOURCE GROUP")


@parses("SET")
def _set(parser: Parser) -> Command:
    settings: list[Setting] = []
    scope = None
    while not settings or parser.accept(","):
        # A scope holds for the assignments after it, until another is given.
        scope = _scope(parser) or scope
        if not settings and parser.accept("TRANSACTION"):
            return SetOptions(parser.separated(partial(_characteristic, parser, scope or "NEXT")))
        settings.append(setting(parser, scope or "SESSION"))
    holds_data = any(isinstance(each, SetUserVariable) for each in settings)
    return (Set if holds_data else SetOptions)(tuple(settings))


def _scope(parser: Parser) -> str | None:
    if parser.at("PERSIST", "PERSIST_ONLY"):
        raise errors.NOT_SUPPORTED("SET PERSIST")
    return _SCOPES.get(parser.accept(*_SCOPES) or "")


def _characteristic(parser: Parser, scope: str) -> SetSystemVariable:
    phrase = parser.expect("ISOLATION LEVEL", "READ ONLY", "READ WRITE")
    if phrase == "ISOLATION LEVEL":
        level = parser.expect(*_ISOLATION_LEVELS).replace(" ", "-")
        return SetSystemVariable("transaction_isolation", SetLiteral(level), scope)
    return SetSystemVariable("transaction_read_only", SetLiteral(int(phrase == "READ ONLY")), scope)


def setting(parser: Parser, scope: str) -> Setting:
    if phrase := parser.accept("NAMES", "CHARACTER SET", "CHAR SET", "CHARSET"):
        charset = None if parser.accept("DEFAULT") else parser.name_or_string()
        if phrase != "NAMES":
            return SetNames(charset, literals_too=False)
        collated = not parser.accept("COLLATE DEFAULT") and parser.accept("COLLATE")
        return SetNames(charset, parser.name_or_string() if collated else None)
    if parser.at("@"):
        name = parser.user_variable()
        parser.expect("=", ":=")
        return SetUserVariable(name, value_source(parser))
    if parser.at("@@"):
        given, name = _system_variable(parser)
        characteristic = name in ("transaction_isolation", "transaction_read_only")
        scope = given or ("NEXT" if characteristic else "SESSION")
    else:
        name = parser.identifier().lower()
    parser.expect("=", ":=")
    if parser.accept("DEFAULT"):
        return SetSystemVariable(name, None, scope)
    if _is_alone(parser) and _at_word(parser) and not parser.at_local_variable:
        return SetSystemVariable(name, SetLiteral(parser.identifier()), scope)
    return SetSystemVariable(name, value_source(parser), scope)


def _system_variable(parser: Parser) -> tuple[str | None, str]:
    """The scope, if @@ is followed by one, and the name."""
    text = parser.advance().text.lower()
    prefix, dot, name = text.partition(".")
    if dot and prefix in ("persist", "persist_only"):
        raise errors.NOT_SUPPORTED("SET PERSIST")
    scope = _SCOPES.get(prefix.upper()) if dot else None
    return scope, name if scope else text


def _is_alone(parser: Parser) -> bool:
    return parser.peek(1) in (",", ")", END)


def _at_word(parser: Parser) -> bool:
    """A word such as OFF or utf8mb4 stands for its own text."""
    return parser.at_name or (parser.keyword in RESERVED and parser.keyword not in _VALUE_WORDS)


def value_source(parser: Parser) -> Source:
    """Most values are one token, and need no query."""
    if not _is_alone(parser):
        return Computed(parser.expression_text())
    if parser.at("@"):
        return SessionValue("user_variable", parser.user_variable())
    if parser.at("@@"):
        scope, name = _system_variable(parser)
        return SessionValue("system_variable", f"{scope.lower()}.{name}" if scope else name)
    if constant := parser.accept(*_CONSTANTS):
        return SetLiteral(_CONSTANTS[constant])
    if not parser.at_literal(int, *STRINGS):
        return Computed(parser.expression_text())
    literal = parser.literal()
    value = literal.pin()
    # After SET NAMES binary every string is bytes, but a mode or a time zone is still text.
    is_plain = type(value) is bytes and value.isascii() and literal.spelling()[0] in b"'\""
    return SetLiteral(value.decode() if is_plain else value)
