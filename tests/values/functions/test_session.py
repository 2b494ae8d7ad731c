from types import SimpleNamespace

from noria.values import types
from noria.values.compiler import compile_value
from noria.values.expressions import Column, Parameter
from noria.values.settings import Settings
from tests.values.functions.calling import build

SESSION = Parameter(0, types.NULL)


def test_an_assignment_is_made_for_each_row():
    session = SimpleNamespace(variables=SimpleNamespace(user={}), settings=Settings())
    call = build("SET VARIABLE", SESSION, Column(0, types.BIGINT), options=("n",))
    assign = compile_value(call)([session])
    assert [assign((1,)), assign((None,))] == [1, None]
    assert session.variables.user == {"n": None}


def test_sleep_waits_for_each_row_and_not_when_it_is_bound():
    waits = []
    sleep = compile_value(build("SLEEP", SESSION, "0.5"))([SimpleNamespace(sleep=waits.append)])
    assert waits == []
    assert [sleep(()), sleep(())] == [0, 0]
    assert waits == [0.5, 0.5]


def test_last_insert_id_is_unsigned():
    session = SimpleNamespace()
    compile_value(build("SET LAST_INSERT_ID", SESSION, -1))([session])(())
    assert session.last_insert_id == 2**64 - 1
