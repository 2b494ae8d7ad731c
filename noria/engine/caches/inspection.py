"""What one process knows of a digest beyond its figures: its plan, its views and its scans."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from noria.dataflow.views import View
from noria.engine.caches.explain import plan_lines
from noria.engine.caches.nodes import GraphRow, list_nodes
from noria.engine.digests.figures import DigestKey
from noria.engine.digests.registry import Digest
from noria.engine.reads.view_registry import Views
from noria.engine.state import Shared
from noria.engine.template import Template
from noria.execution.plan import PhysicalPlan
from noria.planner.executable import Executable
from noria.planner.full_scans import FullScan, full_scans
from noria.sql.statements import Delete, Insert, Query, Update, written_tables
from noria.values.types import Row

_MOST_NODES = 80
_MOST_PLAN_LINES = 300


class Subject(NamedTuple):
    key: DigestKey
    written: frozenset[int] = frozenset()
    """The ids of the tables that it writes, which a worker has no template to tell it."""


class Inspection(NamedTuple):
    subject: Subject
    plan: list[Row]
    """As EXPLAIN gives it."""
    scans: list[FullScan]
    nodes: list[GraphRow]
    """Those of a read's own views, or of the views that a write keeps up to date."""
    views: int
    keys: int
    bytes: int
    write_seconds: float
    """What all writes have spent on those views."""


def inspect_digest(shared: Shared, views: Views, subject: Subject) -> Inspection:
    digest = shared.digests.get(subject.key)
    template = next(_current_templates(digest, shared), None) if digest else None
    own = [view for view in digest.views if view.alive] if digest else []
    if template is not None and template.write is not None:
        written = frozenset(table.id for table in written_tables(template.bound.statement))
        subject = Subject(subject.key, written)
    shown = own or [v for v in shared.graph.views.values() if v.table_ids & subject.written]
    plan = _plan(own, template, shared)
    lines = [] if plan is None else list(plan_lines(plan, "on read" if own else "uncached"))
    return Inspection(
        subject,
        [row for _, row in lines[:_MOST_PLAN_LINES]],
        list(full_scans([operator for operator, _ in lines], shared.store)),
        list(islice(list_nodes(shared.graph, shown), _MOST_NODES)),
        len(shown),
        sum(len(view.answers) for view in shown),
        sum(view.bytes for view in shown),
        sum(map(views.write_seconds, shown)),
    )


def _current_templates(digest: Digest, shared: Shared) -> Iterator[Template]:
    """One that a change of schema has outdated may still be waiting for the garbage collector."""
    for template in list(digest.templates):
        assert isinstance(template, Template)
        stored = [table for table in template.bound.tables if table.is_stored]
        if all(shared.catalog.table(table.id) is table for table in stored):
            yield template


def _plan(views: list[View], template: Template | None, shared: Shared) -> PhysicalPlan | None:
    if views:
        return max(views, key=lambda view: view.hits + view.misses).answer_plan().plan
    if template is None:
        return None
    if template.read is not None:
        return template.read.stored.executable.plan_for(None).plan
    match template.bound.statement:
        case Update(query=query) | Delete(query=query) | Insert(source=Query() as query):
            return Executable(query, shared.statistics, may_have_view=False).plan_for(None).plan
    return None
