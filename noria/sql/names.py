"""The names of tables and columns, as statements write them."""

from typing import NamedTuple


class TableName(NamedTuple):
    database: str | None
    name: str


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
