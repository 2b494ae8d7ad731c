"""Format 2, spelled out as docs/storage.md gives it. Existing data directories depend on this."""

from datetime import date
from unittest.mock import ANY

from msgspec.msgpack import decode

from noria.storage import log
from noria.values import types
from tests.storage.model import INT, index, inserts, make_table


def test_a_commit_writes_the_documented_keys_and_values(store, monkeypatch):
    monkeypatch.setattr(log, "time_ns", lambda: 5000)
    table = make_table(store.new_id(), (INT, types.DATE), indexes=[index(store.new_id(), 1)])
    store.register(table)
    store.commit(inserts(table, [(store.reserve_ids(table, 7), date(1, 1, 9))]), "ann", {"a": b"1"})

    stored = dict(store._backend.items(b"", b"\xff", 100))
    assert stored.pop(b"ma") == b"1"
    prefix, one, day = b"t\0\0\0\1", b"\x80\0\0\0\0\0\0\0\1", b"\1\0\0\x09"
    row, counters = [1, "0001-01-09"], [1, 7, 0, 1]
    layout = [[[0, ANY, None, None, False]], {2: [[1, ANY, None, None, False]]}, 0]
    changes = {1: [".d", [[None, row]]]}
    record = [1, 5, 0, "ann", changes, {"a": b"1"}, {1: counters}, 2, {1: layout}, False, 2]
    assert {key: decode(value) for key, value in stored.items()} == {
        b"f": 2,
        b"i": 2,
        prefix + b"c": counters,
        prefix + b"d": layout,
        prefix + b"i\0\0\0\2" + day + one: [9, "0001-01-09", 1],
        prefix + b"r" + one: row,
        b"z\0\0\0\0\0\0\0\1": record,
    }
    key_type = decode(stored[prefix + b"d"])[0][0][1]
    assert key_type.items() >= {"kind": "integer", "name": "bigint", "unsigned": False}.items()
