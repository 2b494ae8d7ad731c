"""The upstream's settings: a query should mean here what it would mean in a new session there."""

from contextlib import suppress
from typing import NamedTuple

from noria.cluster.following.link import UpstreamLink
from noria.engine.variables.domains import Clamped
from noria.engine.variables.table import VARIABLES
from noria.errors import SqlError
from noria.errors.following import UNFIT_UPSTREAM

_NAMES = (
    "autocommit",
    "cte_max_recursion_depth",
    "div_precision_increment",
    "foreign_key_checks",
    "group_concat_max_len",
    "innodb_lock_wait_timeout",
    "lock_wait_timeout",
    "sql_select_limit",
    "time_zone",
    "transaction_isolation",
)


class Defaults(NamedTuple):
    variables: dict[str, int | str]
    ignores_case: bool


def read_defaults(link: UpstreamLink) -> Defaults:
    theirs = link.pairs("SHOW VARIABLES") | link.pairs("SHOW GLOBAL VARIABLES LIKE 'autocommit'")
    theirs.setdefault("transaction_isolation", theirs.get("tx_isolation", ""))
    ours: dict[str, int | str] = {"version": theirs["version"]}
    for name in filter(theirs.__contains__, _NAMES):
        text = theirs[name]
        try:
            ours[name] = VARIABLES[name].domain(int(text) if text.isdecimal() else text)
        except Clamped as clamped:
            ours[name] = clamped.value
        except (SqlError, ValueError):
            raise UNFIT_UPSTREAM(link.address, f"Noria has no {name}={text}") from None
    modes = []
    for mode in theirs["sql_mode"].split(","):
        with suppress(SqlError, ValueError):  # one that only the upstream knows
            modes.append(VARIABLES["sql_mode"].domain(mode))
    ours["sql_mode"] = VARIABLES["sql_mode"].domain(",".join(filter(None, modes)))
    return Defaults(ours, theirs["lower_case_table_names"] != "0")
