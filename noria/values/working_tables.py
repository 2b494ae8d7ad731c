"""Values on their way into a table that a query makes for itself, as a recursion does."""

from collections.abc import Callable

from noria.values.coercion.storing import Adjusted, storer
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import implements
from noria.values.settings import Settings
from noria.values.types import SqlType, Value


def stored(value: Expr, type: SqlType, column_name: str, settings: Settings) -> Expr:
    """The value as a column of this type would hold it."""
    return Call("STORED", (value,), type, (column_name, settings))


@implements("STORED")
def _stored(call: Call) -> Callable[[Value], Value]:
    name, settings = call.options
    assert isinstance(name, str) and isinstance(settings, Settings)
    store = storer(call.type, name, settings, call.arguments[0].type)

    def fit(value: Value) -> Value:
        try:
            return store(value, 1)
        except Adjusted as adjusted:
            if settings.strict:
                raise
            return adjusted.value

    return fit
