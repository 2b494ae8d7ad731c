"""When two queries count as the same, and how a query is shown."""

from hashlib import blake2s
from typing import NamedTuple

from noria.engine.reads.view_registry import ViewOrigin
from noria.sql.digest_text import on_one_line
from noria.sql.parsing.lexer import words_of

MOST_CHARACTERS = 2000


class Shape(NamedTuple):
    """A query, whatever its values, spacing, letter case and quoting."""

    tables: frozenset[tuple[str, str]]
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        """The same after a restart."""
        text = ascii((sorted(self.tables), self.words))
        return "q_" + blake2s(text.encode(), digest_size=6).hexdigest()


def tables_of(origin: ViewOrigin) -> frozenset[tuple[str, str]]:
    """Those that the query names itself, and not those behind a SQL view."""
    return frozenset((need.database, need.table) for need in origin.needs if need.definer is None)


def shape_of(origin: ViewOrigin) -> Shape:
    words = [word.strip('`"').lower() for _, word in words_of(origin.text.rstrip(";"))]
    return Shape(tables_of(origin), tuple(words))


def shown(template: str) -> str:
    """On one line, of bounded length, and with none of the users' values."""
    return on_one_line(template, MOST_CHARACTERS)
