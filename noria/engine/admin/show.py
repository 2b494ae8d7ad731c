"""SHOW and DESCRIBE: information_schema's records under other headings, and CREATE statements."""

from collections.abc import Iterable
from functools import lru_cache

from noria import errors
from noria.engine.admin import catalog_records as catalog
from noria.engine.admin.catalog_records import Record, Relation
from noria.engine.admin.information_schema import records_of
from noria.engine.admin.layouts import LAYOUTS, columns_of, virtual_table
from noria.engine.admin.performance_records import shown_variable
from noria.engine.admin.session_values import session_value
from noria.engine.catalog.accounts import ACCOUNTS_DATABASE, READ_ONLY_SCHEMAS, matches_like
from noria.engine.catalog.create_statements import (
    create_table_text,
    create_view_text,
    in_sql_mode,
    is_default_collation,
)
from noria.engine.results import Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.engine.variables.table import VARIABLES, Scope
from noria.errors import admin
from noria.schema import SqlView, Table
from noria.sql.binder import bind_row_expression
from noria.sql.commands.accounts import PRIVILEGES
from noria.sql.commands.show import (
    ShowCreateDatabase,
    ShowCreateTable,
    ShowList,
    ShowPrivileges,
    ShowVariables,
    ShowWarnings,
)
from noria.sql.names import TableName, quote_name
from noria.sql.statements import RequiredPrivilege, ResultColumn
from noria.values.compiler import compile_predicate
from noria.values.evaluation import MOST_LISTED
from noria.values.text.collations import COLLATIONS
from noria.values.types import DEFAULT_COLLATION, Row

BRIEF_STATEMENT_LENGTH = 100

_CONTEXT = "character_set_client,collation_connection,Database Collation=DATABASE_COLLATION"
_ROUTINES = (
    "ROUTINES",
    "Db=ROUTINE_SCHEMA,Name=ROUTINE_NAME,Type=ROUTINE_TYPE,Language=EXTERNAL_LANGUAGE,Definer,"
    f"Modified=LAST_ALTERED,Created,Security_type,Comment=ROUTINE_COMMENT,{_CONTEXT}",
)
# For each subject: information_schema's table, and the headings. A heading is followed by its
# column unless that has the same name. Those with a star appear only in SHOW FULL.
_LISTS = {
    "DATABASES": ("SCHEMATA", "Database=SCHEMA_NAME"),
    "TABLES": ("TABLES", "Tables_in_=TABLE_NAME,*Table_type"),
    "TABLE STATUS": (
        "TABLES",
        "Name=TABLE_NAME,Engine,Version,Row_format,Rows=TABLE_ROWS,Avg_row_length,Data_length,"
        "Max_data_length,Index_length,Data_free,Auto_increment,Create_time,Update_time,Check_time,"
        "Collation=TABLE_COLLATION,Checksum,Create_options,Comment=TABLE_COMMENT",
    ),
    "COLUMNS": (
        "COLUMNS",
        "Field=COLUMN_NAME,Type=COLUMN_TYPE,*Collation=COLLATION_NAME,Null=IS_NULLABLE,"
        "Key=COLUMN_KEY,Default=COLUMN_DEFAULT,Extra,*Privileges,*Comment=COLUMN_COMMENT",
    ),
    "INDEX": (
        "STATISTICS",
        "Table=TABLE_NAME,Non_unique,Key_name=INDEX_NAME,Seq_in_index,Column_name,Collation,"
        "Cardinality,Sub_part,Packed,Null=NULLABLE,Index_type,Comment,Index_comment,"
        "Visible=IS_VISIBLE,Expression",
    ),
    "ENGINES": ("ENGINES", "Engine,Support,Comment,Transactions,XA,Savepoints"),
    "COLLATION": (
        "COLLATIONS",
        "Collation=COLLATION_NAME,Charset=CHARACTER_SET_NAME,Id,Default=IS_DEFAULT,"
        "Compiled=IS_COMPILED,Sortlen,Pad_attribute",
    ),
    "CHARACTER SET": (
        "CHARACTER_SETS",
        "Charset=CHARACTER_SET_NAME,Description,Default collation=DEFAULT_COLLATE_NAME,Maxlen",
    ),
    "PLUGINS": (
        "PLUGINS",
        "Name=PLUGIN_NAME,Status=PLUGIN_STATUS,Type=PLUGIN_TYPE,Library=PLUGIN_LIBRARY,"
        "License=PLUGIN_LICENSE",
    ),
    "PROCESSLIST": ("PROCESSLIST", "Id,User,Host,db,Command,Time,State,Info"),
    "TRIGGERS": (
        "TRIGGERS",
        "Trigger=TRIGGER_NAME,Event=EVENT_MANIPULATION,Table=EVENT_OBJECT_TABLE,"
        f"Statement=ACTION_STATEMENT,Timing=ACTION_TIMING,Created,sql_mode,Definer,{_CONTEXT}",
    ),
    "EVENTS": (
        "EVENTS",
        "Db=EVENT_SCHEMA,Name=EVENT_NAME,Definer,Time zone=TIME_ZONE,Type=EVENT_TYPE,"
        "Execute at=EXECUTE_AT,Interval value=INTERVAL_VALUE,Interval field=INTERVAL_FIELD,"
        f"Starts,Ends,Status,Originator,{_CONTEXT}",
    ),
    "FUNCTION STATUS": _ROUTINES,
    "PROCEDURE STATUS": _ROUTINES,
}
_LIKE_COLUMNS = {"ROUTINES": 1, "TRIGGERS": 2}
"""LIKE tests the first column of the other lists."""


