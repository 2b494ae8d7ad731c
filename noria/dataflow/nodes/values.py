"""Rows that come from expressions, not from tables."""

from noria.dataflow.node import Node
from noria.sql.plan import Plan


class ValuesNode(Node):
    """The rows of a plan that reads no table. They never change, so nothing is pushed."""

    def __init__(self, plan: Plan) -> None:
        super().__init__([], [column.type for column in plan.columns])
        self.plan = plan
