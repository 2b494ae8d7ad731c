"""Templates and cached replies, shared by the sessions that have the same settings and rights."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from noria.engine.digests.figures import DigestKind
from noria.engine.reads.select import Read
from noria.engine.reads.view_registry import ViewOrigin, Views
from noria.engine.replies import ReplyCache
from noria.engine.session_statements import SessionStatement
from noria.engine.state import Shared
from noria.engine.template import Template
from noria.engine.transaction_commands import command_at_once
from noria.engine.writes.prepare import PreparedWrite
from noria.schema import SessionRelations
from noria.sql.binder import VariableType
from noria.sql.literal_values import client_codec
from noria.sql.private_templates import PrivateTemplates
from noria.sql.statements import Bound, Command, ResultColumn, Select
from noria.sql.templates import PreparedText, Templates, prepare_text
from noria.values.settings import NO_SELECT_LIMIT, Settings

_IDLE_CONTEXTS = 64
_TEMPLATE_BYTES = 12_000
_BYTES_PER_CHARACTER = 60
_LONGEST_DESCRIBED = 4096

Columns = tuple[ResultColumn, ...]
TextReplies = tuple[ReplyCache, dict[bytes, SessionStatement], dict[bytes, Any]]
"""By their requests: replies to queries, session statements, and what preparing gave."""


def _kind_of(bound: Bound) -> DigestKind:
    if isinstance(bound.statement, Select):
        return "read" if any(not table.virtual for table in bound.tables) else "other"
    return "other" if isinstance(bound.statement, Command) else "write"


class Context:
    def __init__(self, owner: Contexts, settings: Settings, account: str) -> None:
        self._owner, self.settings, self.account = owner, settings, account
        self.codec = client_codec(settings)
        self.sessions = 0
        self._capacity = max(
            min(owner.shared.graph.memory.budget // 8 // _TEMPLATE_BYTES, 2000), 32
        )
        check_sees = partial(owner.shared.accounts.check_sees, account)
        relations = SessionRelations(owner.shared.catalog, {}, check_sees)
        self.templates = Templates(relations, settings, self._build, self._discard, self._capacity)
        self._described: dict[bytes, tuple[PreparedText, Columns]] = {}
        self._replies: WeakValueDictionary[Hashable, ReplyCache] = WeakValueDictionary()
        """A cache lives while a connection uses it or a reply is in it."""
        self._text_replies: dict[Hashable, TextReplies] = {}

    def describe(self, sql: bytes, variable_type: VariableType) -> tuple[PreparedText, Columns]:
        """Some drivers prepare each statement anew every time, so the outcome is kept."""
        known = self._described.get(sql)
        if known is None:
            text = prepare_text(sql, self.settings)
            bound = self.templates.describe(text, variable_type)
            self.check_rights(bound)
            select = bound.statement
            known = text, select.columns if isinstance(select, Select) and not select.into else ()
            is_steady = all(value.source != "user_variable" for value in bound.session_values)
            is_reusable = select.reusable if isinstance(select, Command) else is_steady
            if len(sql) <= _LONGEST_DESCRIBED and is_reusable:
                if len(self._described) >= self._capacity:
                    del self._described[next(iter(self._described))]
                self._described[sql] = known
        return known

    def has_described(self, sql: bytes) -> bool:
        """If so, the description stays right until `forget`."""
        return sql in self._described

    def replies(self, tag: Hashable) -> ReplyCache:
        if (cache := self._replies.get(tag)) is None:
            cache = self._replies[tag] = ReplyCache()
        return cache

    def text_replies(self, tag: Hashable) -> TextReplies:
        """These have few tags, so they are kept while no connection uses them."""
        if (known := self._text_replies.get(tag)) is None:
            known = self._text_replies[tag] = self.replies(tag), {}, {}
        return known

    def forget(self, test: Callable[[Template], bool]) -> None:
        """A reply outlives its template, so they all go. The answers that they are of stay."""
        self.templates.forget(test)
        self._described.clear()
        for cache in self._replies.values():
            cache.clear()
        for _, statements, preparations in self._text_replies.values():
            statements.clear()
            preparations.clear()

    def check_rights(self, bound: Bound) -> None:
        for need in bound.needs:
            self._owner.shared.accounts.check(self.account, need)

    def _build(self, bound: Bound) -> Template:
        self.check_rights(bound)
        owner = self._owner
        digest = owner.shared.digests.find(self.settings.database, bound.text, _kind_of(bound))
        template = Template(bound, digest)
        match statement := bound.statement:
            case Command():
                template.command, template.write_at_once = statement, command_at_once(statement)
                return template
            case Select():
                origin = ViewOrigin.of(bound, self.settings, self.account)
                template.read = Read(statement, bound, origin, owner.views, owner.shared)
                template.named_at = template.read.stored.named_at
                is_cut = self.settings.sql_select_limit < NO_SELECT_LIMIT
                varies = template.read.obstacle or bound.session_values or statement.into
                template.may_run_at_once = not (varies or (is_cut and not statement.query.count))
                if not (bound.tables or is_cut or statement.into or "SLEEP" in bound.builtins):
                    template.is_tableless_query = template.read.only_row is not None
            case _:
                write = PreparedWrite(bound, owner.shared, self.settings)
                template.write = write.run
                template.write_at_once = write.run_at_once if write.can_be_compiled else None
                template.is_strict = self.settings.strict and not statement.ignore
        template.size = _TEMPLATE_BYTES + _BYTES_PER_CHARACTER * len(bound.text)
        owner.shared.graph.memory.add_plan(template.size)
        return template

    def _discard(self, template: Template) -> None:
        self._owner.shared.graph.memory.add_plan(-template.size)


class PrivateContext(Context):
    """That of one session, for as long as its temporary tables stay as they are."""

    def __init__(self, public: Context, relations: SessionRelations) -> None:
        super().__init__(public._owner, public.settings, public.account)
        self.public = public
        self.templates = PrivateTemplates(
            public.templates, relations, self.settings, self._build, self._discard, self._capacity
        )


class Contexts:
    def __init__(self, shared: Shared, views: Views) -> None:
        self.shared, self.views = shared, views
        self._all: dict[tuple[Settings, str], Context] = {}
        self._idle: OrderedDict[Context, None] = OrderedDict()
        self._private: set[Context] = set()

    def enter(self, settings: Settings, account: str) -> Context:
        context = self._all.get((settings, account))
        if context is None:
            context = self._all[settings, account] = Context(self, settings, account)
        self._idle.pop(context, None)
        context.sessions += 1
        return context

    def enter_private(self, public: Context, relations: SessionRelations) -> Context:
        """Leaving it also leaves the public one, which the session has entered."""
        self._private.add(context := PrivateContext(public, relations))
        return context

    def leave(self, context: Context) -> None:
        if isinstance(context, PrivateContext):
            self._private.remove(context)
            context.forget(lambda template: True)
            context = context.public
        context.sessions -= 1
        if not context.sessions:
            self._idle[context] = None
            if len(self._idle) > _IDLE_CONTEXTS:
                self._drop(next(iter(self._idle)))

    def retire(self, account: str) -> None:
        """Idle connections still hold its replies, which the name's next holder must not fill."""
        for context in [context for context in self._idle if context.account == account]:
            self._drop(context)

    def _drop(self, context: Context) -> None:
        context.forget(lambda template: True)
        del self._idle[context], self._all[context.settings, context.account]

    def forget(self, test: Callable[[Template], bool]) -> None:
        for context in (*self._all.values(), *self._private):
            context.forget(test)
