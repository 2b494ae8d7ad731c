"""What can be proved about a plan's rows."""

from collections.abc import Iterable, Sequence

from noria.errors import SqlError
from noria.planner.conditions import columns_in, equality, operands, volatile
from noria.planner.trees import children, expressions, ids, nodes, remembered
from noria.sql.plan import (
    Aggregate,
    Filter,
    Frontier,
    Join,
    Limit,
    Materialized,
    Plan,
    Project,
    Recursive,
    Scan,
    TextSearch,
    Values,
    Window,
)
from noria.values.compiler import compile_predicate
from noria.values.evaluation import apart
from noria.values.expressions import Call, Column, Constant, Expr, Parameter, substitute, walk
from noria.values.keys import canonical, same_domain
from noria.values.types import Value

_NULL_IF_ANY_IS = {
    "=",
    "<>",
    "<",
    "<=",
    ">",
    ">=",
    "+",
    "-",
    "*",
    "/",
    "LIKE",
    "NOT",
    "IN LIST",
    "HAS KEY",
}


def frontier_id(name: int) -> int:
    """A recursion's newest rows count as a column of an enclosing query, with this id."""
    return -1 - name


@remembered
def free_columns(plan: Plan) -> set[int]:
    """The columns of enclosing queries that it names."""
    free = columns_in(*expressions(plan))
    inputs = children(plan)
    for child in inputs:
        free |= free_columns(child)
    for child in inputs if free else ():
        free -= ids(child)
    if isinstance(plan, Frontier):
        free.add(frontier_id(plan.name))
    elif isinstance(plan, Recursive):
        free.discard(frontier_id(plan.name))
    return free


@remembered
def is_volatile(plan: Plan) -> bool:
    """It calls a function such as RAND(), so each run may give other rows."""
    if isinstance(plan, Materialized) and not free_columns(plan):
        return False
    return any(map(volatile, expressions(plan))) or any(map(is_volatile, children(plan)))


def is_invariant(plan: Plan) -> bool:
    """Each run of it in one statement gives the same rows, so a loop need make them only once."""
    return not (free_columns(plan) or is_volatile(plan))


@remembered
def kinds_in(plan: Plan) -> set[type]:
    return set[type]([type(plan)]).union(*map(kinds_in, children(plan)))


def is_dependent(join: Join) -> bool:
    return not free_columns(join.right).isdisjoint(ids(join.left))


def equated(join: Join) -> list[tuple[Column, Column]]:
    """The pairs of a left and a right column that must have one key."""
    left, right = ids(join.left), ids(join.right)
    pairs = []
    for condition in join.conditions:
        match condition:
            case Call("=", (Column() as a, Column() as b)) if same_domain(a.type, b.type):
                pairs += [(x, y) for x, y in ((a, b), (b, a)) if x.id in left and y.id in right]
    return pairs


def is_unique_on(plan: Plan, known: set[int]) -> bool:
    """No two rows agree in the known columns."""
    if not isinstance(plan, Join):
        return _is_unique_on(plan, known)
    # A join asks about its right side twice, which nesting would make exponential.
    known = known & (ids(plan) | free_columns(plan))
    verdicts, question = _verdicts(plan), frozenset(known)
    if question not in verdicts:
        verdicts[question] = _join_is_unique_on(plan, known)
    return verdicts[question]


@remembered
def _verdicts(join: Plan) -> dict[frozenset[int], bool]:
    return {}


def _is_unique_on(plan: Plan, known: set[int]) -> bool:
    match plan:
        case Scan(table):
            slots = {s for c, s in zip(plan.columns, plan.slots, strict=True) if c.id in known}
            return any(
                slots.issuperset(index.slots)
                and not any(table.by_slot[slot].type.nullable for slot in index.slots)
                for index in table.indexes
                if index.unique
            ) or slots.issuperset(table.primary.slots)
        case Values():
            return len(plan.rows) <= 1
        case TextSearch():
            return columns_in(*plan.columns[:-1]) <= known
        case Filter():
            return is_unique_on(plan.input, known | fixed_columns(plan, operands(plan.predicate)))
        case Project():
            sources = _sources(plan)
            return is_unique_on(plan.input, {sources[c] for c in known if c in sources})
        case Window():
            return is_unique_on(plan.input, known)
        case Aggregate():
            groups = {column.id for column in plan.groups}
            return groups <= known or is_unique_on(plan.input, known & groups)
        case Limit():
            one = isinstance(plan.count, Constant) and plan.count.value <= 1
            return (one and columns_in(*plan.partition) <= known) or is_unique_on(plan.input, known)
    return False


@remembered
def _sources(project: Plan) -> dict[int, int]:
    """For each column that is only passed on or renamed, the input's."""
    pairs = zip(project.columns, expressions(project), strict=True)
    return {column.id: value.id for column, value in pairs if isinstance(value, Column)}


def fixed_columns(plan: Plan, conditions: Iterable[Expr]) -> set[int]:
    local = ids(plan)
    found = (equality(condition, lambda column: column.id in local) for condition in conditions)
    return {equal[0].id for equal in found if equal is not None}


