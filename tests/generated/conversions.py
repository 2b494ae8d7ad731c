"""Random expressions whose operands are of any type, so that they convert or fail."""

from tests.generated.fragments import fill
from tests.generated.mysql_bugs import literal_type, meets_bug
from tests.generated.samples import LITERALS, TYPES

_CASTS = """
    SIGNED UNSIGNED DECIMAL DECIMAL(5,2) DECIMAL(30,10) DOUBLE FLOAT CHAR CHAR(3) BINARY BINARY(3)
    DATE DATETIME DATETIME(3) TIME TIME(2) YEAR JSON
"""
_FUNCTIONS = """
    ABS SIGN FLOOR CEILING ROUND SQRT LENGTH CHAR_LENGTH UPPER REVERSE TRIM HEX ASCII
    DATE TIME YEAR MONTH DAY HOUR SECOND LAST_DAY TO_DAYS TIME_TO_SEC JSON_ARRAY JSON_VALID
"""
_OPERATORS = ["+", "-", "*", "/", "DIV", "%", "=", "=", "<", ">=", "<=>", "AND", "OR", "LIKE"]
_FORMS = [
    *[f"CAST({{0}} AS {type})" for type in _CASTS.split()] * 2,
    *[f"{name}({{0}})" for name in _FUNCTIONS.split()],
    *[f"({{0}} {operator} {{1}})" for operator in _OPERATORS] * 2,
    "(-({0}))",
    "(NOT {0})",
    "({0} IS TRUE)",
    "({0} + 0)",
    "({0} + 1)",
    "({0} / 3)",
    "({0} * 1.5)",
    "({0} | 1)",
    "({0} + INTERVAL 1 DAY)",
    "({0} IN ({1}, {2}))",
    "({0} BETWEEN {1} AND {2})",
    "ROUND({0}, 1)",
    "TRUNCATE({0}, 1)",
    "LEFT({0}, 2)",
    "CONCAT({0}, {1})",
    "COALESCE({0}, {1})",
    "IF({0}, {1}, {2})",
    "NULLIF({0}, {1})",
    "GREATEST({0}, {1})",
    "DATEDIFF({0}, {1})",
]


def expression(random, columns):
    """One operation, on literals and on the columns, which map their SQL to their types."""
    names = list(columns)
    operands = [
        random.choice(names if names and random.random() < 0.6 else LITERALS) for _ in range(3)
    ]
    form = random.choice(_FORMS)
    types = [columns.get(each) or literal_type(each) for each in operands[: form.count("{")]]
    return [operands[0]] if meets_bug(form, types) else fill(form, *operands)


def table_of_every_type(random):
    """The statements that make it, and its columns."""
    names = [f"c{number}" for number in range(len(TYPES))]
    columns = ", ".join(f"{name} {type.sql}" for name, type in zip(names, TYPES, strict=True))
    statements = [f"CREATE TABLE samples (id INT PRIMARY KEY, {columns})"]
    for id in range(1, 9):
        values = ", ".join(random.choice([*type.literals * 3, "NULL"]) for type in TYPES)
        statements.append(f"INSERT INTO samples VALUES ({id}, {values})")
    return statements, dict(zip(names, TYPES, strict=True))


def random_conversion(random, columns):
    """It reads one row, so that an error in one does not hide the values of the others."""
    value, id = expression(random, columns), random.randint(1, 8)
    return ["SELECT ", value, f" FROM samples WHERE id = {id}"]
