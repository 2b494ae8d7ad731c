"""Binds the select list, and names its columns as MySQL does."""

from sqlglot import exp

from noria.errors import queries as errors
from noria.schema import CHANGE_LOG
from noria.sql.binding.nodes import column_name, literal_of, without_parentheses
from noria.sql.binding.scope import Block, Clause, Item, ScopeColumn
from noria.sql.parsing.source import Source
from noria.sql.statements import MAX_NAME

MAX_COLUMNS = 4096


def bind_items(select: exp.Expr, block: Block, named: bool) -> None:
    block.clause = Clause.SELECT
    for node in select.expressions:
        if type(node) is exp.Star:
            add_fields(_star(node, block), block)
            continue
        name = None
        if type(node) is exp.Alias:
            name, node = node.alias.lstrip(" "), node.this
        bare = without_parentheses(node)
        origin = None
        if type(bare) is exp.Column:
            parts = column_name(bare)
            if len(found := block.input.find(parts)) == 1 and not block.local_variable(parts):
                origin = found[0]
            name = _column_label(parts[-1], origin) if name is None else name
        elif name is None:
            name = _name(bare, select.args["source"], node.meta["span"], block) if named else ""
        block.items.append(Item(name, block.read(origin) if origin else block.bind(node), origin))
    if len(block.items) > MAX_COLUMNS:
        raise errors.TOO_MANY_COLUMNS()


def add_fields(fields: list[ScopeColumn], block: Block) -> None:
    block.context.count_parts(len(fields) // 4)
    block.items += [Item(field.name, block.read(field), field) for field in fields if field.visible]
    if len(block.items) > MAX_COLUMNS:
        raise errors.TOO_MANY_COLUMNS()


def _star(node: exp.Expr, block: Block) -> list[ScopeColumn]:
    qualifier = node.args.get("qualifier", ())
    if not (fields := block.input.qualified(qualifier) if qualifier else block.input.fields):
        raise errors.UNKNOWN_TABLE(".".join(qualifier)) if qualifier else errors.NO_TABLES()
    stars = block.context.stars
    if stars is not None and not block.environment.depth and "span" in node.meta:
        names = [(*(qualifier or [f.label]), f.name) for f in fields if f.visible]
        stars[node.meta["span"]] = names
    return fields


def _column_label(written: str, field: ScopeColumn | None) -> str:
    """MySQL's information_schema is made of views, which spell their columns their own way."""
    if field and field.stored and field.table and field.table.database == "information_schema":
        return written if field.table.name == CHANGE_LOG else field.name
    return written


def _name(node: exp.Expr, source: Source, span: tuple[int, int], block: Block) -> str:
    if literal := literal_of(node):
        if literal.value_type is str and literal.spelling()[-1] in b"'\"":
            return str(literal.pin()).lstrip(" ")[:MAX_NAME]
        span = literal.source.spans[literal.index]
    elif not block.environment.depth and _has_keys(node, source, span):
        pieces = block.context.varying_names[len(block.items)] = source.pieces(*span)
        return source.spell(pieces)[:MAX_NAME]
    return "NULL" if type(node) is exp.Null else source.original(*span)[:MAX_NAME]


def _has_keys(node: exp.Expr, source: Source, span: tuple[int, int]) -> bool:
    """As in EXISTS (SELECT ... WHERE id = 5). Each value must not cost a template of its own."""
    literals = [(source.values[i], source.spellings[i]) for i in source.literals_between(*span)]
    if source.constant or not literals or node.find(exp.Select) is None:
        return False
    return all(type(value) in (int, str) and spelling != b"?" for value, spelling in literals)
