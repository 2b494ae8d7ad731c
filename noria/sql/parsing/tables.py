"""Parses the tables and joins of FROM."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from noria.errors.queries import TOO_DEEP
from noria.sql.parsing.expressions import ExpressionParser

MAX_JOINS = 1024
"""Of a query and those around it."""

_JOINS = {
    **dict.fromkeys(("JOIN", "INNER JOIN", "CROSS JOIN", "STRAIGHT_JOIN"), None),
    **dict.fromkeys(("NATURAL JOIN", "NATURAL INNER JOIN"), None),
    **{
        f"{natural}{side} {outer}JOIN": side
        for natural in ("", "NATURAL ")
        for side in ("LEFT", "RIGHT")
        for outer in ("", "OUTER ")
    },
}
"""Each way to write a join, and its side if it is an outer join."""
_JOIN_STARTS = frozenset(phrase.split()[0] for phrase in _JOINS)
_INDEX_HINTS = [
    f"{verb} {noun}" for verb in ("USE", "FORCE", "IGNORE") for noun in ("INDEX", "KEY")
]


class TableParser(ExpressionParser):
    _open_joins = 0

    @abstractmethod
    def _parse_query_or(self, other: Callable[[], exp.Expr]) -> exp.Expr: ...

    def parse_tables(self) -> exp.Expr:
        """The first table, with all that follow as its `joins`. A comma is a Join of no `kind`."""
        first = self._parse_table()
        joins: list[exp.Expr] = []
        # A condition belongs to the nearest join that has none. The joins since then are nested
        # in its right side: `a JOIN b JOIN c ON x ON y` is `a JOIN (b JOIN c ON x) ON y`.
        waiting: list[int] = []
        while True:
            if self.keyword in _JOIN_STARTS:
                joins.append(join := self._parse_join())
                if not join.args["method"]:
                    waiting.append(len(joins) - 1)
            elif waiting and self.at("ON", "USING") and not self.at("ON DUPLICATE KEY"):
                index = waiting.pop()
                joins[index].this.set("joins", joins[index + 1 :] or None)
                del joins[index + 1 :]
                self._parse_join_condition(joins[index])
            elif any(joins[index].args["side"] for index in waiting):
                raise self.error("an outer join needs ON or USING")
            elif self.accept(","):
                joins.append(exp.Join(this=self._parse_table()))
                waiting.clear()
            else:
                first.set("joins", joins or None)
                return first

    def _parse_join(self, *_: Any, **__: Any) -> exp.Join:
        phrase = self.expect(*_JOINS, what="JOIN")
        self._open_joins += 1
        if self._open_joins > MAX_JOINS:
            raise TOO_DEEP()
        method = "NATURAL" if phrase.startswith("NATURAL") else None
        return exp.Join(this=self._parse_table(), kind="JOIN", method=method, side=_JOINS[phrase])

    def _parse_join_condition(self, join: exp.Expr) -> None:
        if self.expect("ON", "USING") == "ON":
            join.set("on", self.parse_expression())
        else:
            join.set("using", self._parse_wrapped_id_vars())

    def _parse_table(self, *_: Any, **__: Any) -> exp.Expr:
        if self.at_name:
            return self.parse_named_table()
        if self.at("JSON_TABLE"):
            return exp.Table(this=self._parse_json_table_call(), alias=self._parse_alias_of_table())
        if self.accept("LATERAL"):
            return exp.Lateral(
                this=self.parse_subquery(), alias=self._parse_alias_of_table(has_columns=True)
            )
        if self.accept("{"):
            self.expect("OJ")  # ODBC's mark of an outer join
            with self._nested("{"):
                tables = self.parse_tables()
            self.expect("}")
            return exp.Paren(this=tables)
        self.expect("(", what="a table")
        inner = self._parse_query_or(self.parse_tables)
        self._match_r_paren()
        if not is_query(inner):
            return exp.Paren(this=inner)
        return exp.Subquery(this=inner, alias=self._parse_alias_of_table(has_columns=True))

    def parse_named_table(self) -> exp.Expr:
        table = self._parse_table_parts()
        if self.accept("PARTITION"):
            table.set("partition_names", self.parenthesized(self.name))
        table.set("alias", self._parse_alias_of_table())
        table.set("hints", self._parse_table_hints())
        return table

    def _parse_table_parts(self, *_: Any, **__: Any) -> exp.Table:
        start = self.position
        *database, name = [exp.Identifier(this=part) for part in self.dotted_name(2)]
        table = exp.Table(this=name, db=database[0] if database else None, hints=[])
        table.meta["span"] = self.span_since(start)
        return table

    def _parse_alias_of_table(self, has_columns: bool = False) -> exp.TableAlias | None:
        if not (self.accept("AS") or self.at_name):
            return None
        name = self._parse_id_var()
        columns = self._parse_wrapped_id_vars() if has_columns and self.at("(") else None
        return exp.TableAlias(this=name, columns=columns)

    def _parse_table_hints(self) -> list[exp.Expr]:
        """The indexes that hints name."""
        names: list[str] = []
        while self.keyword in ("USE", "FORCE", "IGNORE"):
            may_be_empty = self.expect(*_INDEX_HINTS).startswith("USE")
            self.accept("FOR JOIN", "FOR ORDER BY", "FOR GROUP BY")
            if not (may_be_empty and self.accept("( )")):
                names += self.parenthesized(lambda: self.accept("PRIMARY") or self.name())
        return [exp.Identifier(this=name) for name in names]


def is_query(node: exp.Expr) -> bool:
    """Of what was found in parentheses. With an alias or a join, a subquery is a table."""
    if type(node) is exp.Subquery:
        return not (node.args.get("alias") or node.args.get("joins"))
    return isinstance(node, exp.Select | exp.SetOperation | exp.Values)
