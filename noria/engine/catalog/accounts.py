"""Accounts, their passwords and their rights. They are kept in the store's metadata."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from hashlib import sha1, sha256
from ipaddress import ip_address, ip_network
from re import findall

import msgspec

from noria.errors import admin
from noria.errors.programs import ROUTINE_DENIED
from noria.schema import routine_named
from noria.sql.commands.accounts import GRANT_OPTION, PRIVILEGES, AccountName
from noria.sql.statements import RequiredPrivilege
from noria.storage.store import Store

UNCHECKED = "peer"
"""Stands for an account whose rights another process has checked. A real one has an `@`."""
ROOT = "root@%"
INFORMATION_SCHEMA = "information_schema"
PERFORMANCE_SCHEMA = "performance_schema"
DIGEST_TABLE = "events_statements_summary_by_digest"
"""It shows all accounts' statements, so unlike the rest of its database it needs a grant."""
READ_ONLY_SCHEMAS = INFORMATION_SCHEMA, PERFORMANCE_SCHEMA
"""Every account may read them. Their tables show it only what it may see."""
ACCOUNTS_DATABASE = "mysql"
_PREFIX = "account/"
_MOVES = "moved sessions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# No password has this hash, so nobody can log in as root before one is set.
_NO_PASSWORD_YET = bytes(32)


@dataclass(frozen=True)
class Account:
    user: str
    host: str
    native_hash: bytes = field(default=b"", repr=False)
    sha2_hash: bytes = field(default=b"", repr=False)
    locked: bool = False
    grants: dict[str, dict[str, frozenset[str]]] = field(default_factory=dict)
    """By database and then by table or routine. The empty name stands for all of them.

    A database with no table is a LIKE pattern, as in MySQL.
    """

    @property
    def name(self) -> str:
        return f"{self.user}@{self.host}"

    @property
    def quoted(self) -> str:
        return quoted(self.name)

    def with_password(self, password: str) -> "Account":
        if not password:
            return replace(self, native_hash=b"", sha2_hash=b"")
        secret = password.encode(errors="surrogateescape")
        return replace(
            self,
            native_hash=sha1(sha1(secret).digest()).digest(),
            sha2_hash=sha256(sha256(secret).digest()).digest(),
        )

    def granted(self, database: str, table: str) -> frozenset[str]:
        """What was granted at exactly this level."""
        return self.grants.get(database, {}).get(table, frozenset())

    def with_grant(self, database: str, table: str, privileges: frozenset[str]) -> "Account":
        tables = {**self.grants.get(database, {}), table: privileges}
        grants = {**self.grants, database: {name: held for name, held in tables.items() if held}}
        return replace(self, grants={name: held for name, held in grants.items() if held})

    def each_grant(self) -> Iterator[tuple[str, str, frozenset[str]]]:
        """The global grant, which may be empty, then those on databases, then on tables."""
        yield "", "", self.granted("", "")
        places = [(db, table) for db, tables in self.grants.items() if db for table in tables]
        for database, table in sorted(places, key=lambda place: (place[1] != "", place)):
            yield database, table, self.grants[database][table]

    def privileges(self, database: str = "", table: str = "") -> frozenset[str]:
        """What holds here, by a grant at this level or above it."""
        held = self.granted("", "")
        if database:
            if _is_public(database, table):
                return frozenset({"SELECT"})
            for pattern, tables in self.grants.items():
                if pattern and "" in tables and matches_like(pattern, database):
                    held |= tables[""]
            if table:
                held |= self.granted(database, table)
        return held

    def sees(self, database: str, table: str = "") -> bool:
        """Whether it has any right to the table or, given none, to anything in the database."""
        held = self.privileges(database, table)
        if table:
            return not held.isdisjoint(_RIGHTS_TO_TABLES)
        return not held.isdisjoint(_RIGHTS_IN_DATABASES) or any(self.grants.get(database, ()))

    def sees_all_of(self, database: str) -> bool:
        return not self.privileges(database).isdisjoint(_RIGHTS_TO_TABLES)

    @property
    def sees_accounts(self) -> bool:
        """MySQL asks for the right to read the database that it keeps them in."""
        return "CREATE USER" in self.privileges() or "SELECT" in self.privileges(ACCOUNTS_DATABASE)


_RIGHTS_IN_DATABASES = frozenset(name for name, level in PRIVILEGES.items() if level != "global")
_RIGHTS_TO_TABLES = frozenset(name for name, level in PRIVILEGES.items() if level == "table")


def _is_public(database: str, table: str) -> bool:
    """Every account may read it, and none may do more."""
    return database.lower() in READ_ONLY_SCHEMAS and table.lower() != DIGEST_TABLE


