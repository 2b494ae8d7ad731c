"""Chooses a physical plan for a logical one: indexes, join order and algorithms, by cost.

Each module registers the rules for some kinds of logical node with `search.implement`.
"""

from noria.planner.physical import access_paths, basic_rules, groups, joins, state_rules
from noria.planner.physical.requests import Request
from noria.planner.physical.search import Planner

__all__ = ["Planner", "Request", "access_paths", "basic_rules", "groups", "joins", "state_rules"]
