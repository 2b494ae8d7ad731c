"""Random writes of every form, to tables that convert, complete or refuse their rows."""

import re

from tests.generated.conversions import expression
from tests.generated.fragments import Reducible, joined, listed, optional, render
from tests.generated.mysql_bugs import literal_type, meets_bug
from tests.generated.samples import LITERALS

_TEMPORAL = ("date", "time")
_COMPARISONS = ["=", "=", "<>", "<", ">=", "<=>"]


def _as_operand(qualifier, column):
    """A bug of MySQL's: a VARCHAR that ends in exactly two stray bytes passes for a number."""
    name = qualifier + column.name
    return f"CONCAT({name})" if column.type.sql.startswith("VAR") else name


def _has_open_scale(value, operands):
    """MySQL has no one text for these: it shows 0.0000 and 1.00, but stores '0' and '1'."""
    timed = [name for name, type in operands.items() if type.kind in _TEMPORAL and "(" in type.sql]
    has_fraction = "TIMESTAMP '" in value or not set(re.findall(r"[\w.]+", value)).isdisjoint(timed)
    return "AVG" in value or (has_fraction and " " in value)


class WriteMaker:
    """Makes one statement."""

    def __init__(self, random, tables):
        self.random, self.tables = random, tables
        self.table = random.choice(tables)
        self.other = random.choice([table for table in tables if table is not self.table])
        self.ignore = " IGNORE" * self.chance(0.2)
        self.is_joined = self.is_row_order_open = False

    def chance(self, probability):
        return self.random.random() < probability

    def statement(self):
        makers = [self.insert] * 8 + [self._update] * 5 + [self._delete] * 2
        makers += [self._insert_select, self._joined_update, self._joined_delete]
        return self.random.choice(makers)()

    def insert(self):
        columns = self._listed_columns()
        names = [column.name for column in columns]
        # A bug of MySQL's: a column whose default is an expression reads as NULL here.
        plain = [column for column in self.table.columns if "DEFAULT (" not in column.options]
        readable = plain if self.chance(0.15) else []
        rows = [
            [self._value(column, "", readable) for column in columns]
            for _ in range(self.random.choice([1, 1, 1, 2, 3, 4]))
        ]
        if len(rows) == 1 and columns and self.chance(0.2):
            source = [
                " SET ",
                listed([[name, " = ", v] for name, v in zip(names, rows[0], strict=True)]),
            ]
        else:
            values = listed([["(", joined(", ", row), ")"] for row in rows])
            source = [f" ({', '.join(names)}) VALUES ", values]
        return self._insertion(source, columns, can_alias=True)

    def _insert_select(self):
        self.is_row_order_open = True  # a plan may compute all rows before it stores the first
        source = self.other if self.chance(0.7) else self.table
        columns = self._listed_columns() or self.table.columns[:1]
        values = [self._value(column, "y.", source.columns, in_query=True) for column in columns]
        # Rows that tie on all columns are alike, so their order does not show.
        keys = [f"y.{name}" for name in source.primary] or [
            f"CAST(y.{column.name} AS BINARY)" for column in source.columns
        ]
        query = [
            f" ({', '.join(column.name for column in columns)}) SELECT ",
            joined(", ", values),
            f" FROM {source.name} y",
            optional(" WHERE ", self._test(source.columns, "y.")) if self.chance(0.5) else "",
            f" ORDER BY {', '.join(keys)} LIMIT {self.random.randint(1, 5)}",
        ]
        return self._insertion(query, columns, can_alias=False)

    def _insertion(self, source, columns, can_alias):
        table, kind = self.table, self.random.choice(["INSERT", "INSERT", "REPLACE", "upsert"])
        # When ids run out, MySQL's upsert overwrites the unrelated row that has the last one. That
        # is a loss of data, so Noria refuses. `_value` lets only this small type get so far.
        if kind == "upsert" and table.counts and table.columns[0].type.sql == "TINYINT":
            kind = "INSERT"
        if kind == "REPLACE":
            return [f"REPLACE INTO {table.name}", source]
        sql = [f"INSERT{self.ignore} INTO {table.name}", source]
        if kind == "INSERT":
            return sql
        is_aliased, assignments = can_alias and self.chance(0.3), []
        for column in self._assigned_columns(table):
            if column.nullable and "DEFAULT" in column.options:
                # MySQL counts NULL over NULL as a change here: it also compares the unused bytes,
                # which in the old row are the default's.
                value = self.random.choice(column.type.literals)
            elif column in columns and self.chance(0.5):
                value = f"new.{column.name}" if is_aliased else f"VALUES({column.name})"
            else:
                value = self._value(column, f"{table.name}.", table.columns)
            assignments.append([f"{column.name} = ", value])
        if self.chance(0.1):
            assignments.append(f"id = LAST_INSERT_ID({table.name}.id)")
        return [sql, " AS new" * is_aliased, " ON DUPLICATE KEY UPDATE ", listed(assignments)]

    def _update(self):
        table = self.table
        assignments = [
            [f"{column.name} = ", self._value(column, f"{table.name}.", table.columns)]
            for column in self._assigned_columns(table)
        ]
        return [f"UPDATE{self.ignore} {table.name} SET ", listed(assignments), self._choice()]

    def _delete(self):
        return [f"DELETE{self.ignore} FROM {self.table.name}", self._choice(0.95)]

    def _choice(self, filtered=0.8):
        """Without ORDER BY, rows go in the order of the index that the plan reads.

        So the test is then on columns that have no index but the primary key.
        """
        table = self.table
        is_ordered = table.primary and self.chance(0.4)
        columns = [c for c in table.columns if is_ordered or c.name not in table.indexed]
        sql = []
        if columns and self.chance(filtered):
            sql.append(optional(" WHERE ", self._test(columns, "")))
        if is_ordered:
            keys = ["n"] * self.chance(0.3) + table.primary
            directions = [key + " DESC" * self.chance(0.4) for key in keys]
            sql.append(f" ORDER BY {', '.join(directions)}")
        if self.chance(0.3):
            sql.append(optional(f" LIMIT {self.random.randint(0, 3)}"))
        return sql

    def _join(self):
        """No row of `x` has two partners, of which an update would take either."""
        self.is_joined = self.is_row_order_open = True
        table = self.table
        # MySQL may change a row while it is still joining, and then sees the cascade or does not.
        others = [t for t in self.tables if t.primary == ["id"] and not t.descends_from(table)]
        if not others:
            return None, None
        other, kind = self.random.choice(others), self.random.choice(["JOIN", "JOIN", "LEFT JOIN"])
        link = self.random.choice(["x.id", "x.n"])
        return other, f"{table.name} x {kind} {other.name} y ON y.id = {link}"

    def _joined_update(self):
        other, join = self._join()
        # Rows collide on a unique key, or do not, by the order in which the plan finds them.
        columns = [c for c in self._assigned_columns(self.table) if c.name not in self.table.unique]
        if other is None or not columns:
            return self.statement()
        # The manual leaves open whether these see each other, so none reads an assigned column.
        assignments = [[f"x.{c.name} = ", self._value(c, "y.", other.columns[1:])] for c in columns]
        if other is not self.table and self.chance(0.4):
            assignments = [[f"x.{c.name} = ", self._value(c, "", [])] for c in columns]
            assignments += [
                [f"y.{column.name} = ", self._value(column, "", [])]
                for column in self._assigned_columns(other)
                if column.name not in {"id", *other.unique}
            ]
        where = optional(" WHERE ", self._plain_test(self.table.columns[:2], "x."))
        return [f"UPDATE{self.ignore} {join} SET ", listed(assignments), where]

    def _joined_delete(self):
        other, join = self._join()
        if other is None or self.table in self.table.parents:
            return self._delete()
        # The manual says that foreign keys may fail or not, by the order of the plan's tables.
        is_related = any(t.descends_from(other) for t in self.tables)
        targets = "x, y" if not is_related and self.chance(0.4) else "x"
        head = self.random.choice([f"{targets} FROM {join}", f"FROM {targets} USING {join}"])
        return [f"DELETE{self.ignore} {head} WHERE ", self._plain_test(other.columns[:2], "y.")]

    def _listed_columns(self):
        def is_listed(column):
            if column.is_generated:
                return self.chance(0.05)
            is_needed = not column.nullable and not column.options
            return self.chance(0.97 if is_needed else 0.6)

        columns = list(filter(is_listed, self.table.columns))
        if self.chance(0.2):
            self.random.shuffle(columns)
        return columns

    def _assigned_columns(self, table):
        columns = [c for c in table.columns if not c.is_generated or self.chance(0.05)]
        return self.random.sample(columns, self.random.choice([1, 1, 2]))

    def _value(self, column, qualifier, readable, in_query=False):
        random = self.random
        fitting = random.choice(column.type.literals)
        if column.is_generated and not in_query:
            return "DEFAULT" if self.chance(0.8) else fitting
        if self.chance(0.55 if readable else 0.8):
            return "NULL" if column.nullable and self.chance(0.1) else fitting
        names = [qualifier + each.name for each in readable]
        operands = {_as_operand(qualifier, each): each.type for each in readable}
        # A bug of MySQL's: in an UPDATE of two tables, a default that is an expression is NULL.
        has_default = not (in_query or (self.is_joined and "DEFAULT (" in column.options))
        choices = [random.choice(LITERALS), "NULL", "DEFAULT" if has_default else fitting]
        choices += [random.choice(LITERALS), expression(random, operands)]
        choices.append(self._subquery(names[:2], column))
        if names:
            choices += [*random.choices(names, k=2), f"{random.choice(list(operands))} + 1"]
        value = random.choice(choices)
        text = render(value, {})
        if column.type.kind in ("text", "binary") and _has_open_scale(text, operands):
            return fitting
        # Bugs of MySQL's: a DATE column gains six zeros in an integer one, JSON's 2**63 becomes
        # negative, and DIV reports a function's bad text as "'0' for column '' at row -1".
        source = readable[names.index(text)] if text in names else None
        if source and source.type.sql == "DATE" and column.type.kind == "integer":
            return fitting
        if text == f"CAST({2**63} AS JSON)" or (" DIV " in text and "CONCAT" in text):
            return fitting
        if "AUTO_INCREMENT" in column.options and column.type.sql != "TINYINT":
            value = _as_operand(qualifier, source) if source else value
            if text.startswith(("GREATEST", "COALESCE")):
                return fitting  # A bug of MySQL's: their bad text passes for a number.
            value = value if value in ("NULL", "DEFAULT") else ["(", value, ") % 1000"]
        return Reducible(value, [fitting])

    def _subquery(self, outer, target):
        other = self.other
        aggregate = self.random.choice(["MAX(z.id)", "COUNT(*)", "AVG(z.n)", "SUM(z.n)"])
        key = self.random.choice([*outer, "1", "2"])
        if other.primary == ["id"] and self.chance(0.5):
            # Bugs of MySQL's: it stores a subquery's date as text, so that a number gets only the
            # year. And under IGNORE, a second row ends the statement with no error.
            is_number = target.type.kind not in ("date", "time", "text", "binary")
            columns = [c for c in other.columns if not is_number or c.type.kind not in _TEMPORAL]
            key = "1" if self.ignore and key in ("id", "n") else key
            name = self.random.choice(columns).name
            return f"(SELECT z.{name} FROM {other.name} z WHERE z.id = {key})"
        return f"(SELECT {aggregate} FROM {other.name} z WHERE z.n <= {key})"

    def _test(self, columns, qualifier):
        column, kind = self.random.choice(columns), self.random.random()
        if kind < 0.1:
            operator = self.random.choice(_COMPARISONS)
            literal = self.random.choice(LITERALS)
            if meets_bug(operator, [column.type, literal_type(literal)]):
                literal = "NULL"
            is_text = literal.endswith("'")
            operand = qualifier + column.name if is_text else _as_operand(qualifier, column)
            return f"{operand} {operator} {literal}"
        if kind < 0.2 and column.name in ("id", "n"):
            test = self.random.choice(["IN", "NOT IN", "> ALL"])
            self.is_row_order_open |= not qualifier  # MySQL may make a join of it
            return f"{qualifier}{column.name} + 0 {test} (SELECT z.n FROM {self.other.name} z)"
        return self._plain_test(columns, qualifier)

    def _plain_test(self, columns, qualifier):
        column = self.random.choice(columns[:1] * 2 + columns)
        first, second = self.random.choices(column.type.literals, k=2)
        tests = [f"{operator} {first}" for operator in _COMPARISONS]
        tests += [f"IN ({first}, {second})", f"BETWEEN {first} AND {second}", "IS NULL"]
        return f"{qualifier}{column.name} {self.random.choice(tests)}"
