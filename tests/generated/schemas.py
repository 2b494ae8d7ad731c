"""Random tables, whose values come from ranges so small that joins and groups collide."""

from dataclasses import dataclass, field
from decimal import Decimal

from noria.values.rendering import sql_literal
from tests.generated.fragments import optional


@dataclass(frozen=True)
class Family:
    """Types whose values can be mixed in an expression without changing the result's type."""

    types: list
    values: list
    odd_keys: list = field(default_factory=list)
    """Literals that are only compared with: other spellings, other types, and near misses."""


def _decimals(text):
    return [Decimal(word) for word in text.split()]


_WORDS = ["a", "A", "á", "ab", "Ab", "b", "B", "ba", "c", ""]
_DAYS = ["2023-12-31", "2024-01-01", "2024-01-31", "2024-02-29", "2024-03-01"]

# Doubles are multiples of a quarter, so that sums are exact in any order.
FAMILIES = {
    "int": Family(
        ["INT", "INT", "BIGINT", "SMALLINT", "TINYINT", "MEDIUMINT"],
        [-1, 0, 1, 1, 2, 2, 3, 4],
        ["2", Decimal("1.0"), Decimal("1.5"), 3.0, 7, 3_000_000_000],
    ),
    "unsigned": Family(["INT UNSIGNED", "BIGINT UNSIGNED"], [0, 1, 2, 3, 4], [-1, "1"]),
    "decimal": Family(
        ["DECIMAL(6,2)", "DECIMAL(20,3)"],
        _decimals("-1.50 0.00 0.25 1.00 1.10 2.00"),
        [1, 2, *_decimals("1.1 0.2500 1.1004")],
    ),
    "double": Family(["DOUBLE", "FLOAT"], [-1.5, 0.0, 0.25, 1.0, 2.0], [1, Decimal("0.25")]),
    "text": Family(["VARCHAR(8)", "VARCHAR(8)", "CHAR(4)", "TEXT"], _WORDS, ["AB", "a ", "z"]),
    "general": Family(["VARCHAR(8) COLLATE utf8mb4_general_ci"], _WORDS, ["AB", "a "]),
    "unicode": Family(["VARCHAR(8) COLLATE utf8mb4_unicode_ci"], _WORDS, ["AB", "a "]),
    "exact": Family(["VARCHAR(8) COLLATE utf8mb4_bin"], _WORDS, ["AB", "a "]),
    "digits": Family(["VARCHAR(8)"], ["1", "01", "1.0", "2", "10"], [1, 2, Decimal("1.0")]),
    "binary": Family(["VARBINARY(4)", "BLOB"], [b"", b"a", b"A", b"a\0", b"\xff"]),
    "date": Family(["DATE"], _DAYS, ["2024-01-01 00:00:00", "2024-01-31 12:00:00"]),
    "datetime": Family(
        ["DATETIME", "DATETIME(3)", "TIMESTAMP"],
        [f"{day} {clock}" for day in _DAYS[:3] for clock in ("00:00:00", "23:59:59")],
        ["2024-01-01", "2024-01-01 00:00:00.5"],
    ),
    "time": Family(["TIME", "TIME(2)"], ["-01:00:00", "00:00:00", "09:30:00", "30:00:01"]),
    "year": Family(["YEAR"], [1999, 2000, 2023, 2024]),
    "enum": Family(["ENUM('new','open','done')"], ["new", "open", "done"], ["OPEN", "lost", 2]),
    "set": Family(["SET('x','y','z')"], ["", "x", "y", "x,y", "x,z"]),
    "bit": Family(["BIT(3)"], [0, 1, 2, 5]),
    "json": Family(["JSON"], ['{"a": 1}', '{"a": 2, "b": [1, 2]}', "[1, 2, 3]", '{"b": "x"}']),
}
NUMBERS = ("int", "unsigned", "decimal", "double")
CASELESS = ("text", "general", "unicode")
TEXTS = (*CASELESS, "exact")
# These keep their type and their order through MIN, COALESCE and UNION.
PLAIN = (*NUMBERS, *TEXTS, "digits", "binary", "date", "datetime", "time")
SORTABLE = (*PLAIN, "year", "enum", "set", "bit")

_IDS = list(range(1, 13))


@dataclass(frozen=True)
class Column:
    name: str
    family: str
    type: str
    nullable: bool
    values: list

    def draw(self, random):
        is_null = self.nullable and random.random() < 0.2
        return sql_literal(None if is_null else random.choice(self.values))

    @property
    def is_long(self):
        return self.type in ("TEXT", "BLOB", "JSON")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list
    primary: list
    unique: list
    indexes: list

    def definition(self):
        columns = [
            f"{column.name} {column.type} {'NULL' if column.nullable else 'NOT NULL'}"
            for column in self.columns
        ]
        parts = [f"CREATE TABLE {self.name} (", columns[0]]
        parts += [optional(", ", column) for column in columns[1:]]
        if self.primary:
            parts.append(f", PRIMARY KEY ({names(self.primary)})")
        if self.unique:
            parts.append(f", UNIQUE KEY ({names(self.unique)})")
        parts += [optional(f", KEY ({index})") for index in self.indexes]
        return [*parts, ")"]


def names(columns):
    return ", ".join(column.name for column in columns)


def random_tables(random):
    """The tables of a schema share a few families, so that they can be joined on them."""
    families = ["int", "text", *random.sample(sorted(FAMILIES), 3)]
    return [_random_table(random, f"t{i}", families) for i in range(random.randint(2, 4))]


def _random_table(random, name, families):
    chosen = ["int", "int", *random.choices(families, k=random.randint(1, 4))]
    columns = [Column("id", "int", "INT", False, _IDS)]
    for letter, family in zip("abcdef", chosen, strict=False):
        declared = random.choice(FAMILIES[family].types)
        nullable = random.random() < 0.65
        columns.append(Column(letter, family, declared, nullable, FAMILIES[family].values))
    short = [column for column in columns[1:] if not column.is_long]
    required = [column for column in short if not column.nullable]
    shapes = [columns[:1]] * 3 + [[]]
    if required:
        shapes += [[random.choice(required), columns[0]], required[-2:]]
    unique = random.sample(short, random.choice([1, 2, 2])) if random.random() < 0.25 else []
    indexable = [column for column in columns if column.family != "json"]
    indexes = [
        ", ".join(_index_part(random, part) for part in random.sample(indexable, length))
        for length in random.choices([1, 1, 2, 3], k=random.randint(0, 3))
    ]
    return Table(name, columns, random.choice(shapes), unique, indexes)


def _index_part(random, column):
    prefix = "(1)" if column.is_long or (column.family in TEXTS and random.random() < 0.2) else ""
    return column.name + prefix + (" DESC" if random.random() < 0.1 else "")
