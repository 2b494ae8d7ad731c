"""Binds MATCH ... AGAINST.

A search is a relation of primary keys and relevances. MATCH looks its row's key up there. But if
WHERE keeps only the rows that match, the search is joined instead, so that it can be read first:

    SELECT title FROM posts WHERE MATCH (body) AGAINST ('soup')
    SELECT title FROM search('soup') s JOIN posts ON s.id = posts.id WHERE s.relevance
"""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from noria.errors import NOT_SUPPORTED, WRONG_ARGUMENTS
from noria.errors import queries as errors
from noria.schema import IndexKind
from noria.sql.binding.nodes import column_name, literal_of, without_parentheses
from noria.sql.binding.scope import Block, Clause, Relation
from noria.sql.binding.trees import columns_in
from noria.sql.plan import Filter, Join, Plan, Subquery, SubqueryKind, TextSearch
from noria.values.expressions import Constant, Expr, new_column
from noria.values.functions.registry import Takes, convert
from noria.values.types import DOUBLE

_RELEVANCE = replace(DOUBLE, nullable=False)


def bind_match(node: exp.Expr, block: Block) -> Expr:
    if (joined := block.relevances.get(id(node))) is not None:
        return joined
    search, conditions = _search(node, block)
    own_row = Filter(search, block.call("AND", *conditions) if conditions[1:] else conditions[0])
    relevance = Subquery(SubqueryKind.SCALAR, own_row, search.columns[-1], DOUBLE)
    value = block.call("COALESCE", relevance, Constant(0.0, _RELEVANCE))
    if block.clause not in (Clause.SELECT, Clause.GROUP, Clause.ORDER) or block.in_aggregate:
        return value
    # No two subqueries are equal, but DISTINCT and GROUP BY must see that two searches are.
    identity = id(_searched(node, block)[0]), search.index.id, search.text, search.mode
    if identity not in block.matches:
        block.matches[identity] = block.defer(value)
    return block.matches[identity]


def with_searches_joined(plan: Plan, where: exp.Expr, block: Block) -> Plan:
    for node in _required_matches(where):
        search, conditions = _search(node, block)
        block.relevances[id(node)] = search.columns[-1]
        plan = Join(plan, search, conditions)
    return plan


def _required_matches(where: exp.Expr) -> Iterator[exp.Expr]:
    pending = [where]
    while pending:
        node = without_parentheses(pending.pop())
        if type(node) is exp.And:
            pending += node.expression, node.this
        elif type(node) is exp.MatchAgainst:
            yield node
        elif (
            type(node) is exp.GT
            and type(left := without_parentheses(node.this)) is exp.MatchAgainst
        ):
            least = literal_of(node.expression)
            if least and least.value_type in (int, float, Decimal) and least.pin() >= 0:
                yield left


def _search(node: exp.Expr, block: Block) -> tuple[TextSearch, tuple[Expr, ...]]:
    """With the conditions that find the current row in it."""
    relation, slots = _searched(node, block)
    table = relation.table
    if table is None:
        raise NOT_SUPPORTED("MATCH on the columns of a view or a derived table")
    usable = (i for i in table.search_indexes if i.kind is IndexKind.FULLTEXT and not i.invisible)
    index = next((index for index in usable if set(index.slots) == slots), None)
    if index is None:
        raise errors.NO_FULLTEXT_INDEX()
    text = convert(block.bind(node.this), Takes.TEXT, block.settings)
    if {field.column for each in block.input.relations for field in each.fields} & {
        *columns_in(text)
    }:
        raise WRONG_ARGUMENTS("AGAINST")
    if table.id not in block.context.tables:
        raise NOT_SUPPORTED("MATCH in a default, a check or a generated column")
    block.context.searches_text = block.reads_columns = True
    own = [relation.row[slot] for slot in table.primary.slots]
    keys = [new_column(table.by_slot[slot].type) for slot in table.primary.slots]
    search = TextSearch(table, index, text, node.args["mode"], (*keys, new_column(_RELEVANCE)))
    return search, tuple(block.call("=", *pair) for pair in zip(keys, own, strict=True))


def _searched(node: exp.Expr, block: Block) -> tuple[Relation, set[int]]:
    """The one table that has all the columns, and their slots."""
    fields = [block.field(column_name(column)) for column in node.expressions]
    for relation in block.input.relations:
        if all(field in relation.fields for field in fields):
            return relation, {field.definition.slot for field in fields if field.definition}
    raise WRONG_ARGUMENTS("MATCH")