def _join_is_unique_on(join: Join, known: set[int]) -> bool:
    if not join.outer and not is_dependent(join):
        pairs = equated(join)
        known = known | {x.id for a, b in pairs for x, y in ((a, b), (b, a)) if y.id in known}
        if is_unique_on(join.right, known):
            return is_unique_on(join.left, known | {left.id for left, _ in pairs})
    return is_unique_on(
        join.right, known | fixed_columns(join.right, join.conditions)
    ) and is_unique_on(join.left, known)


def matches_once(join: Join) -> bool:
    """No left row matches several right rows."""
    return is_unique_on(join.right, fixed_columns(join.right, join.conditions))


@remembered
def identity(plan: Plan) -> tuple[Column, ...] | None:
    """Columns that no two rows agree in: primary keys and grouping columns."""
    if is_unique_on(plan, set()):
        return ()
    match plan:
        case Scan(table) if set(table.primary.slots) <= set(plan.slots):
            return tuple([plan.columns[plan.slots.index(slot)] for slot in table.primary.slots])
        case Filter() | Project() | Window() | Limit():
            found = identity(plan.input)
            return found if found is not None and columns_in(*found) <= ids(plan) else None
        case Aggregate():
            return plan.groups
        case TextSearch():
            return plan.columns[:-1]
        case Join():
            left = identity(plan.left)
            if left is None or matches_once(plan):
                return left
            right = identity(plan.right)
            return None if right is None else left + right
    return None


def has_spellings(plan: Aggregate) -> bool:
    """Whether one group can have unequal values, as 'Ann' and 'ann' are."""
    groups = set(plan.groups)
    spelled = {column for column in groups if canonical(column.type) is not None}
    for node in nodes(plan.input) if spelled else ():
        if isinstance(node, Scan) and is_unique_on(node, columns_in(*groups)):
            spelled -= set(node.columns)
    return bool(spelled)


def never_null(plan: Plan, expression: Expr) -> bool:
    """It is a NOT NULL column of a table that no outer join in the plan pads."""
    match plan:
        case Scan() if expression in plan.columns:
            slot = plan.slots[plan.columns.index(expression)]
            return not plan.table.by_slot[slot].type.nullable
        case Project() if expression in plan.columns:
            return never_null(plan.input, plan.expressions[plan.columns.index(expression)])
        case Filter() | Window() | Limit() | Aggregate():
            return never_null(plan.input, expression)
        case Join():
            on_right = not plan.outer and never_null(plan.right, expression)
            return on_right or never_null(plan.left, expression)
    return False


def selects_groups(test: Expr, keys: Sequence[Column], local: set[int]) -> bool:
    """It keeps or drops each group whole. One that tells 'a' from 'A' would split a group."""
    named = columns_in(test) & local
    if not keys or not named <= columns_in(*keys):
        return False
    if all(canonical(key.type) is None for key in keys if key.id in named):
        return True
    match test:
        case Call("IN LIST", (Column() as column, candidates)):
            test = Call("=", (column, candidates), test.type)
        case Call("IS NULL" | "HAS KEY OR NULL", (Column(), *_)):
            return True
    return equality(test, lambda column: column.id in local) is not None


def is_constant(plan: Plan, columns: Sequence[Column]) -> bool:
    """All its rows agree in these columns, as in SELECT 1."""
    if not isinstance(plan, Project):
        return False
    values = dict(zip(plan.columns, plan.expressions, strict=True))
    return all(isinstance(values.get(column), Constant | Parameter) for column in columns)


def rejects(condition: Expr, padding: dict[Column, Value]) -> bool:
    """The condition is not true of a row with these values, whatever its others are."""
    match condition:
        case Call("AND", tests):
            return any(rejects(test, padding) for test in tests)
        case Call("OR", tests):
            return all(rejects(test, padding) for test in tests)
    if columns_in(condition).isdisjoint(column.id for column in padding):
        return False
    padded = substitute(condition, {c: Constant(value, c.type) for c, value in padding.items()})
    if is_null(padded):
        return True
    if volatile(padded) or any(isinstance(part, Column | Parameter) for part in walk(padded)):
        return False
    try:
        with apart(is_strict=True):
            return not compile_predicate(padded)(())(())
    except SqlError:
        return False


def is_null(expression: Expr) -> bool:
    match expression:
        case Constant(value):
            return value is None
        case Call(function, arguments) if function in _NULL_IF_ANY_IS:
            return any(map(is_null, arguments))
        case Call("IN", arguments):
            return is_null(arguments[0])
    return False


def padding_of(join: Join) -> dict[Column, Value]:
    return dict.fromkeys(join.right.columns) | dict(join.padding)


def leads_an_index(plan: Plan, columns: Sequence[Expr]) -> bool:
    """The last of the columns is one that an index of its table is sorted by."""
    for node in nodes(plan):
        if isinstance(node, Scan) and columns and columns[-1] in node.columns:
            slot = node.slots[node.columns.index(columns[-1])]
            return any(slot in index.slots for index in (node.table.primary, *node.table.indexes))
    return False
