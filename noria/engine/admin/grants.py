"""Account statements. Each changes all of the accounts that it names, or none."""

from collections.abc import Iterable
from dataclasses import replace
from hmac import compare_digest

from noria import errors
from noria.engine.admin.show import headings
from noria.engine.catalog.accounts import ROOT, Account, metadata_of, moves_metadata, quoted
from noria.engine.results import Done, Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.errors import SqlError, admin
from noria.errors.programs import NO_ROUTINE_GRANT, NO_SUCH_ROUTINE, ROUTINE_DENIED
from noria.errors.writes import WRITE_IN_THE_PAST
from noria.schema import routine_named
from noria.sql.commands.accounts import (
    GRANT_OPTION,
    PLUGINS,
    PRIVILEGES,
    ROUTINE_PRIVILEGES,
    AccountName,
    AlterUser,
    AuthOption,
    CreateUser,
    DropUser,
    Grant,
    RenameUser,
    Revoke,
    Rights,
)
from noria.sql.commands.show import ShowCreateUser, ShowGrants
from noria.sql.names import quote_name
from noria.sql.statements import RequiredPrivilege, ResultColumn

_TEXT = headings("text:long")[0].type


class _Edit:
    """A copy of the accounts to change. Nothing may pause between making it and `commit`."""

    def __init__(self, session: SessionState, operation: str) -> None:
        if session.as_of is not None:
            raise WRITE_IN_THE_PAST()
        session.transaction.commit()
        session.transaction.explicit_locks.wait_for_server_locks(changes_schema=True)
        self.session, self.operation = session, operation
        self.accounts = dict(session.shared.accounts.by_name)
        self.failed: list[str] = []
        self.moves: list[tuple[str, str]] = []
        """Open sessions must not get the rights of a later account that takes the old name."""

    def require(self, privilege: str) -> None:
        self.session.shared.accounts.check(
            self.session.account, RequiredPrivilege(privilege, "", "")
        )

    def name(self, account: AccountName | None) -> str:
        return self.session.account if account is None else str(account)

    def fail(self, name: str, excused: bool = False) -> None:
        if excused:
            self.session.warn(admin.ACCOUNT_OPERATION_FAILED(self.operation, quoted(name)), "Note")
        else:
            self.failed.append(quoted(name))

    def commit(self) -> Result:
        if self.failed:
            raise admin.ACCOUNT_OPERATION_FAILED(self.operation, ",".join(self.failed))
        session, before = self.session, self.session.shared.accounts.by_name
        changes = {
            name: self.accounts.get(name)
            for name in {*before, *self.accounts}
            if self.accounts.get(name) != before.get(name)
        }
        if self.moves:  # after which a root that is not stored counts as dropped
            changes[ROOT] = self.accounts.get(ROOT)
        if changes or self.moves:
            metadata = metadata_of(changes) | moves_metadata(self.moves)
            session.commit({}, metadata)
        session.last_commit = session.shared.store.last_commit
        return Done()


@run_command.register
def _create_user(command: CreateUser, session: SessionState) -> Result:
    edit = _Edit(session, "CREATE USER")
    edit.require("CREATE USER")
    for credentials in command.accounts:
        name = edit.name(credentials.account)
        if name in edit.accounts:
            edit.fail(name, command.if_not_exists)
        else:
            account = Account(*AccountName.split(name), locked=bool(command.locked))
            edit.accounts[name] = account.with_password(credentials.password or "")
    return edit.commit()


@run_command.register
def _alter_user(command: AlterUser, session: SessionState) -> Result:
    edit = _Edit(session, "ALTER USER")
    for credentials in command.accounts:
        name = edit.name(credentials.account)
        if name != session.account or command.locked is not None:
            edit.require("CREATE USER")
        if name not in edit.accounts:
            edit.fail(name, command.if_exists)
            continue
        account = _with_credentials(edit.accounts[name], credentials)
        locked = account.locked if command.locked is None else command.locked
        edit.accounts[name] = replace(account, locked=locked)
    return edit.commit()


@run_command.register
def _drop_user(command: DropUser, session: SessionState) -> Result:
    edit = _Edit(session, "DROP USER")
    edit.require("CREATE USER")
    for name in map(edit.name, command.accounts):
        if edit.accounts.pop(name, None) is None:
            edit.fail(name, command.if_exists)
        else:
            # No account has an empty host.
            edit.moves.append((name, str(AccountName(AccountName.split(name).user, ""))))
    return edit.commit()


@run_command.register
def _rename_user(command: RenameUser, session: SessionState) -> Result:
    edit = _Edit(session, "RENAME USER")
    edit.require("CREATE USER")
    for old, new in [(edit.name(old), edit.name(new)) for old, new in command.pairs]:
        if old not in edit.accounts or new in edit.accounts:
            edit.fail(old)
        else:
            user, host = AccountName.split(new)
            edit.accounts[new] = replace(edit.accounts.pop(old), user=user, host=host)
            edit.moves.append((old, new))
    return edit.commit()


@run_command.register
def _grant(command: Grant, session: SessionState) -> Result:
    edit = _Edit(session, "GRANT")
    database, table, privileges = _grantable(session, command.rights)
    if routine := routine_named(table):
        if session.shared.catalog.routine(routine[0], database, routine[1]) is None:
            raise NO_SUCH_ROUTINE(routine[0], f"{database}.{routine[1]}")
    elif (
        table
        and session.shared.catalog.find(database, table) is None
        and "CREATE" not in privileges
    ):
        raise errors.NO_SUCH_TABLE(database, table)
    for name in map(edit.name, command.accounts):
        account = edit.accounts.get(name)
        if account is None:
            raise admin.GRANT_CREATES_NO_ACCOUNT()
        held = account.granted(database, table)
        edit.accounts[name] = account.with_grant(database, table, held | privileges)
    return edit.commit()


