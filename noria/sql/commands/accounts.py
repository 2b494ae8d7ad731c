"""Statements that make accounts and give them rights."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from noria import errors
from noria.errors import admin
from noria.schema import routine_name
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import not_built, parses
from noria.sql.statements import Command

GRANT_OPTION = "GRANT OPTION"
# What ALL means, in MySQL's order, each with the lowest level at which it can be granted.
PRIVILEGES = {
    "SELECT": "table",
    "INSERT": "table",
    "UPDATE": "table",
    "DELETE": "table",
    "CREATE": "table",
    "DROP": "table",
    "RELOAD": "global",
    "SHUTDOWN": "global",
    "PROCESS": "global",
    "FILE": "global",
    "REFERENCES": "table",
    "INDEX": "table",
    "ALTER": "table",
    "SHOW DATABASES": "global",
    "SUPER": "global",
    "CREATE TEMPORARY TABLES": "database",
    "LOCK TABLES": "database",
    "EXECUTE": "database",
    "REPLICATION SLAVE": "global",
    "REPLICATION CLIENT": "global",
    "CREATE VIEW": "table",
    "SHOW VIEW": "table",
    "CREATE ROUTINE": "database",
    "ALTER ROUTINE": "database",
    "CREATE USER": "global",
    "EVENT": "database",
    "TRIGGER": "table",
}
ROUTINE_PRIVILEGES = frozenset({"EXECUTE", "ALTER ROUTINE"})
"""Those that can be granted on a single routine."""
PLUGINS = ("caching_sha2_password", "mysql_native_password")
MAX_USER_LENGTH = 32
MAX_HOST_LENGTH = 255

_PRIVILEGE_PHRASES = sorted([*PRIVILEGES, GRANT_OPTION, "USAGE"], key=len, reverse=True)
_BEFORE_A_PASSWORD = re.compile("IDENTIFIED|PASSWORD", re.IGNORECASE)


class AccountName(NamedTuple):
    user: str
    host: str

    @staticmethod
    def split(name: str) -> "AccountName":
        user, _, host = name.rpartition("@")
        return AccountName(user, host)

    def __str__(self) -> str:
        return f"{self.user}@{self.host}"


@dataclass(frozen=True, slots=True)
class AuthOption:
    """Here and below, an account of None is the session's own."""

    account: AccountName | None
    password: str | None = field(default=None, repr=False)
    replaces: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class CreateUser(Command):
    accounts: tuple[AuthOption, ...]
    if_not_exists: bool
    locked: bool | None


@dataclass(frozen=True, slots=True)
class AlterUser(Command):
    accounts: tuple[AuthOption, ...]
    if_exists: bool = False
    locked: bool | None = None


@dataclass(frozen=True, slots=True)
class DropUser(Command):
    accounts: tuple[AccountName | None, ...]
    if_exists: bool


@dataclass(frozen=True, slots=True)
class RenameUser(Command):
    pairs: tuple[tuple[AccountName | None, AccountName | None], ...]


@dataclass(frozen=True, slots=True)
class Rights:
    privileges: frozenset[str]
    """It may hold ALL."""
    database: str | None
    """None is the current one. Here and in `table`, the empty name is `*`."""
    table: str


@dataclass(frozen=True, slots=True)
class Grant(Command):
    rights: Rights
    accounts: tuple[AccountName | None, ...]


@dataclass(frozen=True, slots=True)
class Revoke(Command):
    rights: Rights | None
    """None is every right at every level."""
    accounts: tuple[AccountName | None, ...]
    if_exists: bool
    ignore_unknown: bool


def may_hold_password(text: str) -> bool:
    opening = r"(?is)IDENTIFIED|\bSET\W+PASSWORD\b|\b(?:CREATE|ALTER)\W+USER\b"
    return re.search(opening, text) is not None


def without_passwords(text: str) -> str:
    """The statement as others may see it."""
    found = _BEFORE_A_PASSWORD.search(text)
    return text[: found.end()] + " <secret>" if found else text


not_built("CREATE ROLE", "DROP ROLE", feature="roles")


@parses("CREATE USER")
def _create_user(parser: Parser) -> Command:
    if_not_exists = bool(parser.accept("IF NOT EXISTS"))
    accounts = parser.separated(lambda: _credentials(parser))
    return CreateUser(accounts, if_not_exists, _options(parser))


@parses("ALTER USER")
def _alter_user(parser: Parser) -> Command:
    if_exists = bool(parser.accept("IF EXISTS"))
    return AlterUser(parser.separated(lambda: _credentials(parser)), if_exists, _options(parser))


@parses("DROP USER")
def _drop_user(parser: Parser) -> Command:
    if_exists = bool(parser.accept("IF EXISTS"))
    return DropUser(_account_names(parser), if_exists)


@parses("RENAME USER")
def _rename_user(parser: Parser) -> Command:
    return RenameUser(parser.separated(lambda: _renaming(parser)))


@parses("SET PASSWORD")
def _set_password(parser: Parser) -> Command:
    account = account_name(parser) if parser.accept("FOR") else None
    if parser.at("TO RANDOM"):
        raise errors.NOT_SUPPORTED("random passwords")
    parser.expect("=")
    return AlterUser((_with_password(parser, account),))


