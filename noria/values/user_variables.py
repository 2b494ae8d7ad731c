"""What a user variable holds: a value, and for some text its collation."""

from dataclasses import replace

from noria.values import types
from noria.values.coercion.casts import type_of
from noria.values.rendering import without_marks
from noria.values.settings import Settings
from noria.values.text.collations import IMPLICIT
from noria.values.types import Kind, SqlType, Value


class CollatedText(str):
    """Text from a column or from COLLATE, whose collation is not the connection's."""

    collation: str


def as_held(value: Value, type: SqlType, settings: Settings) -> Value:
    value, collation = without_marks(value, type), type.collation
    is_own = type.kind is Kind.TEXT and type.coercibility <= IMPLICIT
    if is_own and isinstance(value, str) and collation and collation != settings.collation:
        value = CollatedText(value)
        value.collation = collation
    return value


def held_value(held: Value) -> Value:
    return str(held) if type(held) is CollatedText else held


def held_type(held: Value, settings: Settings) -> SqlType:
    if type(held) is CollatedText:
        return replace(types.varchar(collation=held.collation), coercibility=IMPLICIT)
    return type_of(held, settings)
