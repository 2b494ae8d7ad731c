"""Random expressions and conditions over the columns in scope."""

from dataclasses import dataclass, replace

from noria.values.rendering import sql_literal
from tests.generated.forms import AGGREGATES, FUNCTIONS, PATTERNS, TYPED_LITERALS
from tests.generated.fragments import Literal, Reducible, fill, joined
from tests.generated.schemas import CASELESS, FAMILIES, NUMBERS, PLAIN, SORTABLE, TEXTS

_COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "<=>"]


@dataclass(frozen=True)
class Term:
    sql: object
    family: str


@dataclass(frozen=True)
class Scope:
    columns: list
    outer: tuple = ()
    """The columns of enclosing queries."""
    nesting: int = 0
    """How many levels of subqueries may still be opened."""
    fixed: bool = False
    """Literals are the same in each read, as they must be in a view or a grouped expression."""

    def of(self, families):
        return [column for column in self.columns if column.family in families]

    def flat(self):
        return replace(self, outer=(), nesting=0)


class Expressions:
    """Each scope has an `int` column. Each expression holds a column, which gives it its type."""

    def __init__(self, random, subquery):
        self.random = random
        self.subquery = subquery
        """(scope, families, is_scalar) -> Term: a SELECT of one column, or None."""
        self.is_spelling_open = False
        """Whether the query leaves open which of several equal spellings it shows."""

    def chance(self, probability):
        return self.random.random() < probability

    def merge_spellings(self, terms):
        self.is_spelling_open |= any(term.family in CASELESS for term in terms)

    def literal(self, scope, values, most=1):
        literal = Literal(values, most)
        return ", ".join(map(sql_literal, literal.draw(self.random))) if scope.fixed else literal

    def key(self, scope, family, most=1):
        """A literal to compare with. Numbers and strings are not mixed in one IN list."""
        values, odd = FAMILIES[family].values, FAMILIES[family].odd_keys
        if most > 1:
            odd = [key for key in odd if isinstance(key, str) == isinstance(values[0], str)]
        return self.literal(scope, values * 2 + odd + [None] if self.chance(0.3) else values, most)

    def column(self, scope, families=SORTABLE):
        return self.random.choice(scope.of(families))

    def value(self, scope, families=SORTABLE, depth=2):
        """None if the scope has nothing to make one from."""
        columns = scope.of(families)
        if columns and (depth <= 0 or self.chance(0.65)):
            return self.random.choice(columns)
        if scope.nesting and self.chance(0.3) and (inner := self.subquery(scope, families, True)):
            term = Term(["(", inner.sql, ")"], inner.family)
        elif self.chance(0.2) and (branches := [c for c in columns if c.family in PLAIN]):
            branch = self.random.choice(branches)
            pattern = self.random.choice(["IF({0}, {1}, {2})", "CASE WHEN {0} THEN {1} END"])
            test, other = self.condition(scope, 0), self.operand(scope, branch.family, depth - 1)
            term = Term(fill(pattern, test, branch.sql, other), branch.family)
        elif "int" in families and self.chance(0.1):
            term = Term(["(", self.condition(scope, 0), ")"], "int")
        else:
            term = self.apply(FUNCTIONS, scope, families, depth - 1)
        if term is None:
            return self.random.choice(columns) if columns else None
        simpler = [column.sql for column in scope.of([term.family])[:1] if term.family != "shown"]
        return Term(Reducible(term.sql, simpler), term.family)

    def operand(self, scope, family, depth):
        if scope.of([family]) and self.chance(0.5):
            return self.value(scope, [family], depth).sql
        literal = self.literal(scope, FAMILIES[family].values)
        if family in TYPED_LITERALS:
            return ["CAST(", literal, f" AS {TYPED_LITERALS[family]})"]
        return ["CAST(", literal, " AS UNSIGNED)"] if family == "unsigned" else literal

    def apply(self, forms, scope, families, depth):
        present = {column.family for column in scope.columns}
        usable = [form for form in forms if form[0] in families and present >= set(form[2][:1])]
        if not usable:
            return None
        result, pattern, wanted = self.random.choice(usable)
        arguments = [self.value(scope, [family], depth).sql for family in wanted[:1]]
        arguments += [self.operand(scope, family, depth) for family in wanted[1:]]
        return Term(fill(pattern, *arguments), result)

    def aggregate(self, scope, families=SORTABLE):
        # DISTINCT with ORDER BY needs the same expression twice, so its literals do not vary.
        term = self.apply(AGGREGATES, replace(scope.flat(), fixed=True), families, 1)
        self.merge_spellings([term] if term else [])
        return term

    def condition(self, scope, depth=2):
        if depth <= 0 or self.chance(0.6):
            return self._test(scope)
        left, right = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
        patterns = ["({0} AND {1})", "({0} OR {1})"] * 3 + ["(NOT ({0}))", "(({0}) IS NOT TRUE)"]
        pattern = self.random.choice([*patterns, "(({0}) XOR ({1}))"])
        return Reducible(fill(pattern, left, right), [left, right] if "{1}" in pattern else [left])

    def lookup(self, scope):
        """The kind of condition that a reader is keyed on."""
        if self.chance(0.25):
            return self._choice(scope)
        column = self.column(scope, ["int"] if self.chance(0.5) else SORTABLE)
        if self.chance(0.25):
            return [column.sql, " IN (", self.key(scope, column.family, 4), ")"]
        return [column.sql, " = ", self.key(scope, column.family)]

    def link(self, left, right):
        """Mostly an equality, between a column of each list."""
        pairs = [(a, b) for a in left for b in right if _are_comparable(a.family, b.family)]
        a, b = self.random.choice(pairs)
        is_ordered = a.family in PLAIN and self.chance(0.25)
        return [a.sql, f" {self.random.choice(_COMPARISONS) if is_ordered else '='} ", b.sql]

    def _choice(self, scope):
        """An OR that the planner takes apart: of keys, a page after a row, an optional filter."""
        kind = self.random.choice(["keys", "keys", "page", "optional", "coalesce"])
        key, column = self.lookup(scope), self.column(scope, PLAIN)
        value = self.literal(scope, [*FAMILIES[column.family].values, None])
        if kind == "keys":
            is_nested = scope.nesting and self.chance(0.5)
            other = self._subquery_test(scope) if is_nested else self.lookup(scope)
            return Reducible(fill("({0} OR {1})", key, other), [key, other])
        if kind == "page":
            tied = self.literal(scope, FAMILIES[column.family].values)
            pattern = "({0} {1} {2} OR ({0} = {3} AND {4}))"
            operator = self.random.choice("<>")
            return fill(pattern, column.sql, operator, value, tied, self._test(scope.flat()))
        if kind == "coalesce":
            number = self.column(scope, ["int"]).sql
            return fill("{0} = COALESCE({1}, {0})", number, self.literal(scope, [0, 1, 2, None]))
        patterns = ["({0} IS NULL OR {1})", "({0} = 0 OR {1})", "IF({0} > 0, {1}, TRUE)"]
        return fill(self.random.choice(patterns), self.literal(scope, [0, 1, 2, None]), key)

    def _test(self, scope):
        random = self.random
        if scope.nesting and self.chance(0.4):
            return self._subquery_test(scope)
        term = self.value(scope, depth=1)
        negation = " NOT" if self.chance(0.25) else ""
        kind = random.choice(["key", "compare", "compare", "link", "between", "in", "null", "row"])
        if term.family in TEXTS and self.chance(0.3):
            return [term.sql, negation, " LIKE ", self.literal(scope, PATTERNS)]
        if kind == "null":
            return [term.sql, " IS", negation, " NULL"]
        if kind == "link":
            return self.link([term], [*scope.columns, *scope.outer, term])
        if kind == "in":
            return [term.sql, negation, " IN (", self.key(scope, term.family, 4), ")"]
        if kind == "key" or term.family not in PLAIN:
            return [term.sql, random.choice([" = ", " <> "]), self.key(scope, term.family)]
        if kind == "between":
            ends = [self.literal(scope, FAMILIES[term.family].values) for _ in range(2)]
            return [term.sql, negation, " BETWEEN ", *joined(" AND ", ends)]
        operator = random.choice(_COMPARISONS)
        # MySQL wrongly finds a grouped expression unequal to itself if it compares rows (1055).
        if kind == "row" and not scope.fixed:
            pair = [self.column(scope, ["int"]).sql for _ in range(2)]
            # It also wrongly takes (a, b) > (1, 2) to rule out a NULL b, even from an outer join.
            aliases = {sql.split(".")[0] for sql in pair if isinstance(sql, str)}
            if len(aliases) > 1 and operator not in ("=", "<=>"):
                pair = [["IFNULL(", sql, ", NULL)"] for sql in pair]
            ends = [self.literal(scope, FAMILIES["int"].values) for _ in range(2)]
            return fill("({0}, {1}) {2} ({3}, {4})", *pair, operator, *ends)
        return [term.sql, f" {operator} ", self.key(scope, term.family)]

    def _subquery_test(self, scope):
        random = self.random
        term = self.value(scope.flat(), PLAIN, 1)
        kind = random.choice(["EXISTS", "NOT EXISTS", "IN", "NOT IN", "ANY", "ALL", "scalar"])
        inner = self.subquery(scope, [term.family], kind == "scalar")
        if inner is None:
            term, inner = (
                self.column(scope, ["int"]),
                self.subquery(scope, ["int"], kind == "scalar"),
            )
        if "EXISTS" in kind:
            return [kind, " (", inner.sql, ")"]
        if "IN" not in kind:
            kind = f"{random.choice(_COMPARISONS[:-1])} {kind}".removesuffix(" scalar")
        return [term.sql, f" {kind} (", inner.sql, ")"]


def _are_comparable(a, b):
    return (a == b and a in SORTABLE) or (a in NUMBERS and b in NUMBERS)
