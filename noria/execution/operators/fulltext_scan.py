"""A search of a FULLTEXT index, as a relation."""

from dataclasses import dataclass

from noria.execution.fulltext.search import SearchIndex
from noria.execution.plan import RowSource, Writer
from noria.sql.plan import TextSearch
from noria.values.rows import paced


@dataclass(frozen=True, eq=False)
class FulltextScan(RowSource):
    search: TextSearch

    def describe(self) -> tuple[str, str]:
        search = self.search
        return f"Search {search.table.name}", f"index: {search.index.name}; {search.mode.value}"

    def rows(self, code: Writer) -> str:
        search = self.search
        index = code.constant(SearchIndex(search.table, search.index))
        rows = f"{index}.search(context, {code.value(search.text)}, {code.constant(search.mode)})"
        return f"{code.constant(paced)}({rows}, context.tick)"
