"""Random queries whose results are determined."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain, count

from tests.generated.expressions import Expressions, Scope, Term
from tests.generated.fragments import Reducible, fill, joined, listed, optional, render, substituted
from tests.generated.mysql_bugs import without_derived_key
from tests.generated.schemas import FAMILIES, PLAIN, SORTABLE
from tests.generated.windows import ordering, window

_ANY = (*FAMILIES, "shown")


@dataclass(frozen=True)
class Select:
    """Its columns are called c0, c1 and so on. The first is an `int`."""

    sql: object
    families: list
    is_ordered: bool = False


@dataclass(frozen=True)
class Source:
    """A FROM clause, or a part of one."""

    sql: object
    columns: list
    identity: list = field(default_factory=list)
    """Columns that tell all its rows apart, if any are known to."""


def _aliased(terms):
    return [[term.sql, f" AS c{i}"] for i, term in enumerate(terms)]


def _families(terms):
    return [term.family for term in terms]


class QueryMaker:
    """Makes one statement. `named` holds the views, and then the CTEs, that it may read."""

    def __init__(self, random, tables, views, fixed=False):
        self.random, self.tables, self.named, self.fixed = random, tables, dict(views), fixed
        self.expressions = Expressions(random, self._subquery)
        self.chance = self.expressions.chance
        self._numbers = count(1)

    def statement(self):
        nesting = self.random.choice([0, 0, 1, 1, 1, 2])
        if self.fixed or self.chance(0.8):
            return self._select(nesting, is_derived=self.fixed)
        name = f"w{next(self._numbers)}"
        is_recursive = self.chance(0.5)
        common = self._recursion(name) if is_recursive else self._select(0)
        self.named[name] = common.families
        body = self._block(self._joins(self._name(name, common.families), 0), nesting)
        keyword = "WITH RECURSIVE " if is_recursive else "WITH "
        return replace(body, sql=[keyword, name, " AS (", common.sql, ") ", body.sql])

    def _select(self, nesting, is_derived=True):
        if self.chance(0.12):
            return self._set_operation(nesting, is_derived)
        return self._block(self._joins(self._source(nesting), nesting), nesting)

    def _scope(self, source, nesting=0, outer=()):
        return Scope(source.columns, tuple(outer), nesting, self.fixed)

    def _table(self, table=None):
        table, alias = table or self.random.choice(self.tables), f"x{next(self._numbers)}"
        terms = {c.name: Term(f"{alias}.{c.name}", c.family) for c in table.columns}
        identity = [terms[column.name] for column in table.primary]
        return Source(f"{table.name} {alias}", list(terms.values()), identity)

    def _name(self, sql, families):
        alias = f"x{next(self._numbers)}"
        columns = [Term(f"{alias}.c{i}", family) for i, family in enumerate(families)]
        return Source([sql, " ", alias], columns)

    def _source(self, nesting):
        if nesting and self.chance(0.3):
            makers = [self._select] * 4 + [self._rollup, self._lateral, self._merged_join]
            makers.append(self._extreme_rows)
            select = self.random.choice(makers)(nesting - 1)
            return self._name(["(", select.sql, ")"], select.families)
        if self.named and self.chance(0.12):
            return self._name(*self.random.choice(list(self.named.items())))
        return self._table()

    def _joins(self, left, nesting, counts=(0, 0, 0, 1, 1, 1, 2)):
        for _ in range(self.random.choice(counts)):
            right = self._source(nesting)
            if self.chance(0.08):
                right = self._joins(right, 0, [1])
                right = replace(right, sql=["(", right.sql, ")"])
            kind = self.random.choice(["JOIN", "LEFT JOIN"] * 4 + ["RIGHT JOIN", "CROSS JOIN"])
            identity = left.identity + right.identity if left.identity and right.identity else []
            both = Source(None, left.columns + right.columns, identity)
            on = [" ON ", self.expressions.link(left.columns, right.columns)]
            if self.chance(0.35):
                extra = self.expressions.condition(self._scope(both, int(self.chance(0.1))), 1)
                on.append(optional(self.random.choice([" AND "] * 5 + [" OR "]), extra))
            sql = [left.sql, f" {kind} ", right.sql, "" if kind == "CROSS JOIN" else on]
            # Dropping the join is accepted only if nothing names its columns.
            left = replace(both, sql=Reducible(sql, [left.sql, right.sql]))
        return left

    def _where(self, scope, keyed=0.6):
        tests = []
        if scope.outer and self.chance(0.75):
            tests.append(self.expressions.link(scope.columns, scope.outer))
        if self.chance(keyed):
            tests += [self.expressions.lookup(scope) for _ in range(1 + self.chance(0.15))]
        if self.chance(0.55 if scope.nesting else 0.25):
            tests.append(self.expressions.condition(scope))
        if not tests:
            return ""
        return optional(" WHERE ", joined(" AND ", [Reducible(test, ["TRUE"]) for test in tests]))

    def _block(self, source, nesting):
        scope = self._scope(source, nesting)
        rest = [" FROM ", source.sql, self._where(scope, 0.15 if self.fixed else 0.4)]
        if self.chance(0.35):
            return self._grouped(scope, source, rest)
        is_distinct = self.chance(0.15)
        terms = [self.expressions.value(scope, ["int"])]
        for _ in range(self.random.randint(0, 3)):
            terms.append(self.expressions.value(scope, SORTABLE if is_distinct else _ANY))
        if is_distinct:
            # A bug of MySQL's: after DISTINCT it may send a BIT as digits, in place of its bytes.
            terms = [Term([t.sql, " + 0"], t.family) if t.family == "bit" else t for t in terms]
            return self._finish("SELECT DISTINCT ", terms, rest, [], [])
        if self.chance(0.18):
            for _ in range(self.random.randint(1, 2)):
                terms.append(window(self.expressions, scope, source.identity))
        return self._finish("SELECT ", terms, rest, scope.of(SORTABLE), source.identity)

    def _grouped(self, scope, source, rest):
        expressions, random = self.expressions, self.random
        fixed = replace(scope.flat(), fixed=True)
        keys = [expressions.value(fixed, depth=1) for _ in range(random.choice([0, 1, 1, 1, 2]))]
        visible = keys
        if isinstance(source.sql, str) and source.identity and self.chance(0.2):
            keys, visible = source.identity, random.sample(source.columns, 2)
        expressions.merge_spellings(keys)
        aggregates = [expressions.aggregate(scope, ["int"])]
        aggregates += [expressions.aggregate(scope, _ANY) for _ in range(random.randint(0, 2))]
        if keys:
            rest += [" GROUP BY ", joined(", ", [key.sql for key in keys])]
        # MySQL finds the columns of a grouped expression neither in HAVING nor in a subquery.
        columns = [key for key in keys if key in source.columns]
        groups = Scope([*aggregates, *columns], fixed=self.fixed)
        if self.chance(0.3):
            rest.append(optional(" HAVING ", expressions.condition(groups, 1)))
        terms = aggregates + [term for term in visible if self.chance(0.85)]
        if self.chance(0.15):
            terms.append(expressions.value(groups, _ANY))
        return self._finish("SELECT ", terms, rest, groups.of(SORTABLE), keys)

    def _finish(self, keyword, terms, rest, sortable, identity):
        """Perhaps add a total order: by the identity if there is one, or else by every column."""
        families = _families(terms)
        sql = [keyword, listed(_aliased(terms)), rest]
        if "DISTINCT" in keyword:
            self.expressions.merge_spellings(terms)
        if not identity:
            return self._ordered_by_columns(Select(sql, families))
        if self.chance(0.55):
            return Select(sql, families)
        order = self.random.sample(sortable, self.random.randint(0, 1)) + identity
        return Select([sql, self._order_and_limit(order)], families, True)

    def _ordered_by_columns(self, select):
        if self.chance(0.6) or not set(select.families) <= set(SORTABLE):
            return select
        order = [Term(f"c{i}", family) for i, family in enumerate(select.families)]
        self.random.shuffle(order)
        self.expressions.merge_spellings(order)
        return Select([select.sql, self._order_and_limit(order)], select.families, True)

    def _order_and_limit(self, order):
        sql = [" ORDER BY ", ordering(self.random, order)]
        scope = Scope([], fixed=self.fixed)
        if self.chance(0.75):
            limit = [" LIMIT ", self.expressions.literal(scope, [0, 1, 1, 2, 2, 3, 3, 5, 20])]
            if self.chance(0.3):
                limit.append(optional(" OFFSET ", self.expressions.literal(scope, [0, 1, 2, 4])))
            sql.append(optional(*limit))
        return sql

    def _set_operation(self, nesting, is_derived):
        branches, families, values = [], None, []
        for _ in range(self.random.choice([2, 2, 3])):
            scope = self._scope(source := self._joins(self._source(nesting), 0, [0, 0, 1]), nesting)
            extra = self.random.sample(scope.of(PLAIN), self.random.randint(0, 1))
            families = families or ["int", *_families(extra)]
            terms = [self.expressions.value(scope, [f], 1) or Term("NULL", f) for f in families]
            self.expressions.merge_spellings(terms)
            values.append([[term.sql] for term in terms])
            columns = joined(", ", [[value, f" AS c{i}"] for i, value in enumerate(values[-1])])
            branches.append(["SELECT ", columns, " FROM ", source.sql, self._where(scope, 0.4)])
        sql = branches[0]
        for at, branch in enumerate(branches[1:], 1):
            operator = self.random.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"])
            if is_derived and operator != "UNION":
                # A bug of MySQL's: here a NULL on the right matches a value on the left, unless
                # the left is nullable too.
                for value in chain(*values[:at]):
                    value[:] = ["IF(TRUE, ", *value, ", NULL)"]
            operator += self.random.choice(["", " ALL"])
            left = ["(", sql, ")"] if sql is not branches[0] and self.chance(0.6) else sql
            sql = Reducible([left, f" {operator} ", branch], [sql, branch])
        return self._ordered_by_columns(Select(sql, families))

    def _subquery(self, around, families, is_scalar):
        nesting = around.nesting - 1
        source = self._joins(self._source(nesting), 0, [0, 0, 0, 1])
        scope = self._scope(source, nesting, [*around.columns, *around.outer])
        scope = replace(scope, fixed=around.fixed)
        families = [family for family in families if family in PLAIN]
        is_aggregate = self.chance(0.7 if is_scalar else 0.2)
        make = self.expressions.aggregate if is_aggregate else self.expressions.value
        term = make(scope.flat(), families)
        if term is None:
            return None
        selected = term.sql
        if not (is_scalar or is_aggregate):
            selected = without_derived_key(selected, render(source.sql, defaultdict(list)))
        sql = ["SELECT ", selected, " FROM ", source.sql, self._where(scope, 0.2)]
        if is_scalar and not is_aggregate:
            self.expressions.merge_spellings([term])
            sql.append(self.random.choice([" ORDER BY 1 LIMIT 1", " ORDER BY 1 DESC LIMIT 1"]))
        elif is_aggregate and not is_scalar and self.chance(0.7):
            sql += [" GROUP BY ", self.expressions.column(scope).sql]
        return Term(sql, term.family)

    def _rollup(self, nesting):
        scope = self._scope(source := self._joins(self._table(), 0, [0, 0, 1]), nesting)
        keys = self.random.sample(scope.of(PLAIN), self.random.randint(1, 2))
        self.expressions.merge_spellings(keys)
        totals = [self.expressions.aggregate(scope, kinds) for kinds in (["int"], PLAIN)]
        terms = [*totals, *keys, Term(["GROUPING(", keys[-1].sql, ")"], "int")]
        sql = fill(
            "SELECT {0} FROM {1}{2} GROUP BY {3} WITH ROLLUP",
            *(joined(", ", _aliased(terms)), source.sql, self._where(scope, 0.3)),
            joined(", ", [key.sql for key in keys]),
        )
        return Select(sql, _families(terms))

    def _lateral(self, nesting):
        """An aggregate or the first few rows for each outer row."""
        expressions, outer, inner = self.expressions, self._table(), self._table()
        scope = self._scope(inner, nesting)
        left, right = (expressions.column(self._scope(side), ["int"]) for side in (outer, inner))
        shown, test = outer.columns[0].sql, Reducible(expressions.condition(scope, 0), ["TRUE"])
        matching = fill("FROM {0} WHERE {1} = {2} AND {3}", inner.sql, right.sql, left.sql, test)
        if self.chance(0.4):
            total = expressions.aggregate(scope, PLAIN)
            patterns = [
                "SELECT {0} AS c0, l.v AS c1 FROM {1}, LATERAL (SELECT {2} AS v {3}) l",
                "SELECT {0} AS c0, (SELECT {2} {3}) AS c1 FROM {1}",
            ]
            sql = fill(self.random.choice(patterns), shown, outer.sql, total.sql, matching)
            return Select(sql, ["int", total.family])
        value = expressions.column(scope, PLAIN)
        expressions.merge_spellings([value])
        order, limit = ordering(self.random, [value]), expressions.literal(scope, [1, 2, 3])
        join = self.random.choice(["JOIN", "LEFT JOIN"])
        lateral = fill(
            "LATERAL (SELECT {0} AS v {1} ORDER BY {2} LIMIT {3}) l ON TRUE",
            *(value.sql, matching, order, limit),
        )
        numbered = fill(
            "(SELECT {0} AS v, {1} AS k, ROW_NUMBER() OVER (PARTITION BY {1} ORDER BY {2}) AS n "
            "FROM {3} WHERE {4}) l ON l.k = {5} AND l.n <= {6}",
            *(value.sql, right.sql, order, inner.sql, test, left.sql, limit),
        )
        pattern = "SELECT {0} AS c0, l.v AS c1 FROM {1} {2} {3}"
        first_few = numbered if self.chance(0.4) else lateral
        return Select(fill(pattern, shown, outer.sql, join, first_few), ["int", value.family])

    def _extreme_rows(self, nesting):
        """The rows that have some group's MIN or MAX, as for each thread's newest post."""
        rows, grouped = self._table(), self._table()
        scopes = [self._scope(side) for side in (rows, grouped)]
        own, value = (self.expressions.column(scope, ["int"]) for scope in scopes)
        key, alias = self.expressions.column(scopes[1], ["int"]), f"x{next(self._numbers)}"
        sql = fill(
            f"SELECT {{0}} AS c0, {alias}.k AS c1 FROM (SELECT {{1}} AS k, {{2}}({{3}}) AS v "
            f"FROM {{4}} GROUP BY {{1}}) {alias} {{5}} {{6}} ON {{7}} {{8}} {alias}.v{{9}}",
            *(rows.columns[0].sql, key.sql, self.random.choice(["MIN", "MAX"]), value.sql),
            *(grouped.sql, self.random.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN"]), rows.sql),
            *(own.sql, self.random.choice(["=", "=", "<=>"]), self._where(scopes[0], 0.5)),
        )
        return Select(sql, ["int", "int"])

    def _merged_join(self, nesting):
        """USING or NATURAL. Every table has the `int` columns id, a and b."""
        left, right = self._table(), self._table()
        kind = self.random.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN"])
        if self.chance(0.5):
            pattern = "SELECT a AS c0, {3} AS c1, {4} AS c2 FROM {0} {1} {2} USING (a){5}"
        else:
            pattern = (
                "SELECT a AS c0, p AS c1, q AS c2 FROM (SELECT a, b, id AS p FROM {0}{5}) l "
                "NATURAL {1} (SELECT a, b, id AS q FROM {2}) r"
            )
        where = self._where(self._scope(left, nesting), 0.3)
        ids = left.columns[0].sql, right.columns[0].sql
        return Select(fill(pattern, left.sql, kind, right.sql, *ids, where), ["int"] * 3)

    def _recursion(self, name):
        """A walk along two columns, ended by a depth or by finding nothing new."""
        start, edge = self._table(), self._table()
        source, target = (term.sql for term in self.random.sample(edge.columns[:3], 2))
        step = f" FROM {name} JOIN {edge.sql} ON {source} = {name}.c0"
        if self.chance(0.4):
            step = [step, optional(" AND ", self.expressions.condition(self._scope(edge), 0))]
        first = self.random.choice(start.columns[:3]).sql
        if self.chance(0.5):
            depth = self.expressions.literal(self._scope(edge), [1, 2, 3])
            union = self.random.choice(["UNION", "UNION ALL"])
            second, onward, end = "0", f"{name}.c1 + 1", [f" WHERE {name}.c1 < ", depth]
        else:
            union, second, onward, end = "UNION", start.columns[0].sql, f"{name}.c1", ""
        sql = fill(
            "SELECT CAST({0} AS SIGNED) AS c0, CAST({1} AS SIGNED) AS c1 FROM {2}{3} "
            "{4} SELECT {5}, {6}{7}{8}",
            *(first, second, start.sql, self._where(self._scope(start))),
            *(union, target, onward, step, end),
        )
        # A bug of MySQL's: in a recursion, and only there, a division by zero fails a read.
        sql = substituted(sql, " DIV ", " * ")
        return Select(sql, ["int", "int"])
