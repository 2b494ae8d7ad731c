"""Random tables with defaults, generated columns, AUTO_INCREMENT, checks and keys of all kinds."""

from dataclasses import dataclass, field

from tests.generated.fragments import optional
from tests.generated.samples import INT, TYPES, ColumnType

_IDS = [str(number) for number in range(1, 13)]
_ACTIONS = ["RESTRICT", "NO ACTION", "CASCADE", "CASCADE", "CASCADE", "SET NULL"]
_SMALL = ColumnType("INT", "integer", ["0", "1", "2", "3", "4", "-1"])
# MySQL computes a VIRTUAL column whenever its plan reads one. If that fails, as it may for a row
# that IGNORE let in, so does the statement that read it. So only STORED ones can fail here.
_GENERATED = [
    ("BIGINT", "integer", "(n + 1) VIRTUAL"),
    ("VARCHAR(40)", "text", "(CONCAT(n, '-', IFNULL(n * n, 0))) VIRTUAL"),
    ("TINYINT", "integer", "(n * 40) STORED"),
    ("DECIMAL(6,2)", "decimal", "(10 / n) STORED"),
    ("VARCHAR(3)", "text", "(CONCAT(n, 'x')) STORED"),
]


@dataclass
class Column:
    name: str
    type: ColumnType
    nullable: bool
    options: str = ""

    @property
    def is_generated(self):
        return self.options.startswith(" AS ")

    def definition(self):
        nullity = "" if self.nullable else " NOT NULL"
        return f"{self.name} {self.type.sql}{self.options}{nullity}"


@dataclass(eq=False)
class Table:
    """Its first two columns are `id` and `n`, an INT."""

    name: str
    columns: list
    primary: list = field(default_factory=list)
    unique: set = field(default_factory=set)
    """The names of the columns that a unique key depends on."""
    indexed: set = field(default_factory=set)
    parents: list = field(default_factory=list)
    constraints: list = field(default_factory=list)
    options: str = ""

    @property
    def counts(self):
        return "AUTO_INCREMENT" in self.columns[0].options

    def definition(self):
        parts = [column.definition() for column in self.columns] + self.constraints
        rest = [optional(", ", part) for part in parts[1:]]
        return [f"CREATE TABLE {self.name} (", parts[0], rest, ")", optional(self.options)]

    def descends_from(self, other):
        return any(
            parent is other or (parent is not self and parent.descends_from(other))
            for parent in self.parents
        )


def random_tables(random):
    tables = []
    for number in range(random.randint(2, 3)):
        tables.append(_random_table(random, f"t{number}", tables))
    return tables


def _random_table(random, name, earlier):
    id_type = ColumnType(
        random.choice(["INT", "INT", "BIGINT UNSIGNED", "TINYINT"]), "integer", _IDS
    )
    id = Column("id", id_type, False, " AUTO_INCREMENT" * (random.random() < 0.6))
    table = Table(name, [id, _column(random, "n", _SMALL)])
    for letter in "abc"[: random.randint(1, 3)]:
        table.columns.append(_column(random, letter, random.choice([INT, *TYPES])))
    if random.random() < 0.3:
        sql, kind, formula = random.choice(_GENERATED)
        table.columns.append(Column("g", ColumnType(sql, kind, ["'1'"]), True, f" AS {formula}"))
    if table.counts and random.random() < 0.2:
        table.options = f" AUTO_INCREMENT = {random.choice([5, 100, 120])}"
    _add_keys(random, table)
    parents = [other for other in (*earlier * 2, table) if other.primary == ["id"]]
    if parents and random.random() < 0.6:
        _add_foreign_key(random, table, random.choice(parents))
    if random.random() < 0.25:
        table.constraints.append(f"CHECK ({random.choice(['n <> 3', 'n >= 0', 'n * n < 10'])})")
    return table


def _column(random, name, type):
    column = Column(name, type, random.random() < 0.65)
    if random.random() < 0.5:
        default = random.choice(type.literals)
        if name != "n" and type.kind in ("integer", "decimal", "text") and random.random() < 0.2:
            default = "(n + 2)"
        column.options = f" DEFAULT ({default})" if type.is_long else f" DEFAULT {default}"
    return column


def _add_keys(random, table):
    keyable = [column for column in table.columns[1:] if column.type.kind != "json"]
    required = [c.name for c in keyable if not c.nullable and not c.type.is_long]
    shapes = [["id"]] * 5 + [[]] + [["id", name] for name in required[:1]]
    table.primary = random.choice(shapes)
    if table.primary:
        table.constraints.append(f"PRIMARY KEY ({', '.join(table.primary)})")
    elif table.counts:
        table.constraints.append("KEY (id)")
        table.indexed.add("id")
    table.unique.update(table.primary)
    for kind in random.choices(["UNIQUE", "UNIQUE", "KEY"], k=random.choice([0, 1, 1, 2])):
        columns = random.sample(keyable, min(random.choice([1, 1, 2]), len(keyable)))
        parts = [column.name + "(2)" * column.type.is_long for column in columns]
        table.constraints.append(f"{kind} ({', '.join(parts)})")
        names = {column.name for column in columns}
        table.indexed |= names
        if kind == "UNIQUE":
            table.unique |= names | ({"n"} if "g" in names else set())


def _add_foreign_key(random, table, parent):
    actions = [random.choice(_ACTIONS) for _ in range(2)]
    table.columns.append(Column("p", parent.columns[0].type, True))
    table.columns[-1].nullable = "SET NULL" in actions or parent is table or random.random() < 0.7
    table.constraints.append(
        f"FOREIGN KEY (p) REFERENCES {parent.name} (id) "
        f"ON DELETE {actions[0]} ON UPDATE {actions[1]}"
    )
    table.parents.append(parent)
    table.indexed.add("p")
    if random.random() < 0.15:
        table.constraints.append("UNIQUE (p, n)")
        table.unique |= {"p", "n"}
        table.indexed.add("n")