class Accounts:
    def __init__(self, store: Store) -> None:
        root = Account("root", "%", _NO_PASSWORD_YET[:20], _NO_PASSWORD_YET)
        self._first_root = root.with_grant("", "", frozenset({*PRIVILEGES, GRANT_OPTION}))
        stored = store.metadata()
        # Root need not be stored until an account is dropped or renamed. From then on it must be.
        self.by_name = {} if _MOVES in stored else {ROOT: self._first_root}
        self.apply(stored)

    @property
    def root_awaits_password(self) -> bool:
        """It has never been given one, not even an empty one, and is neither gone nor locked."""
        root = self.by_name.get(ROOT)
        return root is not None and not root.locked and root.sha2_hash == _NO_PASSWORD_YET

    def stand_in_for_root(self) -> None:
        """For a program that has the files themselves. No client can log in as the stand-in."""
        self.by_name.setdefault(ROOT, replace(self._first_root, locked=True))

    def root_has_password(self, password: str) -> bool:
        root = self.by_name.get(ROOT)
        return root is not None and not root.locked and root == root.with_password(password)

    def root_metadata(self, password: str) -> dict[str, bytes | None]:
        root = self.by_name.get(ROOT, self._first_root)
        return metadata_of({ROOT: replace(root, locked=False).with_password(password)})

    def apply(self, metadata: Mapping[str, bytes | None]) -> None:
        for key, encoded in metadata.items():
            if key.startswith(_PREFIX):
                name = key.removeprefix(_PREFIX)
                if encoded is None:
                    self.by_name.pop(name, None)
                else:
                    self.by_name[name] = msgspec.msgpack.decode(encoded, type=Account)

    def find(self, user: str, host: str) -> Account | None:
        """The account that a client at this address logs in as: the most specific, if unlocked."""
        found = [
            account
            for account in self.by_name.values()
            if account.user == user and host_matches(account.host, host)
        ]
        account = min(found, key=lambda each: _vagueness(each.host), default=None)
        return None if account is None or account.locked else account

    def rights_of(self, name: str) -> Account:
        """An account that was dropped while its session was open has no rights."""
        return self.by_name.get(name) or Account(*AccountName.split(name))

    def check(self, account_name: str, need: RequiredPrivilege) -> None:
        """A need with no table is for a database, and one with no database is global."""
        if account_name == UNCHECKED:
            return
        if need.definer is not None and need.definer not in self.by_name:
            raise admin.NO_SUCH_DEFINER(quoted(need.definer))
        account = self.rights_of(need.definer or account_name)
        if need.privilege in account.privileges(need.database, need.table):
            return
        if not need.database:
            raise admin.PRIVILEGE_NEEDED(need.privilege)
        if routine := routine_named(need.table):
            privilege = need.privilege.lower()
            raise ROUTINE_DENIED(privilege, account.quoted, need.database, routine[1])
        if not need.table or _is_public(need.database, need.table):
            raise admin.DATABASE_DENIED(account.quoted, need.database)
        raise admin.TABLE_DENIED(need.privilege, account.quoted, need.table)

    def check_sees(self, account_name: str, verb: str, database: str, table: str) -> None:
        """The error is the same whether or not the table exists."""
        if account_name != UNCHECKED:
            account = self.rights_of(account_name)
            if not account.sees(database, table):
                raise admin.TABLE_DENIED(verb, account.quoted, table)

    def check_use(self, account_name: str, database: str) -> None:
        account = self.rights_of(account_name)
        if not account.sees(database):
            raise admin.DATABASE_DENIED(account.quoted, database)


def metadata_of(changes: Mapping[str, Account | None]) -> dict[str, bytes | None]:
    """What to commit, to store these accounts and to drop those that are None."""
    return {
        _PREFIX + name: None if account is None else msgspec.msgpack.encode(account)
        for name, account in changes.items()
    }


def moves_metadata(moves: list[tuple[str, str]]) -> dict[str, bytes | None]:
    """What to commit, so that in every process one account's sessions become another's."""
    return {_MOVES: msgspec.msgpack.encode(moves)} if moves else {}


def moves_in(metadata: Mapping[str, bytes | None]) -> list[tuple[str, str]]:
    encoded = metadata.get(_MOVES)
    return [] if encoded is None else msgspec.msgpack.decode(encoded, type=list[tuple[str, str]])


def quoted(name: str) -> str:
    return "'{}'@'{}'".format(*AccountName.split(name))


def matches_like(pattern: str, text: str) -> bool:
    """LIKE, case-sensitive. fnmatch is used because its time is not exponential in the `%`s."""
    return fnmatchcase(text, _glob(pattern))


@lru_cache(maxsize=256)
def _glob(pattern: str) -> str:
    special = {"%": "*", "_": "?"}
    return "".join(
        special.get(piece) or (f"[{piece[-1]}]" if piece[-1] in "*?[" else piece[-1])
        for piece in findall(r"(?s)\\?.", pattern)
    )


@lru_cache(maxsize=1024)
def host_matches(pattern: str, host: str) -> bool:
    if "/" not in pattern:
        names = _LOOPBACK if host in _LOOPBACK else (host.lower(),)
        return any(matches_like(pattern, name) for name in names)
    try:
        return ip_address(host) in ip_network(pattern)
    except ValueError:
        return False


@lru_cache(maxsize=256)
def _vagueness(pattern: str) -> tuple[int, int, str]:
    """A single host comes first, then a network, then patterns, the longest first."""
    kind = 2 if "%" in pattern or "_" in pattern else 1 if "/" in pattern else 0
    return kind, -len(pattern.replace("%", "")), pattern