@run_command.register
def _revoke(command: Revoke, session: SessionState) -> Result:
    edit = _Edit(session, "REVOKE")
    if command.rights is None:
        edit.require("CREATE USER")
    place = None if command.rights is None else _grantable(session, command.rights)
    for name in map(edit.name, command.accounts):
        account = edit.accounts.get(name)
        if account is None:
            _excuse(session, admin.NO_SUCH_GRANT(*AccountName.split(name)), command.ignore_unknown)
        elif place is None:
            edit.accounts[name] = replace(account, grants={})
        else:
            database, table, privileges = place
            held = account.granted(database, table)
            if not held and (routine := routine_named(table)):
                error = NO_ROUTINE_GRANT(account.user, account.host, routine[1])
                _excuse(session, error, command.if_exists)
            elif database and not held:
                kind = admin.NO_SUCH_TABLE_GRANT if table else admin.NO_SUCH_GRANT
                _excuse(session, kind(account.user, account.host, table), command.if_exists)
            edit.accounts[name] = account.with_grant(database, table, held - privileges)
    return edit.commit()


@run_command.register
def _show_grants(command: ShowGrants, session: SessionState) -> Result:
    account = _shown_account(session, command.account)
    rows = [(_grant_text(account, *grant),) for grant in account.each_grant()]
    return ResultSet((ResultColumn(f"Grants for {account.name}", _TEXT),), rows)


@run_command.register
def _show_create_user(command: ShowCreateUser, session: SessionState) -> Result:
    account = _shown_account(session, command.account)
    # As in MySQL when the hash is withheld, the text is then no valid statement: running it
    # must not make the account again with no password.
    secret = " AS <secret>" if account.sha2_hash else ""
    text = (
        f"CREATE USER {_backticked(account)} IDENTIFIED WITH '{PLUGINS[0]}'{secret} REQUIRE NONE "
        f"PASSWORD EXPIRE DEFAULT ACCOUNT {'LOCK' if account.locked else 'UNLOCK'}"
    )
    return ResultSet((ResultColumn(f"CREATE USER for {account.name}", _TEXT),), [(text,)])


def _with_credentials(account: Account, credentials: AuthOption) -> Account:
    if credentials.replaces is not None:
        claimed = account.with_password(credentials.replaces)
        if not compare_digest(claimed.sha2_hash, account.sha2_hash):
            raise admin.WRONG_CURRENT_PASSWORD()
    return account if credentials.password is None else account.with_password(credentials.password)


def _excuse(session: SessionState, error: SqlError, excused: bool) -> None:
    if not excused:
        raise error
    session.warn(error)


def _all_privileges(database: str, table: str) -> frozenset[str]:
    if routine_named(table):
        return ROUTINE_PRIVILEGES
    levels = ("table",) if table else ("table", "database") if database else PRIVILEGES.values()
    return frozenset(name for name, level in PRIVILEGES.items() if level in levels)


def _grantable(session: SessionState, rights: Rights) -> tuple[str, str, frozenset[str]]:
    """The database, table and privileges that are meant, if the session may pass them on."""
    database = session.settings.database if rights.database is None else rights.database
    if database is None:
        raise errors.NO_DATABASE()
    table, privileges = rights.table, rights.privileges
    possible = _all_privileges(database, table)
    if "ALL" in privileges:
        privileges = privileges - {"ALL"} | possible
    if misplaced := privileges - possible - {GRANT_OPTION}:
        kind = admin.NOT_A_TABLE_PRIVILEGE if table else admin.NOT_A_DATABASE_PRIVILEGE
        raise kind(min(misplaced))
    grantor = session.shared.accounts.rights_of(session.account)
    held = grantor.privileges(database, table)
    if not table and ("%" in database or "_" in database or "\\" in database):
        # A pattern can match another pattern's text and yet cover fewer databases: `a_` and `a%`.
        held = grantor.privileges() | grantor.granted(database, "")
    if lacking := (privileges | {GRANT_OPTION}) - held:
        if not database:
            raise admin.PRIVILEGE_NEEDED(min(lacking))
        if routine := routine_named(table):
            raise ROUTINE_DENIED("grant", grantor.quoted, database, routine[1])
        if table:
            raise admin.TABLE_DENIED("GRANT", grantor.quoted, table)
        raise admin.DATABASE_DENIED(grantor.quoted, database)
    return database, table, privileges


def _shown_account(session: SessionState, given: AccountName | None) -> Account:
    accounts = session.shared.accounts
    name = session.account if given is None else str(given)
    if name != session.account and not accounts.rights_of(session.account).sees_accounts:
        raise admin.PRIVILEGE_NEEDED("CREATE USER")
    if name not in accounts.by_name:
        raise admin.NO_SUCH_GRANT(*AccountName.split(name))
    return accounts.by_name[name]


def _backticked(account: Account) -> str:
    return f"{quote_name(account.user)}@{quote_name(account.host)}"


def _grant_text(account: Account, database: str, table: str, held: frozenset[str]) -> str:
    names: Iterable[str] = [name for name in PRIVILEGES if name in held] or ["USAGE"]
    if held >= _all_privileges(database, table) and not routine_named(table):
        names = ["ALL PRIVILEGES"]
    place = ".".join(quote_name(name) if name else "*" for name in (database, table))
    if routine := routine_named(table):
        place = f"{routine[0]} {quote_name(database)}.{quote_name(routine[1])}"
    option = " WITH GRANT OPTION" if GRANT_OPTION in held else ""
    return f"GRANT {', '.join(names)} ON {place} TO {_backticked(account)}{option}"
