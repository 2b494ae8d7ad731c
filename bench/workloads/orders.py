"""Order entry for a wholesaler, after the tables and the five transactions of TPC-C.

The client keeps track of the order numbers itself, so the workload is a fixed run of statements.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from random import Random

DISTRICTS, ROWS_PER_INSERT = range(1, 11), 500
SYLLABLES = "BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING"

SCHEMA = [
    """CREATE TABLE warehouses (id SMALLINT PRIMARY KEY, name VARCHAR(10), tax DECIMAL(4, 4),
        takings DECIMAL(12, 2))""",
    """CREATE TABLE districts (warehouse SMALLINT, id TINYINT, name VARCHAR(10), tax DECIMAL(4, 4),
        takings DECIMAL(12, 2), next_order INT, PRIMARY KEY (warehouse, id),
        FOREIGN KEY (warehouse) REFERENCES warehouses (id))""",
    """CREATE TABLE customers (warehouse SMALLINT, district TINYINT, id INT, first VARCHAR(16),
        last VARCHAR(16), credit CHAR(2), since DATETIME, discount DECIMAL(4, 4),
        balance DECIMAL(12, 2), payments SMALLINT, notes TEXT,
        PRIMARY KEY (warehouse, district, id), INDEX (warehouse, district, last, first),
        FOREIGN KEY (warehouse, district) REFERENCES districts (warehouse, id))""",
    """CREATE TABLE payments (warehouse SMALLINT, district TINYINT, customer INT, paid DATETIME,
        amount DECIMAL(6, 2),
        FOREIGN KEY (warehouse, district, customer) REFERENCES customers (warehouse, district, id))
    """,
    "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(24), price DECIMAL(5, 2))",
    """CREATE TABLE stock (warehouse SMALLINT, item INT, quantity SMALLINT, sold DECIMAL(8, 0),
        shelf CHAR(24), PRIMARY KEY (warehouse, item), FOREIGN KEY (item) REFERENCES items (id))""",
    """CREATE TABLE orders (warehouse SMALLINT, district TINYINT, id INT, customer INT,
        entered DATETIME, carrier TINYINT, PRIMARY KEY (warehouse, district, id),
        FOREIGN KEY (warehouse, district, customer) REFERENCES customers (warehouse, district, id))
    """,
    """CREATE TABLE new_orders (warehouse SMALLINT, district TINYINT, id INT,
        PRIMARY KEY (warehouse, district, id),
        FOREIGN KEY (warehouse, district, id) REFERENCES orders (warehouse, district, id))""",
    """CREATE TABLE order_lines (warehouse SMALLINT, district TINYINT, id INT, line TINYINT,
        item INT, delivered DATETIME, quantity TINYINT, amount DECIMAL(6, 2),
        PRIMARY KEY (warehouse, district, id, line),
        FOREIGN KEY (warehouse, district, id) REFERENCES orders (warehouse, district, id),
        FOREIGN KEY (warehouse, item) REFERENCES stock (warehouse, item))""",
]


class OrderEntry:
    """One warehouse. Each district starts with so many customers, and an order for each."""

    def __init__(self, customers: int) -> None:
        self._random = Random(1)
        self._customers, self._items = range(1, customers + 1), range(1, 30 * customers + 1)
        self._next_order = dict.fromkeys(DISTRICTS, customers + 1)
        self._undelivered = customers * 2 // 3
        """The oldest such order, which is the same in all districts."""

    def load(self) -> Iterator[str]:
        money, item, first_new = self._money, self._item, self._undelivered
        each = list(product(DISTRICTS, self._customers))
        yield from SCHEMA
        yield "INSERT INTO warehouses VALUES (1, 'Central', 0.1, 300000)"
        yield from _inserts("districts", (
            f"1, {d}, 'Area {d}', 0.05, 30000, {self._next_order[d]}" for d in DISTRICTS
        ))  # fmt: skip
        yield from _inserts("items", (f"{i}, 'Item {i}', {money()}" for i in self._items))
        yield from _inserts("stock", (f"1, {i}, {10 + i % 90}, 0, 'Row {i}'" for i in self._items))
        yield from _inserts("customers", (
            f"1, {d}, {c}, 'Name {c}', '{_surname(c)}', 'GC', NOW(), 0.{c % 50:02}, -10.00, 1, "
            f"'{'Pays on time. ' * 25}'" for d, c in each
        ))  # fmt: skip
        yield from _inserts("payments", (f"1, {d}, {c}, NOW(), 10.00" for d, c in each))
        yield from _inserts("orders", (f"1, {d}, {o}, {o}, NOW(), NULL" for d, o in each))
        yield from _inserts("new_orders", (f"1, {d}, {o}" for d, o in each if o >= first_new))
        yield from _inserts("order_lines", (
            f"1, {d}, {o}, {line}, {item()}, {'NOW()' if o < first_new else 'NULL'}, 5, {money()}"
            for d, o in each for line in range(1, 11)
        ))  # fmt: skip

    def transactions(self, count: int) -> Iterator[str]:
        kinds: dict[Callable[[int, int], Iterator[str]], int] = {
            self._new_order: 45,
            self._payment: 43,
            self._order_status: 4,
            self._delivery: 4,
            self._stock_level: 4,
        }
        for kind in self._random.choices(list(kinds), list(kinds.values()), k=count):
            yield "BEGIN"
            yield from kind(self._random.choice(DISTRICTS), self._random.choice(self._customers))
            yield "COMMIT"

    def _new_order(self, district: int, customer: int) -> Iterator[str]:
        order = self._next_order[district]
        self._next_order[district] += 1
        yield f"""SELECT discount, last, credit, tax FROM customers c, warehouses w
            WHERE w.id = 1 AND warehouse = w.id AND district = {district} AND c.id = {customer}"""
        where = f"WHERE warehouse = 1 AND id = {district}"
        yield f"SELECT next_order, tax FROM districts {where} FOR UPDATE"
        yield f"UPDATE districts SET next_order = {order + 1} {where}"
        yield f"INSERT INTO orders VALUES (1, {district}, {order}, {customer}, NOW(), NULL)"
        yield f"INSERT INTO new_orders VALUES (1, {district}, {order})"
        for line in range(1, self._random.randint(6, 16)):
            where = f"WHERE warehouse = 1 AND item = {(item := self._item())}"
            yield f"SELECT price, name FROM items WHERE id = {item}"
            yield f"SELECT quantity, shelf FROM stock {where} FOR UPDATE"
            yield f"UPDATE stock SET quantity = {10 + order % 90}, sold = sold + 5 {where}"
            values = f"1, {district}, {order}, {line}, {item}, NULL, 5, {self._money()}"
            yield f"INSERT INTO order_lines VALUES ({values})"

    def _payment(self, district: int, customer: int) -> Iterator[str]:
        amount, where = self._money(), f"WHERE warehouse = 1 AND id = {district}"
        yield f"UPDATE warehouses SET takings = takings + {amount} WHERE id = 1"
        yield "SELECT name FROM warehouses WHERE id = 1"
        yield f"UPDATE districts SET takings = takings + {amount} {where}"
        yield f"SELECT name FROM districts {where}"
        yield _by_surname(district, customer)
        where = f"{_in_district(district)} AND id = {customer}"
        yield f"SELECT first, last, credit, balance, since FROM customers {where} FOR UPDATE"
        yield f"UPDATE customers SET balance = balance - {amount}, payments = payments + 1 {where}"
        yield f"INSERT INTO payments VALUES (1, {district}, {customer}, NOW(), {amount})"

    def _order_status(self, district: int, customer: int) -> Iterator[str]:
        where = _in_district(district)
        yield _by_surname(district, customer)
        yield f"""SELECT id, carrier, entered FROM orders {where} AND customer = {customer}
            ORDER BY id DESC LIMIT 1"""
        yield f"SELECT item, amount, delivered FROM order_lines {where} AND id = {customer}"

    def _delivery(self, carrier: int, customer: int) -> Iterator[str]:
        order = self._undelivered
        self._undelivered += 1
        for where in map(_in_district, DISTRICTS):
            yield f"SELECT id FROM new_orders {where} ORDER BY id LIMIT 1 FOR UPDATE"
            yield f"DELETE FROM new_orders {where} AND id = {order}"
            yield f"SELECT customer FROM orders {where} AND id = {order}"
            yield f"UPDATE orders SET carrier = {carrier} {where} AND id = {order}"
            yield f"UPDATE order_lines SET delivered = NOW() {where} AND id = {order}"
            yield f"SELECT SUM(amount) FROM order_lines {where} AND id = {order}"
            yield f"UPDATE customers SET balance = balance + 50.00 {where} AND id = {customer}"

    def _stock_level(self, district: int, customer: int) -> Iterator[str]:
        newest = self._next_order[district]
        yield f"SELECT next_order FROM districts WHERE warehouse = 1 AND id = {district}"
        yield f"""SELECT COUNT(DISTINCT s.item) FROM order_lines l, stock s
            WHERE l.warehouse = 1 AND district = {district} AND id < {newest}
            AND id >= {newest - 20} AND s.warehouse = 1 AND s.item = l.item
            AND s.quantity < {10 + customer % 11}"""

    def _item(self) -> int:
        return self._random.choice(self._items)

    def _money(self) -> str:
        return f"{self._random.uniform(1, 100):.2f}"


def _in_district(district: int) -> str:
    return f"WHERE warehouse = 1 AND district = {district}"


def _surname(customer: int) -> str:
    return "".join(SYLLABLES[int(digit)] for digit in f"{customer // 3 % 1000:03}")


def _by_surname(district: int, customer: int) -> str:
    where = f"{_in_district(district)} AND last = '{_surname(customer)}'"
    return f"SELECT id, first, balance FROM customers {where} ORDER BY first"


def _inserts(table: str, rows: Iterable[str]) -> Iterator[str]:
    remaining = iter(rows)
    while batch := list(islice(remaining, ROWS_PER_INSERT)):
        yield f"INSERT INTO {table} VALUES ({'), ('.join(batch)})"
