"""What the tables of the `mysql` database say about accounts and their grants."""

from collections.abc import Iterator

from noria.engine.admin.catalog_records import Record
from noria.engine.admin.mysql_layouts import FLAGS, LIMITS
from noria.engine.catalog.accounts import Account
from noria.engine.state import SessionState
from noria.schema import routine_named
from noria.sql.commands.accounts import GRANT_OPTION, PLUGINS

_SET_MEMBERS = {GRANT_OPTION: "Grant", "CREATE VIEW": "Create View"}


def users(session: SessionState) -> Iterator[Record]:
    for account in _accounts(session):
        yield {
            **_grant(account, account.granted("", "")),
            **dict.fromkeys(("Create_tablespace_priv", "Create_role_priv", "Drop_role_priv"), "N"),
            **dict.fromkeys(("ssl_type", "ssl_cipher", "x509_issuer", "x509_subject"), ""),
            **dict.fromkeys(LIMITS, 0),
            "plugin": PLUGINS[0],
            # The hashes have no salt, so nobody is shown them.
            "authentication_string": "<secret>" if account.sha2_hash else "",
            "password_expired": "N",
            "account_locked": "Y" if account.locked else "N",
        }


def database_grants(session: SessionState) -> Iterator[Record]:
    for account in _accounts(session):
        for database, table, held in account.each_grant():
            if database and not table:
                yield {**_grant(account, held), "Db": database}


def table_grants(session: SessionState) -> Iterator[Record]:
    for account in _accounts(session):
        for database, table, held in account.each_grant():
            if table and not routine_named(table):
                names = filter(held.__contains__, FLAGS)
                yield {
                    **_grant(account, held),
                    "Db": database,
                    "Table_name": table,
                    "Grantor": "",
                    "Table_priv": ",".join(_SET_MEMBERS.get(n, n.capitalize()) for n in names),
                    "Column_priv": "",
                }


def routine_grants(session: SessionState) -> Iterator[Record]:
    for account in _accounts(session):
        for database, table, held in account.each_grant():
            if routine := routine_named(table):
                names = filter(held.__contains__, ("EXECUTE", "ALTER ROUTINE", GRANT_OPTION))
                yield {
                    **_grant(account, held),
                    "Db": database,
                    "Routine_type": routine[0],
                    "Routine_name": routine[1],
                    "Grantor": "",
                    "Proc_priv": ",".join(_SET_MEMBERS.get(n, n.title()) for n in names),
                }


def _accounts(session: SessionState) -> list[Account]:
    return sorted(session.shared.accounts.by_name.values(), key=lambda each: (each.host, each.user))


def _grant(account: Account, held: frozenset[str]) -> Record:
    flags = {flag: "Y" if name in held else "N" for name, flag in FLAGS.items()}
    return {"Host": account.host, "User": account.user, **flags}
