"""Parses expressions, by precedence climbing."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp

from noria.errors.queries import TOO_DEEP, TOO_LONG
from noria.sql.parsing.base import STRINGS
from noria.sql.parsing.calls import CallParser, call
from noria.sql.parsing.keywords import (
    INTERVAL_UNITS,
    NILADIC_FUNCTIONS,
    RESERVED_FUNCTIONS,
    Precedence,
)
from noria.sql.parsing.lexer import MAX_DEPTH, NAMES
from noria.sql.parsing.source import Source
from noria.sql.parsing.syntax import TypeName
from noria.sql.plan import SearchMode

_NEGATABLE = ("IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE")
_INFIX: dict[str, tuple[int, type[exp.Expr] | None]] = {
    "OR": (Precedence.OR, exp.Or),
    "||": (Precedence.OR, exp.Or),
    "XOR": (Precedence.XOR, exp.Xor),
    "AND": (Precedence.AND, exp.And),
    "&&": (Precedence.AND, exp.And),
    "=": (Precedence.COMPARISON, exp.EQ),
    "<=>": (Precedence.COMPARISON, exp.NullSafeEQ),
    "<>": (Precedence.COMPARISON, exp.NEQ),
    "!=": (Precedence.COMPARISON, exp.NEQ),
    "<": (Precedence.COMPARISON, exp.LT),
    "<=": (Precedence.COMPARISON, exp.LTE),
    ">": (Precedence.COMPARISON, exp.GT),
    ">=": (Precedence.COMPARISON, exp.GTE),
    "IS": (Precedence.COMPARISON, None),
    **dict.fromkeys((*_NEGATABLE, "NOT", "MEMBER", "SOUNDS"), (Precedence.PREDICATE, None)),
    "|": (Precedence.BIT_OR, exp.BitwiseOr),
    "&": (Precedence.BIT_AND, exp.BitwiseAnd),
    "<<": (Precedence.SHIFT, exp.BitwiseLeftShift),
    ">>": (Precedence.SHIFT, exp.BitwiseRightShift),
    "+": (Precedence.SUM, exp.Add),
    "-": (Precedence.SUM, exp.Sub),
    "*": (Precedence.PRODUCT, exp.Mul),
    "/": (Precedence.PRODUCT, exp.Div),
    "%": (Precedence.PRODUCT, exp.Mod),
    "MOD": (Precedence.PRODUCT, exp.Mod),
    "DIV": (Precedence.PRODUCT, exp.IntDiv),
    "^": (Precedence.BIT_XOR, exp.BitwiseXor),
    "COLLATE": (Precedence.COLLATE, None),
}
"""Each operator's precedence, and its node if what follows it is just an operand."""
_INFIX_WITH_CONCAT = _INFIX | {"||": (Precedence.CONCAT, exp.DPipe)}
_SEARCH_MODES = {
    "IN NATURAL LANGUAGE MODE WITH QUERY EXPANSION": SearchMode.EXPANDED,
    "IN NATURAL LANGUAGE MODE": SearchMode.NATURAL,
    "WITH QUERY EXPANSION": SearchMode.EXPANDED,
    "IN BOOLEAN MODE": SearchMode.BOOLEAN,
}
_SIGNS = {"-": exp.Neg, "~": exp.BitwiseNot, "!": exp.Not}
_QUANTIFIERS = {"ANY": exp.Any, "SOME": exp.Any, "ALL": exp.All}
_ODBC_LITERALS = {"d": "DATE", "t": "TIME", "ts": "TIMESTAMP"}


