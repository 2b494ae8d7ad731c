"""The names of tables and columns, as statements write them."""

import re
from typing import NamedTuple

_PART = r"(`(?:[^`]|``)+`|[^.`]+)"
_QUALIFIED = re.compile(rf"(?:{_PART}\.)?{_PART}")


class TableName(NamedTuple):
    database: str | None
    name: str

    @classmethod
    def from_text(cls, text: str) -> "TableName":
        """`table` or `database.table`, given as a value. Only a part with a dot needs backticks."""
        match = _QUALIFIED.fullmatch(text)
        if match is None:
            return cls(None, text)
        database, name = (
            part[1:-1].replace("``", "`") if part.startswith("`") else part
            for part in match.groups("")
        )
        return cls(database or None, name)


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
