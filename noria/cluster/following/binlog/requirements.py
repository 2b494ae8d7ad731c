"""What an upstream must be set to, for its binlog to hold every change."""

from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.link import UpstreamLink
from noria.errors import SYNTAX, SqlError
from noria.errors.following import UNFIT_UPSTREAM
from noria.sql.names import quote_name

_UNLIKE_MODES = {
    "ALLOW_INVALID_DATES",
    "EMPTY_STRING_IS_NULL",
    "MSSQL",
    "ORACLE",
    "PAD_CHAR_TO_FULL_LENGTH",
    "TIME_TRUNCATE_FRACTIONAL",
}
"""They change what a query gives, and Noria lacks them."""


def check_upstream(link: UpstreamLink, flavor: Flavor) -> None:
    """Raise an error that names everything that must change."""
    problems = [*_wrong_settings(link, flavor), *_missing_rights(link, flavor)]
    problems = problems or _filters(link)
    if problems:
        raise UNFIT_UPSTREAM(link.address, "; ".join(problems))


def _wrong_settings(link: UpstreamLink, flavor: Flavor) -> list[str]:
    actual = link.pairs("SHOW GLOBAL VARIABLES")
    wanted = dict(flavor.settings)
    if actual.get("gtid_slave_pos"):
        wanted["log_slave_updates"] = "ON"
    problems = [
        f"set {name}={value or repr('')} (it is {actual[name]})"
        for name, value in wanted.items()
        if actual.get(name, value) != value
    ]
    modes = sorted(_UNLIKE_MODES.intersection(actual["sql_mode"].split(",")))
    problems += [f"remove {mode} from sql_mode" for mode in modes]
    # An abbreviation does not say when its clocks change.
    if actual["time_zone"] == "SYSTEM" and actual["system_time_zone"] != "UTC":
        problems.append("set default_time_zone to a name or an offset (it is SYSTEM, and not UTC)")
    return problems


def _missing_rights(link: UpstreamLink, flavor: Flavor) -> list[str]:
    grants = "".join(grant.partition(" ON *.* ")[0] for (grant,) in _global_grants(link))
    account = "@".join(map(quote_name, link.texts("SELECT CURRENT_USER()")[0][0].rsplit("@", 1)))
    missing = [right for right in flavor.rights if right not in grants]
    problems = []
    if missing and "ALL PRIVILEGES" not in grants:
        problems.append(f"run GRANT {', '.join(missing)} ON *.* TO {account}")
    database = quote_name(link.address.database)
    try:
        link.rows(f"USE {database}")
    except SqlError as error:
        if link.closed:
            raise
        problems.append(f"{error.message}: check the name, or GRANT SELECT ON {database}.*")
    return problems


def _global_grants(link: UpstreamLink) -> list[list[str]]:
    return [row for row in link.texts("SHOW GRANTS") if " ON *.* " in row[0]]


def _filters(link: UpstreamLink) -> list[str]:
    """A statement is filtered by its session's default database, whatever it acts on."""
    try:
        status = link.texts("SHOW MASTER STATUS")
    except SqlError as error:
        if error.code != SYNTAX.code:
            raise
        status = link.texts("SHOW BINARY LOG STATUS")  # its name since MySQL 8.4
    filters = zip(("binlog_do_db", "binlog_ignore_db"), status[0][2:4], strict=True)
    return [
        f"remove {option}={databases}, which can leave TRUNCATE or REVOKE out of the binlog"
        for option, databases in filters
        if databases
    ]