class ExpressionParser(CallParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._infix = _INFIX_WITH_CONCAT if "PIPES_AS_CONCAT" in source.sql_mode else _INFIX
        self._open: dict[str, int] = {}

    @abstractmethod
    def _parse_parenthesized(self) -> exp.Expr:
        """A Subquery, a Tuple or a Paren."""

    def parse_expression(self, above: int = 0) -> exp.Expr:
        return self._parse_operators(self._parse_operand(), above)

    def _parse_disjunction(self) -> exp.Expr:
        """sqlglot's name for a whole expression. Its own goes down 15 calls for each operand."""
        return self.parse_expression()

    def _parse_operators(self, left: exp.Expr, above: int) -> exp.Expr:
        tightest = Precedence.COLLATE
        while (operator := self._infix.get(self.keyword)) and above < operator[0] <= tightest:
            precedence, kind = operator
            # No tighter operator can follow, as in `a IN (1) + 2`. Stored views may have one
            # such form that MySQL refuses, `a IS NULL IN (...)`.
            tightest = Precedence.PREDICATE if self.keyword == "IS" else precedence
            if kind is None:
                if self.at_name and not self.at("MEMBER OF", "MEMBER (", "SOUNDS LIKE"):
                    break  # these two words are not reserved, so this one is an alias
                left = self._parse_special_operator(left)
                continue
            self._advance()
            if precedence == Precedence.COMPARISON and self._at_quantifier():
                quantifier = _QUANTIFIERS[self.expect(*_QUANTIFIERS)]
                left = kind(this=left, expression=quantifier(this=self.parse_subquery()))
            else:
                left = kind(this=left, expression=self.parse_expression(precedence))
        return left

    def _at_quantifier(self) -> bool:
        return self.keyword in _QUANTIFIERS and self.peek(1) == "(" and self.peek(-1) != "<=>"

    def _parse_special_operator(self, left: exp.Expr) -> exp.Expr:
        negated = self.accept("NOT") is not None
        operator = self.expect(*_NEGATABLE) if negated else self.advance().text.upper()
        node: exp.Expr
        match operator:
            case "IN":
                node = self._parse_in_list(left)
            case "IS":
                negated = self.accept("NOT") is not None
                truth = self.expect("NULL", "TRUE", "FALSE", "UNKNOWN").replace("UNKNOWN", "NULL")
                return exp.Is(this=left, truth=truth, negate=negated)
            case "LIKE":
                pattern = self.parse_expression(Precedence.PREDICATE)
                escape = self._parse_escape_character()
                return exp.Like(this=left, expression=pattern, escape=escape, negate=negated)
            case "BETWEEN":
                low = self.parse_expression(Precedence.PREDICATE)
                self.expect("AND")
                # The upper bound takes in a BETWEEN, IN, LIKE or REGEXP that follows it.
                with self._nested("BETWEEN"):
                    high = self.parse_expression(Precedence.COMPARISON)
                node = exp.Between(this=left, low=low, high=high)
            case "REGEXP" | "RLIKE":
                node = exp.RegexpLike(
                    this=left, expression=self.parse_expression(Precedence.PREDICATE)
                )
            case "MEMBER":
                self.accept("OF")
                array = self._parse_wrapped(self.parse_expression)
                node = exp.JSONArrayContains(this=left, expression=array)
            case "SOUNDS":
                self.expect("LIKE")
                right = self.parse_expression(Precedence.PREDICATE)
                node = exp.EQ(this=call("SOUNDEX", left), expression=call("SOUNDEX", right))
            case _:
                node = exp.Collate(this=left, collation=self._parse_setting_name())
        return exp.Not(this=node) if negated else node

    def _parse_in_list(self, needle: exp.Expr) -> exp.Expr:
        if literals := self.accept_list(tuple):
            return exp.In(this=needle, expressions=[exp.Placeholder(this=literals)])
        right = self._parse_parenthesized()
        if type(right) is exp.Subquery:
            return exp.In(this=needle, query=right)
        return exp.In(this=needle, expressions=right.expressions or [right.this])

    def _parse_escape_character(self) -> str | None:
        if not self.accept("ESCAPE"):
            return None
        if self.at_literal(type(None)):  # a prepared statement is first described with NULLs
            self.value()
            return None
        return self.string()

    def _parse_operand(self) -> exp.Expr:
        keyword = self.keyword
        if self._curr.token_type in NAMES:
            return self._parse_named_operand()
        if keyword == "?":
            if self.at_literal(list):
                raise self.error("expected a column")
            return exp.Placeholder(this=self.literal())
        if keyword == "(":
            return self._parse_parenthesized()
        if keyword in RESERVED_FUNCTIONS and self.peek(1) == "(":
            return self._parse_call()
        self._advance()
        match keyword:
            case "NULL":
                return exp.Null()
            case "TRUE" | "FALSE":
                return exp.Boolean(this=keyword == "TRUE")
            case "-" | "~" | "!":
                return _SIGNS[keyword](this=self.parse_expression(Precedence.SIGN))
            case "+":
                return self.parse_expression(Precedence.SIGN)
            case "NOT":
                return self._parse_negation()
            case "BINARY":
                return exp.Cast(this=self.parse_expression(Precedence.SIGN), to=TypeName("BINARY"))
            case "EXISTS":
                return exp.Exists(this=self.parse_subquery())
            case "CASE":
                return self._parse_case()
            case "INTERVAL":
                return self._parse_interval_or_call()
            case "@":
                return self._parse_user_variable()
            case "@@":
                return exp.SessionParameter(this=self._prev.text.lower())
            case "{":
                return self._parse_odbc_escape()
            case "MATCH":
                return self._parse_match()
            case _ if keyword in NILADIC_FUNCTIONS:
                return call(keyword)
        self._advance(-1)
        raise self.error("expected an expression")

    def _parse_negation(self) -> exp.Expr:
        if "HIGH_NOT_PRECEDENCE" in self.source.sql_mode:
            return exp.Not(this=self.parse_expression(Precedence.SIGN))
        operand = self.parse_expression(Precedence.NOT)
        if self.keyword in self._infix and self._infix[self.keyword][0] > Precedence.NOT:
            raise self.error("unexpected operator")  # as in `NOT a IS NULL + 1`
        return exp.Not(this=operand)

    def _parse_named_operand(self) -> exp.Expr:
        start, keyword, following = self._index, self.keyword, self.peek(1)
        if following == "(" and keyword:
            return self._parse_call()
        if following == "?" and keyword in ("DATE", "TIME", "TIMESTAMP"):
            self._advance()
            return exp.Literal(this=self.string(), kind=keyword)
        name = self.dotted_name(3)
        if self.keyword == "(":
            # A name that is quoted or has a database is never that of a built-in function.
            arguments = self._parse_wrapped(self._parse_arguments)
            return exp.Anonymous(
                this=exp.Identifier(this=name[-1]), parts=name, expressions=[*arguments]
            )
        column = self._column(name, start)
        if self.keyword not in ("->", "->>"):
            return column
        kind = exp.JSONExtract if self.advance().text == "->" else exp.JSONExtractScalar
        return kind(this=column, path=self.string())

    def _column(self, name: tuple[str, ...], start: int) -> exp.Column:
        column = exp.Column(parts=name)
        column.meta["span"] = self.span_since(start)
        return column

    def _parse_match(self) -> exp.Expr:
        def column() -> exp.Column:
            start = self._index
            return self._column(self.dotted_name(3), start)

        columns = self.parenthesized(column) if self.at("(") else self.separated(column)
        self.expect("AGAINST")
        self.expect("(")
        with self._nested("MATCH"):
            text = self.parse_expression(Precedence.PREDICATE)
        mode = _SEARCH_MODES.get(self.accept(*_SEARCH_MODES) or "", SearchMode.NATURAL)
        self.expect(")")
        return exp.MatchAgainst(this=text, expressions=list(columns), mode=mode)

    def parse_subquery(self) -> exp.Expr:
        start = self._index
        if type(subquery := self._parse_parenthesized()) is not exp.Subquery:
            self._retreat(start + 1)
            raise self.error("expected a query")
        return subquery

    def _parse_case(self) -> exp.Expr:
        with self._nested("CASE"):
            subject = None if self.at("WHEN") else self.parse_expression()
            branches: list[exp.Expr] = []
            while not branches or self.at("WHEN"):
                self.expect("WHEN")
                condition = self.parse_expression()
                self.expect("THEN")
                branches.append(exp.If(this=condition, true=self.parse_expression()))
            otherwise = self.parse_expression() if self.accept("ELSE") else None
            self.expect("END")
        return exp.Case(this=subject, ifs=branches, default=otherwise)

    def _parse_interval_or_call(self) -> exp.Expr:
        """`INTERVAL (1) DAY` is a length of time, and `INTERVAL(1, 2)` calls a function."""
        with self._nested("INTERVAL"):
            first = self._parse_operand()
            if type(first) is exp.Tuple:
                return call("INTERVAL", *first.expressions)
            amount = self._parse_operators(first, 0)
        return exp.Interval(this=amount, unit=self.expect(*INTERVAL_UNITS, what="a unit of time"))

    def _parse_user_variable(self) -> exp.Expr:
        variable = exp.Parameter(this=self._prev.text.lower())
        if not self.accept(":="):
            return variable
        with self._nested(":="):
            return exp.PropertyEQ(this=variable, expression=self.parse_expression())

    def _parse_odbc_escape(self) -> exp.Expr:
        """`{d '2024-01-31'}` is a date. Other braces, as in `{fn NOW()}`, only group."""
        kind = _ODBC_LITERALS.get(self.name())
        with self._nested("{"):
            if kind and self.at("? }") and self.at_literal(*STRINGS):
                node: exp.Expr = exp.Literal(this=self.string(), kind=kind, or_text=True)
            else:
                node = exp.Paren(this=self.parse_expression())
        self.expect("}")
        return node

    def parse_stored_value(self) -> exp.Expr:
        """What a write gives a column: an expression, or DEFAULT."""
        if self.keyword == "DEFAULT" and self.peek(1) != "(":
            return exp.Var(this=self.expect("DEFAULT"))
        return self.parse_expression()

    @contextmanager
    def _nested(self, keyword: str) -> Iterator[None]:
        """Limits the depth of what nests without parentheses. The lexer limits theirs."""
        depth = self._open[keyword] = self._open.get(keyword, 0) + 1
        if depth > MAX_DEPTH:
            raise TOO_LONG(MAX_DEPTH, "BETWEENs in a chain") if keyword == "BETWEEN" else TOO_DEEP()
        yield
        self._open[keyword] -= 1
