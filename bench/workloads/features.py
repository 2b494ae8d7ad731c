"""One statement for each thing that an application does, on a small and a large table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bench.harness.lanes import Arguments
from bench.workloads import sales

HOT_KEYS, SALES_PER_SHOP = 20, 10


@dataclass(frozen=True)
class Feature:
    name: str
    sql: str
    arguments: Callable[[int], Arguments] | None
    """Of the nth call. None for a one-off query, which has n in its text at `{n}`."""
    calls: int = 100
    """In one round."""
    pins: Sequence[str] = ()
    """Queries to cache first."""

    def call(self, n: int) -> tuple[str, Arguments]:
        return (self.sql, self.arguments(n)) if self.arguments else (self.sql.format(n=n), ())


def schema(shops: int) -> Iterator[str]:
    yield sales.TABLE
    yield from sales.inserts(SALES_PER_SHOP * shops, shops=shops)
    yield "CREATE TABLE regions (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL)"
    yield "INSERT INTO regions VALUES " + ",".join(f"({n}, 'Region {n}')" for n in range(100))
    yield """CREATE TABLE shops (id INT PRIMARY KEY, name VARCHAR(30) NOT NULL, region INT NOT NULL,
        UNIQUE (name), INDEX (region))"""
    rows = (f"({n}, 'Corner shop {n}', {n % 100})" for n in range(shops))
    yield "INSERT INTO shops VALUES " + ",".join(rows)
    for name in "notes", "batches", "readings", "loans", "loan_log":
        yield f"CREATE TABLE {name} (id INT PRIMARY KEY, owner INT, amount INT, INDEX (owner))"
    yield """CREATE TRIGGER note_loan AFTER INSERT ON loans FOR EACH ROW
        INSERT INTO loan_log VALUES (NEW.id, NEW.owner, NEW.amount)"""
    yield "CREATE PROCEDURE log_loan(n INT) INSERT INTO loan_log VALUES (-1 - n, n, 0)"


def _hot(n: int) -> Arguments:
    return (n % HOT_KEYS,)


def _fresh(n: int) -> Arguments:
    return (HOT_KEYS + n,)


def _named(key: Callable[[int], Arguments]) -> Callable[[int], Arguments]:
    return lambda n: (f"Corner shop {key(n)[0]}",)


def _under_views(before: int, count: int) -> Iterator[Feature]:
    pins = [
        f"SELECT SUM(amount * {n}) AS weighted_{n} FROM readings WHERE owner = 1"
        for n in range(before + 2, count + 2)
    ]
    sql, first = "INSERT INTO readings VALUES (?, ?, 5)", count * 100_000
    views = f"{count:,} view{'s' * (count > 1)}"
    yield Feature(f"INSERT that changes {views}", sql, lambda n: (first + n, 1), 10, pins)
    yield Feature(f"INSERT beside {views}", sql, lambda n: (-first - n, 2), 10)


POINT = "SELECT name, region FROM shops WHERE id = ?"
BY_NAME = "SELECT id, region FROM shops WHERE name = ?"
JOIN = """SELECT name, COUNT(sales.id), SUM(amount) FROM shops
    LEFT JOIN sales ON shop = shops.id WHERE shops.id = ? GROUP BY shops.id, name"""
TOP = "SELECT id, amount FROM sales WHERE shop = ? ORDER BY amount DESC, id LIMIT 3"
IN_LIST = f"SELECT id, amount FROM sales WHERE id IN ({', '.join('?' * 20)})"
RANGE = "SELECT id, note FROM sales WHERE id BETWEEN ? AND ?"

READS = [
    Feature("point read, hit", POINT, _hot),
    Feature("point read, miss", POINT, _fresh),
    Feature("text key, hit", BY_NAME, _named(_hot)),
    Feature("text key, miss", BY_NAME, _named(_fresh)),
    Feature("join with sums, hit", JOIN, _hot),
    Feature("join with sums, miss", JOIN, _fresh),
    Feature("top 3, miss", TOP, _fresh),
    Feature("IN of 20, one of them new", IN_LIST, lambda n: (*range(19), 20 + n)),
    Feature("IN of 20, miss", IN_LIST, lambda n: tuple(range(2000 + 20 * n, 2020 + 20 * n)), 30),
    Feature("range of 50, hit", RANGE, lambda n: (n % HOT_KEYS, n % HOT_KEYS + 49)),
    Feature("range of 50, miss", RANGE, lambda n: (50 * n + 100, 50 * n + 149), 30),
    Feature("10,000 rows, repeated", RANGE, lambda n: (0, 9999), 2),
    Feature("10,000 rows, a new range", RANGE, lambda n: (1 + n, 10_000 + n), 1),
]

ONE_OFFS = [
    Feature("one-off point read", "SELECT name AS a{n} FROM shops WHERE id = 7", None, 20),
    Feature(
        "one-off join, 100 rows",
        """SELECT shops.name AS a{n}, regions.name FROM regions
            JOIN shops ON region = regions.id WHERE regions.id = 7""",
        None,
        10,
    ),
    Feature(
        "one-off scan of regions",
        "SELECT COUNT(*) AS a{n} FROM regions WHERE name LIKE '%7'",
        None,
        10,
    ),
    Feature(
        "one-off scan of sales",
        "SELECT COUNT(*) AS a{n}, SUM(amount) FROM sales WHERE note LIKE '%7'",
        None,
        1,
    ),
    Feature(
        "one-off join of all sales",
        """SELECT region, SUM(amount) AS a{n} FROM sales
            JOIN shops ON shops.id = shop GROUP BY region""",
        None,
        1,
    ),
]

WRITES = [
    Feature("INSERT", "INSERT INTO notes VALUES (?, ?, 0)", lambda n: (n, n // 10), 40),
    Feature("UPDATE by key", "UPDATE notes SET amount = amount + 1 WHERE id = ?", _hot, 40),
    Feature(
        "UPDATE of 10 rows",
        "UPDATE notes SET amount = amount + 1 WHERE owner = ?",
        lambda n: (n % 10,),
        40,
    ),
    Feature(
        "upsert",
        "INSERT INTO notes VALUES (?, 0, 0) ON DUPLICATE KEY UPDATE amount = amount + 1",
        _hot,
        40,
    ),
    Feature("REPLACE", "REPLACE INTO notes VALUES (?, 0, ?)", lambda n: (n % HOT_KEYS, n), 40),
    Feature("DELETE by key", "DELETE FROM notes WHERE id = ?", lambda n: (n,), 40),
    Feature(
        "INSERT of 100 rows",
        "INSERT INTO batches VALUES " + ", ".join(["(?, ?, 0)"] * 100),
        lambda n: tuple(value for row in range(100) for value in (100 * n + row, n)),
        10,
    ),
    Feature("DELETE of 100 rows", "DELETE FROM batches WHERE owner = ?", lambda n: (n,), 10),
    Feature("INSERT with a trigger", "INSERT INTO loans VALUES (?, ?, 0)", lambda n: (n, n), 40),
    Feature("CALL of an INSERT", "CALL log_loan(?)", lambda n: (n,), 40),
    *_under_views(0, 1),
    *_under_views(1, 100),
    *_under_views(100, 1000),
]
