"""MySQL's status counters. Those that mean nothing here, such as InnoDB's pages, are left out."""

import re
from collections import Counter
from functools import cache

from noria.sql.commands.show import ShowList, ShowVariables
from noria.sql.commands.transactions import End
from noria.sql.statements import Command, Delete, Insert, Query, Statement, Update

# By class, where MySQL's name is not the class's own in snake case.
_NAMES = {
    "AlterDatabase": "alter_db",
    "CreateDatabase": "create_db",
    "Deallocate": "dealloc_sql",
    "DropDatabase": "drop_db",
    "DropTables": "drop_table",
    "DropViews": "drop_view",
    "Execute": "execute_sql",
    "LoadData": "load",
    "Prepare": "prepare_sql",
    "RenameTables": "rename_table",
    "Set": "set_option",
    "SetOptions": "set_option",
    "ShowCreateDatabase": "show_create_db",
    "TruncateTable": "truncate",
    "Use": "change_db",
}
_SHOWN = {"COLUMNS": "fields", "INDEX": "keys", "COLLATION": "collations"}
_USUAL_STATEMENTS = """select insert insert_select replace replace_select update update_multi
    delete delete_multi load begin commit rollback set_option"""

ZEROS = dict.fromkeys(
    [
        "Aborted_clients",
        "Aborted_connects",
        "Bytes_received",
        "Bytes_sent",
        "Connection_errors_max_connections",
        "Connections",
        "Innodb_row_lock_time",
        "Innodb_row_lock_waits",
        "Max_used_connections",
        "Slow_queries",
        "Table_locks_waited",
        *(f"Com_{name}" for name in _USUAL_STATEMENTS.split()),
    ],
    0,
)
"""Monitoring tools expect to find these before the first is counted."""


def counter_of(statement: Statement) -> str:
    match statement:
        case Insert(source=source, replace=replace):
            name = "replace" if replace else "insert"
            name += "_select" if isinstance(source, Query) else ""
        case Update(targets=(_, _, *_)) | Delete(targets=(_, _, *_)):
            name = _name_of(type(statement).__name__) + "_multi"
        case End(commit=commit):
            name = "commit" if commit else "rollback"
        case ShowVariables(status=True):
            name = "show_status"
        case ShowList(subject=subject):
            name = "show_" + _SHOWN.get(subject, subject.lower().replace(" ", "_"))
        case _ if type(statement) is Command:  # the server that it is sent on to counts it
            return ""
        case _:
            name = _name_of(type(statement).__name__)
    return f"Com_{name}"


@cache
def _name_of(class_name: str) -> str:
    return _NAMES.get(class_name) or re.sub("(?<=.)(?=[A-Z])", "_", class_name).lower()


def with_questions(counters: Counter[str]) -> dict[str, int]:
    total = sum(count for name, count in counters.items() if name.startswith("Com_"))
    counters.pop("", None)
    return {**counters, "Queries": total, "Questions": total}
