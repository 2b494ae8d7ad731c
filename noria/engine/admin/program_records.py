"""information_schema's records of routines and triggers."""

from collections.abc import Iterator
from datetime import UTC, datetime

from noria.engine.admin.catalog_records import Record, type_record, yes_or_no
from noria.engine.state import SessionState
from noria.engine.variables.domains import sql_mode_text
from noria.schema import Routine, StoredProgram, Table
from noria.sql.statements import routine_privilege
from noria.values.declarations import describe
from noria.values.temporal.datetimes import convert_zone
from noria.values.types import SqlType, Value

_ROUTINE_PRIVILEGES = "EXECUTE", "ALTER ROUTINE", "CREATE ROUTINE"


def sees_body(session: SessionState, routine: Routine) -> bool:
    account = session.shared.accounts.rights_of(session.account)
    return routine.definer == session.account or "SELECT" in account.privileges()


def sees(session: SessionState, routine: Routine) -> bool:
    need = routine_privilege("", routine.kind, routine.database, routine.name)
    held = session.shared.accounts.rights_of(session.account).privileges(need.database, need.table)
    return not held.isdisjoint(_ROUTINE_PRIVILEGES) or sees_body(session, routine)


def moment(session: SessionState, seconds: float) -> Value:
    utc = datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None)
    return convert_zone(utc, "+00:00", session.settings.time_zone)


def context(program: StoredProgram) -> Record:
    return {
        "DEFINER": program.definer,
        "SQL_MODE": sql_mode_text(program.sql_mode),
        "CHARACTER_SET_CLIENT": "utf8mb4",  # which can spell any text that the catalog keeps
        "COLLATION_CONNECTION": program.collation,
        "DATABASE_COLLATION": program.database_collation,
    }


def routines(session: SessionState) -> Iterator[Record]:
    for routine in _visible_routines(session):
        yield {
            **context(routine),
            **_type(routine.returns),
            "SPECIFIC_NAME": routine.name,
            "ROUTINE_CATALOG": "def",
            "ROUTINE_SCHEMA": routine.database,
            "ROUTINE_NAME": routine.name,
            "ROUTINE_TYPE": routine.kind,
            "ROUTINE_BODY": "SQL",
            "ROUTINE_DEFINITION": routine.body if sees_body(session, routine) else None,
            "EXTERNAL_LANGUAGE": "SQL",
            "PARAMETER_STYLE": "SQL",
            "IS_DETERMINISTIC": yes_or_no(routine.deterministic),
            "SQL_DATA_ACCESS": routine.data_access,
            "SECURITY_TYPE": routine.security,
            "CREATED": moment(session, routine.created),
            "LAST_ALTERED": moment(session, routine.altered),
            "ROUTINE_COMMENT": routine.comment,
        }


def parameters(session: SessionState) -> Iterator[Record]:
    for routine in _visible_routines(session):
        common = {
            "SPECIFIC_CATALOG": "def",
            "SPECIFIC_SCHEMA": routine.database,
            "SPECIFIC_NAME": routine.name,
            "ROUTINE_TYPE": routine.kind,
        }
        if routine.returns is not None:
            yield {**common, **_type(routine.returns), "ORDINAL_POSITION": 0}
        for position, parameter in enumerate(routine.parameters, 1):
            yield {
                **common,
                **_type(parameter.type),
                "ORDINAL_POSITION": position,
                "PARAMETER_MODE": parameter.mode,
                "PARAMETER_NAME": parameter.name,
            }


def triggers(session: SessionState, table: Table) -> Iterator[Record]:
    account = session.shared.accounts.rights_of(session.account)
    if not table.triggers or "TRIGGER" not in account.privileges(table.database, table.name):
        return
    for event in "INSERT", "UPDATE", "DELETE":
        for timing in "BEFORE", "AFTER":
            for order, trigger in enumerate(table.triggers_on.get((timing, event), ()), 1):
                yield {
                    **context(trigger),
                    "TRIGGER_CATALOG": "def",
                    "TRIGGER_SCHEMA": table.database,
                    "TRIGGER_NAME": trigger.name,
                    "EVENT_MANIPULATION": event,
                    "EVENT_OBJECT_CATALOG": "def",
                    "EVENT_OBJECT_SCHEMA": table.database,
                    "EVENT_OBJECT_TABLE": table.name,
                    "ACTION_ORDER": order,
                    "ACTION_STATEMENT": trigger.body,
                    "ACTION_ORIENTATION": "ROW",
                    "ACTION_TIMING": timing,
                    "ACTION_REFERENCE_OLD_ROW": "OLD",
                    "ACTION_REFERENCE_NEW_ROW": "NEW",
                    "CREATED": moment(session, trigger.created),
                }


def _visible_routines(session: SessionState) -> list[Routine]:
    found = [each for each in session.shared.catalog.routines() if sees(session, each)]
    return sorted(found, key=lambda each: (each.database, each.kind, each.name.lower()))


def _type(type: SqlType | None) -> Record:
    if type is None:
        return {"DATA_TYPE": ""}
    return {**type_record(type), "DTD_IDENTIFIER": describe(type)}
