"""Calls a SQL function on Python values, and gives the result as a client would read it."""

from noria.errors import SqlError
from noria.values import functions
from noria.values.coercion import casts
from noria.values.compiler import compile_value, evaluate
from noria.values.expressions import Column, Constant, Expr
from noria.values.rendering import text_renderer
from noria.values.settings import Settings

DEFAULTS = Settings()


def build(name, *arguments, options=(), settings=DEFAULTS):
    literals = [
        each if isinstance(each, Expr) else Constant(each, casts.type_of(each, settings))
        for each in arguments
    ]
    return functions.call(name, literals, settings, options)


def result(name, *arguments, options=(), settings=DEFAULTS):
    """The text of the result, None for NULL, or the number of the error."""
    try:
        expression = build(name, *arguments, options=options, settings=settings)
        value = evaluate(expression)
    except SqlError as error:
        return error.code
    return None if value is None else text_renderer(expression.type)(value)


def over_column(name, type, values, *arguments):
    function = compile_value(build(name, Column(0, type), *arguments))(())
    return [function((value,)) for value in values]
