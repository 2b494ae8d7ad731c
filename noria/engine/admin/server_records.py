"""What information_schema and SHOW say about the server, its sessions and its accounts."""

from collections.abc import Iterator
from time import monotonic

from noria.engine.admin.catalog_records import Record, yes_or_no
from noria.engine.state import SessionState
from noria.schema import routine_named
from noria.sql.commands.accounts import (
    GRANT_OPTION,
    PLUGINS,
    PRIVILEGES,
    AccountName,
    without_passwords,
)
from noria.sql.parsing.keywords import INTERVAL_UNITS, RESERVED, SELECT_OPTIONS
from noria.sql.parsing.statements import opening_words
from noria.values.temporal.datetimes import zone_names
from noria.values.text.collations import CHARSETS, COLLATIONS

MAX_STATEMENT_SHOWN = 65535


def character_sets(session: SessionState) -> Iterator[Record]:
    for name, charset in sorted(CHARSETS.items()):
        yield {
            "CHARACTER_SET_NAME": name,
            "DEFAULT_COLLATE_NAME": charset.default_collation,
            "DESCRIPTION": charset.description,
            "MAXLEN": charset.max_bytes,
        }


def collations(session: SessionState) -> Iterator[Record]:
    for name, collation in sorted(COLLATIONS.items()):
        yield {
            "COLLATION_NAME": name,
            "CHARACTER_SET_NAME": collation.charset,
            "ID": collation.id,
            "IS_DEFAULT": "Yes" if CHARSETS[collation.charset].default_collation == name else "",
            "IS_COMPILED": "Yes",
            "SORTLEN": collation.sort_length,
            "PAD_ATTRIBUTE": "PAD SPACE" if collation.pad else "NO PAD",
        }


def engines(session: SessionState) -> Iterator[Record]:
    yield {
        "ENGINE": "InnoDB",
        "SUPPORT": "DEFAULT",
        "COMMENT": "Noria's only engine, under the name that clients look for",
        "TRANSACTIONS": "YES",
        "XA": "NO",
        "SAVEPOINTS": "YES",
    }


def keywords(session: SessionState) -> Iterator[Record]:
    for word in sorted(RESERVED | INTERVAL_UNITS | SELECT_OPTIONS | opening_words()):
        yield {"WORD": word, "RESERVED": int(word in RESERVED)}


def time_zones(session: SessionState) -> Iterator[Record]:
    """Installers look here to learn whether the server knows zones by name."""
    for number, name in enumerate(sorted(zone_names().values()), 1):
        yield {"Name": name, "Time_zone_id": number}


def plugins(session: SessionState) -> Iterator[Record]:
    kinds = {**dict.fromkeys(PLUGINS, "AUTHENTICATION"), "InnoDB": "STORAGE ENGINE"}
    for name, kind in kinds.items():
        yield {
            "PLUGIN_NAME": name,
            "PLUGIN_STATUS": "ACTIVE",
            "PLUGIN_TYPE": kind,
            "LOAD_OPTION": "FORCE",
        }


def processes(session: SessionState) -> Iterator[Record]:
    sees_all = "PROCESS" in session.shared.accounts.rights_of(session.account).privileges()
    for other in list(session.shared.sessions.values()):
        if sees_all or other.login_account == session.account:
            running = other.running
            yield {
                "ID": other.id,
                "USER": AccountName.split(other.login_account).user,
                "HOST": other.host,
                "DB": other.settings.database,
                "COMMAND": "Sleep" if running is None else "Query",
                "TIME": int(monotonic() - other.frame.started),
                "STATE": "" if running is None else other.frame.state,
                "INFO": running
                and without_passwords(running[:MAX_STATEMENT_SHOWN].decode(errors="replace")),
            }


def user_privileges(session: SessionState) -> Iterator[Record]:
    return (record for record in _privileges(session) if not record["TABLE_SCHEMA"])


def schema_privileges(session: SessionState) -> Iterator[Record]:
    records = _privileges(session)
    return (record for record in records if record["TABLE_SCHEMA"] and not record["TABLE_NAME"])


def table_privileges(session: SessionState) -> Iterator[Record]:
    return (record for record in _privileges(session) if record["TABLE_NAME"])


def _privileges(session: SessionState) -> Iterator[Record]:
    accounts = session.shared.accounts
    own = accounts.rights_of(session.account)
    for account in list(accounts.by_name.values()) if own.sees_accounts else [own]:
        for database, table, held in account.each_grant():
            if routine_named(table):
                continue
            for privilege in [name for name in PRIVILEGES if name in held] or ["USAGE"]:
                yield {
                    "GRANTEE": account.quoted,
                    "TABLE_CATALOG": "def",
                    "TABLE_SCHEMA": database,
                    "TABLE_NAME": table,
                    "PRIVILEGE_TYPE": privilege,
                    "IS_GRANTABLE": yes_or_no(GRANT_OPTION in held),
                }
