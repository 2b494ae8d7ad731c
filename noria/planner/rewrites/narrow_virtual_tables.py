"""Tell a table of information_schema which database and table a query asks about.

It then describes that one alone, and not every table of the server. The filter still applies.
"""

from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import equality, operands
from noria.sql.plan import Filter, Generate, Plan
from noria.values.expressions import Call


def narrow_virtual_tables(plan: Plan) -> Plan:
    match plan:
        case Filter(Generate(Call("VIRTUAL ROWS") as call, columns) as table, predicate):
            fixed = dict(filter(None, map(equality, operands(predicate))))
            reader, *wanted = call.arguments
            for at, slots in enumerate(call.options):
                assert isinstance(slots, tuple)
                for slot in slots:
                    wanted[at] = fixed.get(columns[slot], wanted[at])
            narrowed = replace(call, arguments=(reader, *wanted))
            return Filter(replace(table, expression=narrowed), predicate)
    return trees.map_children(plan, narrow_virtual_tables)