def headings(layout: str) -> tuple[ResultColumn, ...]:
    """Result columns from a layout, in which `~` stands for a space."""
    return tuple(ResultColumn(name.replace("~", " "), type) for name, type in columns_of(layout))


_VARIABLES = headings("Variable_name Value:long")
_WARNINGS = headings("Level Code:count Message:long")
_PRIVILEGES = headings("Privilege Context Comment")
_LEVELS = {"table": "Tables", "database": "Databases", "global": "Server Admin"}
_CREATE_TABLE = headings("Table Create~Table:long")
_CREATE_VIEW = headings("View Create~View:long character_set_client collation_connection")
_CREATE_DATABASE = headings("Database Create~Database:long")


@run_command.register
def _show_list(command: ShowList, session: SessionState) -> Result:
    columns, names = _columns(command.subject, command.full)
    rows = [tuple(map(record.get, names)) for record in _records(command, session)]
    suffix = "" if command.like is None else f" ({command.like})"
    if command.subject == "TABLES":
        suffix = _database(session, command.database) + suffix
    if command.subject in ("TABLES", "DATABASES"):
        columns = (ResultColumn(columns[0].name + suffix, columns[0].type), *columns[1:])
    if command.subject == "PROCESSLIST" and not command.full:
        rows = [(*row[:-1], row[-1] and row[-1][:BRIEF_STATEMENT_LENGTH]) for row in rows]
    if command.like is not None:
        at = _LIKE_COLUMNS.get(_LISTS[command.subject][0], 0)
        fold = (
            str if names[at] in ("SCHEMA_NAME", "TABLE_NAME", "EVENT_OBJECT_TABLE") else str.lower
        )
        rows = [row for row in rows if matches_like(fold(command.like), fold(str(row[at])))]
    return _where(session, command.where, columns, rows)


@run_command.register
def _show_variables(command: ShowVariables, session: SessionState) -> Result:
    pattern = "%" if command.like is None else command.like.lower()
    if command.status:
        status = (session.shared.status() | session.client.status()).items()
        rows = [(name, str(value)) for name, value in status if matches_like(pattern, name.lower())]
        rows.sort()
    else:
        rows = [
            (name, shown_variable(session, variable, command.is_global))
            for name, variable in VARIABLES.items()
            if matches_like(pattern, name)
            and not (command.is_global and variable.scope is Scope.SESSION)
        ]
    return _where(session, command.where, _VARIABLES, list(rows))


@run_command.register
def _show_privileges(command: ShowPrivileges, session: SessionState) -> Result:
    rows = [(name.capitalize(), _LEVELS[level], "") for name, level in PRIVILEGES.items()]
    return ResultSet(_PRIVILEGES, [*rows, ("Grant option", "Databases,Tables", "")])


@run_command.register
def _show_warnings(command: ShowWarnings, session: SessionState) -> Result:
    session.warnings[:] = session.previous.warnings  # they stay for the next statement too
    rows = [row for row in session.warnings if not command.errors_only or row[0] == "Error"]
    if command.count_only:
        kind = "error" if command.errors_only else "warning"
        return ResultSet(headings(f"@@session.{kind}_count:count"), [(len(rows),)])
    return ResultSet(_WARNINGS, rows[command.offset : MOST_LISTED][: command.count])


