"""The whole parser. This last layer parses queries."""

import re
from collections.abc import Callable

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.errors.queries import TOO_COMPLEX
from noria.sql.parsing.base import STRINGS
from noria.sql.parsing.keywords import QUERY_STARTS, SELECT_OPTIONS
from noria.sql.parsing.source import Literal
from noria.sql.parsing.syntax import LocalCount, LockClause, SelectSyntax
from noria.sql.parsing.tables import TableParser, is_query

MAX_BLOCKS = 10_000
"""Binding counts them again, since a view or a common table is bound at each use."""

_SET_OPERATORS = {"UNION": exp.Union, "EXCEPT": exp.Except, "INTERSECT": exp.Intersect}
_AFTER_A_TERM = frozenset({*_SET_OPERATORS, "ORDER", "LIMIT", "FOR", "LOCK"})
_TIME_LIMIT = re.compile(r"MAX_EXECUTION_TIME\s*\(\s*(\d{1,10})\s*\)", re.IGNORECASE)


class Parser(TableParser):
    _blocks = 0
    _into: tuple[str | int, ...] | None = None
    """The variables of SELECT ... INTO. None where there can be no INTO, as in a subquery."""

    @property
    def at_query(self) -> bool:
        ahead = 0
        while self.peek(ahead) == "(":
            ahead += 1
        return self.peek(ahead) in QUERY_STARTS

    def parse_select_statement(self, common_tables: exp.With | None = None) -> SelectSyntax:
        start, self._into = self._index, ()
        query = self._parse_query_from(self._parse_query_term(), common_tables)
        statement, self._into = SelectSyntax(query, self._into), None
        if "/*+" in self.source.text:
            hints = (hint for token in self.tokens_since(start) for hint in token.comments)
            limit = _TIME_LIMIT.search(next(hints, ""))
            statement.max_execution_time = limit and int(limit[1])
        return statement

    def parse_query(self, first_term: exp.Expr | None = None) -> exp.Expr:
        """Of a subquery, a view or an INSERT."""
        into, self._into = self._into, None
        common_tables = None if first_term else self.parse_common_tables()
        query = self._parse_query_from(first_term or self._parse_query_term(), common_tables)
        self._into = into
        return query

    def select_text(self) -> str:
        """Parses a SELECT statement, and gives it as it was written."""
        start = self.position
        self.parse_select_statement(self.parse_common_tables())
        return self.text_since(start)

    def _parse_parenthesized(self) -> exp.Expr:
        self._match_l_paren()
        first = self._parse_query_or(self.parse_expression)
        node: exp.Expr
        if is_query(first) and (self.keyword != "," or type(first) is not exp.Subquery):
            node = exp.Subquery(this=first)
        elif self.accept(","):
            node = exp.Tuple(expressions=[first, *self.separated(self.parse_expression)])
        else:
            node = exp.Paren(this=first)
        self._match_r_paren()
        return node

    def _parse_query_or(self, other: Callable[[], exp.Expr]) -> exp.Expr:
        """After an opening parenthesis.

        `((SELECT 1) + 1)` and `((SELECT 1) UNION SELECT 2)` start alike, so the inner query is
        parsed once, as an operand or a table, and what follows it decides.
        """
        if self.keyword in QUERY_STARTS and not self.at("VALUES ("):
            return self.parse_query()
        first = other()
        goes_on = self.keyword in _AFTER_A_TERM and is_query(first)
        return self.parse_query(first) if goes_on else first

    def parse_common_tables(self) -> exp.With | None:
        if not self.accept("WITH"):
            return None
        recursive = self.accept("RECURSIVE") is not None
        return exp.With(recursive=recursive, expressions=self._parse_csv(self._parse_cte))

    def _parse_cte(self) -> exp.CTE:
        name = self._parse_id_var()
        columns = self._parse_wrapped_id_vars() if self.at("(") else None
        self.expect("AS")
        query = self._parse_wrapped(self.parse_query)
        return exp.CTE(this=query, alias=exp.TableAlias(this=name, columns=columns))

    def _parse_query_from(self, first: exp.Expr, common_tables: exp.With | None) -> exp.Expr:
        """The set operations after a first term, and the clauses that apply to their result."""
        query = self._parse_intersections(first)
        while self.keyword in ("UNION", "EXCEPT"):
            query = self._parse_set_operator(query)
            query.set("expression", self._parse_intersections(self._parse_query_term()))
        if common_tables:
            query.set("with_", common_tables)
        self.parse_order_and_limit(query)
        self._parse_into()
        if self.keyword in ("FOR", "LOCK"):
            last = query
            while isinstance(last, exp.Subquery | exp.SetOperation):
                last = last.expression or last.this
            while self.keyword in ("FOR", "LOCK"):
                last.append("locks", self._parse_lock())
        self._parse_into()
        return query

    def _parse_intersections(self, query: exp.Expr) -> exp.Expr:
        """INTERSECT binds more tightly than UNION and EXCEPT."""
        while self.keyword == "INTERSECT":
            query = self._parse_set_operator(query)
            query.set("expression", self._parse_query_term())
        return query

    def _parse_set_operator(self, left: exp.Expr) -> exp.Expr:
        kind = _SET_OPERATORS[self.expect(*_SET_OPERATORS)]
        return kind(this=left, distinct=self.accept("ALL", "DISTINCT") != "ALL")

    def _parse_query_term(self) -> exp.Expr:
        if self.keyword == "(":
            return exp.Subquery(this=self._parse_wrapped(self.parse_query))
        self._blocks += 1
        if self._blocks > MAX_BLOCKS:
            raise TOO_COMPLEX(MAX_BLOCKS, "query blocks")
        match self.expect("SELECT", "VALUES", "TABLE", what="a query"):
            case "VALUES":
                return exp.Values(expressions=self._parse_csv(self._parse_values_row))
            case "TABLE":
                table = exp.From(this=self._parse_table_parts())
                return exp.Select(expressions=[exp.Star()], from_=table, options=set())
        joins = self._open_joins
        block = self._parse_query_block()
        self._open_joins = joins
        return block

    def _parse_values_row(self) -> exp.Expr:
        self.expect("ROW")
        return exp.Tuple(expressions=self._parse_wrapped_csv(self.parse_expression))

    def _parse_query_block(self) -> exp.Expr:
        options = set()
        while self.keyword in SELECT_OPTIONS:
            options.add(self.advance().text.upper().removesuffix("ROW"))  # of DISTINCTROW
        items = [self._parse_item(is_first=True)]
        while self.accept(","):
            items.append(self._parse_item(is_first=False))
        block = exp.Select(expressions=items, options=options, source=self.source)
        self._parse_into()
        if self.accept("FROM") and not self.accept("DUAL"):
            block.set("from_", exp.From(this=self.parse_tables()))
        block.set("where", self.parse_where())
        if self.keyword == "GROUP":
            self.expect("GROUP BY")
            keys = self._parse_csv(self.parse_expression)
            block.set("group", exp.Group(expressions=keys, rollup=self.accept("WITH ROLLUP")))
        block.set("having", self._parse_having())
        block.set("windows", self._parse_window_clause())
        return block

    def _parse_item(self, is_first: bool) -> exp.Expr:
        start = self._index
        item: exp.Expr
        if is_first and self.accept("*"):
            item = exp.Star()
        elif self.peek(1) == "." and self.peek(4 if self.peek(3) == "." else 2) == "*":
            item = exp.Star(qualifier=self.dotted_name(2))
            self.expect(". *")
        else:
            item = self.parse_expression()
            if self.accept("AS") or self.at_name or self.at_literal(*STRINGS):
                alias = self.string() if self.keyword == "?" else self.name()
                return exp.Alias(this=item, alias=exp.Identifier(this=alias))
        item.meta["span"] = self.span_since(start)
        return item

    def parse_where(self) -> exp.Where | None:
        return self._parse_where()

    def parse_order_and_limit(self, query: exp.Expr, takes_offset: bool = True) -> None:
        query.set("order", self.parse_order())
        if not self.accept("LIMIT"):
            return
        count, offset = self._parse_count(), None
        if takes_offset and self.accept(","):
            offset, count = count, self._parse_count()
        elif takes_offset and self.accept("OFFSET"):
            offset = self._parse_count()
        query.set("limit", exp.Limit(expression=count, offset=offset))

    def _parse_count(self) -> Literal | LocalCount:
        return LocalCount(self.local_variable()) if self.at_name else self.literal()

    def _parse_into(self) -> None:
        if self.keyword != "INTO":
            return
        if self._into != ():
            raise self.error("INTO is misplaced")
        self._advance()
        if target := self.accept("OUTFILE", "DUMPFILE"):
            raise NOT_SUPPORTED(f"SELECT INTO {target}")
        self._into = self.separated(self.variable)

    def _parse_lock(self) -> LockClause:
        phrase = self.expect("FOR UPDATE", "FOR SHARE", "LOCK IN SHARE MODE")
        if phrase.startswith("LOCK"):
            return LockClause(exclusive=False)
        tables = self.separated(self.parse_target) if self.accept("OF") else ()
        wait = self.accept("NOWAIT", "SKIP LOCKED")
        labels = tuple(name[-1] for name in tables)
        return LockClause(phrase == "FOR UPDATE", labels, wait == "NOWAIT", wait == "SKIP LOCKED")

    def parse_target(self) -> tuple[str, ...]:
        """A table of FROM that is to be locked or deleted from."""
        name = self.dotted_name(2)
        self.accept(". *")
        return name
