"""Parses calls: plain ones, aggregates, windows, and those with keywords among their arguments."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.sql.parsing.base import BaseParser
from noria.sql.parsing.keywords import INTERVAL_UNITS, Precedence
from noria.sql.parsing.syntax import JsonColumn, TypeName
from noria.values.aggregation.aggregates import is_aggregate
from noria.values.aggregation.windows import is_window_function

_TAKE_DISTINCT = ("COUNT", "SUM", "AVG", "MIN", "MAX", "GROUP_CONCAT")
_WHOLE_UNITS = [
    prefix + unit for unit in INTERVAL_UNITS if "_" not in unit for prefix in ("", "SQL_TSI_")
]


def call(name: str, *arguments: exp.Expr, options: tuple[object, ...] = ()) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments), options=options)


class CallParser(BaseParser):
    def _parse_call(self) -> exp.Expr:
        name, written = self.keyword, self._curr.text
        self._advance(2)
        if name in _SPECIAL_CALLS:
            node = _SPECIAL_CALLS[name](self, name)
        elif is_aggregate(name):
            node = self._parse_aggregate(name)
        else:
            node = call(name, *self._parse_arguments())
            node.set("parts", (written,))
        self._match_r_paren()
        if is_window_function(name) or (self.keyword == "OVER" and is_aggregate(name)):
            return self._parse_over(node)
        return node

    def _parse_arguments(self) -> tuple[exp.Expr, ...]:
        return () if self.keyword == ")" else self.separated(self.parse_expression)

    def _parse_aggregate(self, name: str) -> exp.Expr:
        """COUNT(*) has no arguments."""
        distinct = name in _TAKE_DISTINCT and self.accept("DISTINCT", "DISTINCTROW") is not None
        if name != "GROUP_CONCAT":
            self.accept("ALL")
        if name == "COUNT" and not distinct and self.accept("*"):
            return call(name)
        if name in _TAKE_DISTINCT[:-1] and not (name == "COUNT" and distinct):
            node = call(name, self.parse_expression())
        else:
            node = call(name, *self.separated(self.parse_expression))
        node.set("distinct", distinct)
        if name == "GROUP_CONCAT":
            node.set("order", self.parse_order())
            node.set("options", (self.string_or_bits() if self.accept("SEPARATOR") else ",",))
        return node

    def parse_order(self) -> exp.Expr | None:
        if self.keyword != "ORDER":
            return None
        self.expect("ORDER BY")
        return self._parse_order(skip_order_token=True, allow_all=False)

    def _parse_ordered(self, *_: Any, **__: Any) -> exp.Ordered:
        return exp.Ordered(this=self.parse_expression(), desc=self.accept("ASC", "DESC") == "DESC")

    # Windows

    def _parse_over(self, function: exp.Expr) -> exp.Expr:
        self.accept("FROM FIRST")
        if phrase := self.accept("FROM LAST", "IGNORE NULLS"):
            raise NOT_SUPPORTED(phrase)
        self.accept("RESPECT NULLS")
        self.expect("OVER")
        if self.at_name:
            return exp.Window(this=function, alias=self._parse_id_var())
        return self._parse_window(function)

    def _parse_named_window(self) -> exp.Expr:
        name = self._parse_id_var()
        self.expect("AS")
        return self._parse_window(name)

    def _parse_window(self, this: exp.Expr | None, alias: bool = False) -> exp.Expr:
        """Its `alias` is the named window that it builds on."""
        self._match_l_paren()
        window = exp.Window(this=this, alias=self._parse_id_var() if self.at_name else None)
        if self.accept("PARTITION"):
            self.expect("BY")
            window.set("partition_by", self._parse_csv(self.parse_expression))
        window.set("order", self.parse_order())
        if kind := self.accept("ROWS", "RANGE"):
            has_end = self.accept("BETWEEN")
            start, end = self._parse_frame_bound(), ("CURRENT ROW", None)
            bounds = (start, self._parse_frame_bound() if has_end and self.expect("AND") else end)
            window.set("spec", exp.WindowSpec(kind=kind, bounds=bounds))
        self._match_r_paren()
        return window

    def _parse_frame_bound(self) -> tuple[exp.Expr | str, str | None]:
        """How far it is, and on which side."""
        if self.accept("CURRENT ROW"):
            return "CURRENT ROW", None
        if not self.at("UNBOUNDED", "?", "INTERVAL"):
            raise self.error("expected UNBOUNDED, CURRENT ROW, a number or an INTERVAL")
        distance = self.accept("UNBOUNDED") or self.parse_expression(Precedence.COLLATE)
        return distance, self.expect("PRECEDING", "FOLLOWING")

    # Types

    def _parse_type_name(self) -> TypeName:
        name = self.keyword
        if not name.isidentifier():
            raise self.error("expected a type")
        self._advance()
        if name in ("SIGNED", "UNSIGNED"):
            self.accept("INTEGER", "INT")
        elif name == "DOUBLE":
            self.accept("PRECISION")
        argument: Callable[[], int | str] = self.string if name in ("ENUM", "SET") else self.number
        arguments = self.parenthesized(argument) if self.at("(") else ()
        unsigned = self.accept("UNSIGNED") is not None
        charset = self._parse_setting_name() if self.accept("CHARACTER SET", "CHARSET") else None
        collation = self._parse_setting_name() if self.accept("COLLATE") else None
        if self.accept("ARRAY"):
            raise NOT_SUPPORTED("CAST to an array")
        return TypeName(self.real_type(name), arguments, unsigned, charset, collation)

    def real_type(self, name: str) -> str:
        """The type's name, with REAL read as the SQL mode says."""
        return "FLOAT" if name == "REAL" and "REAL_AS_FLOAT" in self.source.sql_mode else name

    def _parse_setting_name(self) -> str:
        """Of a character set or a collation."""
        return (self.string() if self.at("?") else self.accept("BINARY") or self.name()).lower()

    # The calls that have a syntax of their own. Each reads what is between the parentheses.

    def _cast(self, _: str) -> exp.Expr:
        value = self.parse_expression()
        self.expect("AS")
        return exp.Cast(this=value, to=self._parse_type_name())

    def _convert(self, _: str) -> exp.Expr:
        value = self.parse_expression()
        if self.expect(",", "USING") == ",":
            return exp.Cast(this=value, to=self._parse_type_name())
        return call("CONVERT USING", value, options=(self._parse_setting_name(),))

    def _char(self, name: str) -> exp.Expr:
        codes = self.separated(self.parse_expression)
        charset = (self._parse_setting_name(),) if self.accept("USING") else ()
        return call(name, *codes, options=charset)

    def _row(self, _: str) -> exp.Expr:
        first = self.parse_expression()
        self.expect(",")
        return exp.Tuple(expressions=[first, *self.separated(self.parse_expression)])

    def _extract(self, name: str) -> exp.Expr:
        unit = self.expect(*INTERVAL_UNITS, what="a unit of time")
        self.expect("FROM")
        return call(name, self.parse_expression(), options=(unit,))

    def _unit_first(self, name: str) -> exp.Expr:
        units = ("DATE", "TIME", "DATETIME", "TIMESTAMP") if name == "GET_FORMAT" else _WHOLE_UNITS
        unit = self.expect(*units, what="a unit of time").removeprefix("SQL_TSI_")
        self.expect(",")
        return call(name, *self.separated(self.parse_expression), options=(unit,))

    def _position(self, _: str) -> exp.Expr:
        needle = self.parse_expression(Precedence.PREDICATE)
        self.expect("IN")
        if self.accept_list(tuple):
            raise NOT_SUPPORTED("POSITION in a literal in parentheses")
        return call("LOCATE", needle, self.parse_expression())

    def _substring(self, _: str) -> exp.Expr:
        arguments = [self.parse_expression()]
        separator = self.expect(",", "FROM")
        arguments.append(self.parse_expression())
        if self.accept("FOR" if separator == "FROM" else ","):
            arguments.append(self.parse_expression())
        return call("SUBSTRING", *arguments)

    def _trim(self, name: str) -> exp.Expr:
        side = self.accept("BOTH", "LEADING", "TRAILING")
        arguments = [] if side and self.at("FROM") else [self.parse_expression()]
        if side or self.at("FROM"):
            self.expect("FROM")
            arguments.insert(0, self.parse_expression())
        return call(name, *arguments, options=(side or "BOTH",))

    def _json_value(self, name: str) -> exp.Expr:
        document = self.parse_expression()
        self.expect(",")
        path = self.parse_expression()
        returned = self._parse_type_name() if self.accept("RETURNING") else None
        return call(name, document, path, options=(returned, *self._parse_fallbacks()))

    def _parse_fallbacks(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """What ON EMPTY and ON ERROR say."""
        fallbacks: dict[str, tuple[str, ...]] = {"ON EMPTY": ("NULL",), "ON ERROR": ("NULL",)}
        while action := self.accept("NULL", "ERROR", "DEFAULT"):
            fallback: tuple[str, ...] = (action,)
            if action == "DEFAULT":
                fallback += (f"{self.accept('-') or ''}{self.value(str, int, Decimal, float)}",)
            fallbacks[self.expect(*fallbacks)] = fallback
        return fallbacks["ON EMPTY"], fallbacks["ON ERROR"]

    def _parse_json_table_call(self) -> exp.Expr:
        self.expect("JSON_TABLE (")
        document = self.parse_expression()
        self.expect(",")
        options = self.string(), self._parse_json_columns()
        self._match_r_paren()
        return call("JSON_TABLE", document, options=options)

    def _parse_json_columns(self) -> tuple[JsonColumn, ...]:
        self.expect("COLUMNS")
        return self.parenthesized(self._parse_json_column)

    def _parse_json_column(self) -> JsonColumn:
        if self.accept("NESTED PATH") or (self.at("NESTED ?") and self.accept("NESTED")):
            return JsonColumn("nested", path=self.string(), nested=self._parse_json_columns())
        name = self.name()
        if self.accept("FOR ORDINALITY"):
            return JsonColumn("ordinality", name)
        declared = self._parse_type_name()
        if self.expect("PATH", "EXISTS PATH") != "PATH":
            return JsonColumn("exists", name, declared, self.string())
        return JsonColumn("path", name, declared, self.string(), *self._parse_fallbacks())


_SPECIAL_CALLS: dict[str, Callable[[CallParser, str], exp.Expr]] = {
    "CAST": CallParser._cast,
    "CHAR": CallParser._char,
    "CONVERT": CallParser._convert,
    "EXTRACT": CallParser._extract,
    "GET_FORMAT": CallParser._unit_first,
    "JSON_VALUE": CallParser._json_value,
    "MID": CallParser._substring,
    "POSITION": CallParser._position,
    "ROW": CallParser._row,
    "SUBSTR": CallParser._substring,
    "SUBSTRING": CallParser._substring,
    "TIMESTAMPADD": CallParser._unit_first,
    "TIMESTAMPDIFF": CallParser._unit_first,
    "TRIM": CallParser._trim,
}