def account_name(parser: Parser) -> AccountName | None:
    if parser.accept("CURRENT_USER ( )", "CURRENT_USER", "USER ( )"):
        return None
    user = parser.name_or_string()
    host = (parser.user_variable() if parser.at("@") else "") or "%"  # to the lexer, @host is one
    if len(user) > MAX_USER_LENGTH:
        raise admin.NAME_TOO_LONG(user[:70], "user name", MAX_USER_LENGTH)
    if len(host) > MAX_HOST_LENGTH:
        raise admin.NAME_TOO_LONG(host[:70], "host name", MAX_HOST_LENGTH)
    if "@" in host or not (user + host).isprintable():
        raise errors.WRONG_ARGUMENTS("an account's name")
    if not user:
        raise errors.NOT_SUPPORTED("anonymous accounts")
    return AccountName(user, host)


def _account_names(parser: Parser) -> tuple[AccountName | None, ...]:
    return parser.separated(lambda: account_name(parser))


def _renaming(parser: Parser) -> tuple[AccountName | None, AccountName | None]:
    old = account_name(parser)
    parser.expect("TO")
    return old, account_name(parser)


def _credentials(parser: Parser) -> AuthOption:
    account = account_name(parser)
    if not parser.accept("IDENTIFIED"):
        return AuthOption(account)
    if parser.accept("WITH"):
        plugin = parser.name_or_string()
        if plugin.lower() not in PLUGINS:
            raise admin.UNKNOWN_PLUGIN(plugin)
        if parser.at("AS"):
            raise errors.NOT_SUPPORTED("IDENTIFIED WITH ... AS")
        if not parser.at("BY"):
            return AuthOption(account, "")
    parser.expect("BY")
    if parser.at("RANDOM"):
        raise errors.NOT_SUPPORTED("random passwords")
    return _with_password(parser, account)


def _with_password(parser: Parser, account: AccountName | None) -> AuthOption:
    password = parser.string()
    return AuthOption(account, password, parser.string() if parser.accept("REPLACE") else None)


def _options(parser: Parser) -> bool | None:
    """Whether the account is to be locked. Other options are taken only at their defaults."""
    locked = None
    while not parser.at_end:
        if phrase := parser.accept("ACCOUNT LOCK", "ACCOUNT UNLOCK"):
            locked = phrase == "ACCOUNT LOCK"
        elif not parser.accept("REQUIRE NONE", "PASSWORD EXPIRE NEVER", "PASSWORD EXPIRE DEFAULT"):
            option = parser.accept(
                "REQUIRE",
                "PASSWORD",
                "WITH",
                "DEFAULT ROLE",
                "COMMENT",
                "ATTRIBUTE",
                "RETAIN",
                "DISCARD",
                "FAILED_LOGIN_ATTEMPTS",
            )
            if option is None:
                raise parser.error("expected an account option")
            raise errors.NOT_SUPPORTED(f"the account option {option}")
    return locked


def _privilege(parser: Parser) -> str:
    if parser.accept("ALL PRIVILEGES", "ALL"):
        return "ALL"
    privilege = parser.accept(*_PRIVILEGE_PHRASES)
    if privilege is None:
        raise errors.NOT_SUPPORTED(f"the privilege or role {parser.name_or_string()}")
    if parser.at("("):
        raise errors.NOT_SUPPORTED("column privileges")
    return privilege


def _rights(parser: Parser, privileges: frozenset[str]) -> Rights:
    parser.expect("ON")
    if parser.peek(1) not in (".", "TO", "FROM") and (
        kind := parser.accept("FUNCTION", "PROCEDURE")
    ):
        database, name = parser.table_name()
        return Rights(privileges, database, routine_name(kind, name))
    parser.accept("TABLE")
    if everything := parser.accept("* . *", "*"):
        return Rights(privileges, None if everything == "*" else "", "")
    first = _object_name(parser)
    if not parser.accept("."):
        return Rights(privileges, None, first)
    return Rights(privileges, first, "" if parser.accept("*") else _object_name(parser))


def _object_name(parser: Parser) -> str:
    # An empty name would be taken for `*`.
    if not (name := parser.identifier()):
        parser.position -= 1
        raise parser.error("expected a name")
    return name


def _privileges(parser: Parser) -> frozenset[str]:
    return frozenset(parser.separated(lambda: _privilege(parser))) - {"USAGE"}


@parses("GRANT")
def _grant(parser: Parser) -> Grant:
    rights = _rights(parser, _privileges(parser))
    parser.expect("TO")
    accounts = _account_names(parser)
    if parser.accept("WITH GRANT OPTION"):
        rights = Rights(rights.privileges | {GRANT_OPTION}, rights.database, rights.table)
    return Grant(rights, accounts)


@parses("REVOKE")
def _revoke(parser: Parser) -> Revoke:
    if_exists = bool(parser.accept("IF EXISTS"))
    privileges = _privileges(parser)
    everything = privileges == {"ALL", GRANT_OPTION} and parser.at("FROM")
    rights = None if everything else _rights(parser, privileges)
    parser.expect("FROM")
    accounts = _account_names(parser)
    return Revoke(rights, accounts, if_exists, bool(parser.accept("IGNORE UNKNOWN USER")))
