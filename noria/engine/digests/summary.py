"""Figures for each digest, in bounded memory."""

from collections import OrderedDict
from collections.abc import Iterator

from noria.engine.digests.figures import OTHERS, DigestKey, Figures

MOST_DIGESTS = 2000


class Summary:
    """When it is full, the digest that ran longest ago joins `OTHERS`, so that new ones show."""

    def __init__(self) -> None:
        self._rows: OrderedDict[DigestKey, Figures] = OrderedDict()

    def __iter__(self) -> Iterator[Figures]:
        """The caller may pause between items."""
        return iter(list(self._rows.values()))

    def get(self, key: DigestKey) -> Figures | None:
        return self._rows.get(key)

    def add(self, figures: Figures) -> None:
        rows, key = self._rows, figures.heading.key
        if (row := rows.get(key)) is None:
            row = rows[key] = Figures(figures.heading)
        row.add(figures)
        rows.move_to_end(key)
        if len(rows) > MOST_DIGESTS:
            others = rows.pop(OTHERS.key, None) or Figures(OTHERS)
            while len(rows) >= MOST_DIGESTS:
                others.add(rows.popitem(last=False)[1])
            rows[OTHERS.key] = others

    def clear(self) -> None:
        self._rows.clear()
