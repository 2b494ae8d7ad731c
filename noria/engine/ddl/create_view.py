"""CREATE VIEW and ALTER VIEW."""

from noria.engine.catalog.accounts import quoted
from noria.engine.catalog.relations import Name
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.names import checked_name, is_valid_name
from noria.engine.results import Done
from noria.errors import DUPLICATE_COLUMN, NO_SUCH_TABLE
from noria.errors import schema as errors
from noria.errors.admin import NO_SUCH_DEFINER
from noria.errors.queries import VIEW_RECURSION
from noria.schema import SqlView, Table
from noria.sql.binder import is_updatable_view, view_text
from noria.sql.commands.schema_syntax import CreateView
from noria.sql.statements import Select


def create_view(command: CreateView, change: SchemaChange) -> Done:
    name = change.locate(command.name, "CREATE VIEW", *(("DROP",) if command.may_exist else ()))
    old = change.find(name) if command.may_exist else None
    if isinstance(old, Table):
        raise errors.WRONG_OBJECT(*name, "VIEW")
    if old is None and command.must_exist:
        raise NO_SUCH_TABLE(*name)
    if old is None:
        change.check_free(name)
    kept = old if command.must_exist else None
    own_names = [column.name for column in _bind(change, command.query, name).columns]
    names = _column_names(command.column_names, own_names)
    view = SqlView(
        *name,
        query=view_text(command.query, name[0], change.session.shared.catalog, change.settings),
        column_names=names,
        default_database=change.settings.database,
        definer=choose_definer(change, command.definer, kept),
        security=command.security or (kept.security if kept else "DEFINER"),
        lists_columns=list(names) != own_names,
        algorithm=command.algorithm or (kept.algorithm if kept else "UNDEFINED"),
        check_option=command.check_option,
        collation=change.settings.collation,
    )
    if view.check_option != "NONE" and not is_updatable_view(view, change.catalog, change.settings):
        raise errors.VIEW_CANNOT_CHECK(*name)
    change.put(view)
    return Done()


def _bind(change: SchemaChange, query: str, view: Name) -> Select:
    bound = change.session.bind(query)
    select = bound.statement
    if not isinstance(select, Select) or select.into:
        raise errors.VIEW_CLAUSE("INTO")
    if any(value.source.endswith("variable") for value in bound.session_values):
        raise errors.VIEW_VARIABLE()
    for table in bound.tables:
        if table.temporary:
            raise errors.VIEW_OF_TEMPORARY_TABLE(table.name)
    if view in bound.names:
        raise VIEW_RECURSION(*view)
    return select


def _column_names(listed: tuple[str, ...], own: list[str]) -> tuple[str, ...]:
    if listed and len(listed) != len(own):
        raise errors.VIEW_COLUMN_COUNT()
    names = listed or tuple(
        name if is_valid_name(name) else f"Name_exp_{number}" for number, name in enumerate(own, 1)
    )
    seen = set()
    for name in names:
        if checked_name(name, errors.WRONG_COLUMN_NAME).lower() in seen:
            raise DUPLICATE_COLUMN(name)
        seen.add(name.lower())
    return names


def choose_definer(
    change: SchemaChange, written: tuple[str, str] | None, kept: SqlView | None
) -> str:
    """A view or a program runs with its definer's rights, so naming another account takes SUPER."""
    session, accounts = change.session, change.session.shared.accounts
    name = "@".join(written) if written else kept.definer if kept else session.account
    if written and name not in accounts.by_name:
        # A dump from another server says root@localhost, who logs in here as root@%.
        account = accounts.find(*written)
        name = name if account is None else account.name
    if name != session.account:
        change.require("SUPER")
    if name not in accounts.by_name:
        session.warn(NO_SUCH_DEFINER(quoted(name)), "Note")
    return name