@run_command.register
def _show_create_table(command: ShowCreateTable, session: SessionState) -> Result:
    relation = _relation(session, *command.table)
    if isinstance(relation, SqlView):
        for privilege in ("SELECT", "SHOW VIEW"):
            need = RequiredPrivilege(privilege, relation.database, relation.name)
            session.shared.accounts.check(session.account, need)
        text = in_sql_mode(create_view_text(relation), session.settings.sql_mode)
        collation = relation.collation or DEFAULT_COLLATION
        return ResultSet(_CREATE_VIEW, [(relation.name, text, "utf8mb4", collation)])
    if command.must_be_view:
        raise admin.NOT_A_VIEW(relation.database, relation.name)
    text = create_table_text(
        relation, catalog.next_id(session, relation) or 1, session.settings.time_zone
    )
    return ResultSet(_CREATE_TABLE, [(relation.name, in_sql_mode(text, session.settings.sql_mode))])


@run_command.register
def _show_create_database(command: ShowCreateDatabase, session: SessionState) -> Result:
    name = usable_database(session, command.name)
    collation = COLLATIONS[catalog.database_collation(session, name)]
    guard = "/*!32312 IF NOT EXISTS*/ " if command.if_not_exists else ""
    options = f"DEFAULT CHARACTER SET {collation.charset}"
    if not is_default_collation(collation.name):
        options += f" COLLATE {collation.name}"
    text = f"CREATE DATABASE {guard}{quote_name(name)} /*!40100 {options} */"
    return ResultSet(_CREATE_DATABASE, [(name, text)])


def usable_database(session: SessionState, name: str) -> str:
    """Rights are checked first, so that the error does not tell whether the database exists."""
    if name.lower() in READ_ONLY_SCHEMAS:
        return name.lower()
    session.shared.accounts.check_use(session.account, name)
    if name != ACCOUNTS_DATABASE and name not in session.shared.catalog.databases:
        raise errors.UNKNOWN_DATABASE(name)
    return name


def _database(session: SessionState, given: str | None) -> str:
    name = session.settings.database if given is None else given
    if name is None:
        raise errors.NO_DATABASE()
    return name


def _relation(session: SessionState, given: str | None, name: str) -> Relation:
    database = _database(session, given)
    if (temporary := session.temporary_table(TableName(database, name))) is not None:
        return temporary
    account = session.shared.accounts.rights_of(session.account)
    if not account.sees(database, name):
        raise admin.TABLE_DENIED("SELECT", account.quoted, name)
    relation = session.shared.catalog.find(usable_database(session, database), name)
    if relation is None:
        raise errors.NO_SUCH_TABLE(database, name)
    return relation


def _records(command: ShowList, session: SessionState) -> Iterable[Record]:
    source = _LISTS[command.subject][0]
    if command.table is not None:
        relation = _relation(session, command.database, command.table)
        if source == "COLUMNS":
            return catalog.columns(session, relation)
        return catalog.statistics(session, relation) if isinstance(relation, Table) else ()
    if source in ("TABLES", "TRIGGERS", "EVENTS"):
        database = usable_database(session, _database(session, command.database))
        if source == "TABLES":
            # Dump programs list the database that they are in, or read information_schema.
            is_named = command.subject == "TABLES" and command.database is not None
            relations = catalog.visible_relations(session, database, with_grant_tables=is_named)
            if command.subject == "TABLES":
                return map(catalog.table_kind, relations)
            return [record for each in relations for record in catalog.tables(session, each)]
        return [each for each in records_of(session, source) if each["TRIGGER_SCHEMA"] == database]
    if source == "ROUTINES":
        kind = command.subject.removesuffix(" STATUS")
        return [each for each in records_of(session, source) if each["ROUTINE_TYPE"] == kind]
    return records_of(session, source)


@lru_cache(maxsize=2 * len(_LISTS))
def _columns(subject: str, full: bool) -> tuple[tuple[ResultColumn, ...], list[str]]:
    """The result's columns, and the column of information_schema that each shows."""
    source, listed = _LISTS[subject]
    types = dict(columns_of(LAYOUTS[source]))
    columns, names = [], []
    for item in listed.split(","):
        if full or not item.startswith("*"):
            heading, _, name = item.removeprefix("*").partition("=")
            names.append(name or heading.upper())
            columns.append(ResultColumn(heading, types[names[-1]]))
    return tuple(columns), names


def _where(
    session: SessionState, condition: str | None, columns: tuple[ResultColumn, ...], rows: list[Row]
) -> ResultSet:
    if condition is not None:
        table = virtual_table(-1, "", "", [(column.name, column.type) for column in columns])
        expression, wanted = bind_row_expression(condition, table, session.settings)
        parameters = [session_value(session, each) for each in wanted]
        rows = list(filter(compile_predicate(expression)(parameters), rows))
    return ResultSet(columns, rows[: session.settings.sql_select_limit])
