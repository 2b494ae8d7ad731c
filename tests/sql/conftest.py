import pytest

from noria.schema import Index, IndexPart, SqlView, Table, TableColumn
from noria.sql.templates import Templates
from noria.values import types
from noria.values.declarations import declared_type
from noria.values.settings import Settings


def make_table(number, name, **declared):
    columns = tuple(
        TableColumn(column, slot, declared_type(*type, False, types.DEFAULT_COLLATION, slot > 0))
        for slot, (column, type) in enumerate(declared.items())
    )
    primary = Index(0, "PRIMARY", (IndexPart(0),), unique=True)
    return Table(number, "d", name, columns, len(columns), primary)


INT, TEXT = ("INT", ()), ("VARCHAR", (20,))
RELATIONS = {
    "t": make_table(1, "t", id=INT, a=INT, b=INT, s=TEXT, j=("JSON", ())),
    "u": make_table(2, "u", id=INT, a=INT, c=INT),
    "v": SqlView("d", "v", "SELECT id, a + 1 FROM t WHERE b > 5", ("id", "next"), "d"),
    "circle": SqlView("d", "circle", "SELECT * FROM circle", (), "d"),
}


class Catalog:
    def has_database(self, name):
        return True

    def routine(self, kind, database, name):
        return None

    def find(self, database, name):
        return RELATIONS.get(name) if database == "d" else None


@pytest.fixture
def make_templates():
    def make(discard=lambda bound: None, capacity=100, **settings):
        return Templates(Catalog(), Settings("d", **settings), lambda b: b, discard, capacity)

    return make


@pytest.fixture
def lookup(make_templates):
    templates = make_templates()
    return lambda sql: templates.lookup(sql.encode(), lambda _: types.BIGINT)
