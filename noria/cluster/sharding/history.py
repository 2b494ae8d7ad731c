"""How peers name a commit to each other."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from noria.schema import Table


class History(ABC):
    is_one_server = False
    """Every peer has all published commits when it reads, so a newer answer is right too."""

    @abstractmethod
    def position_of(self, commit: int) -> str | None:
        """Equal positions mean equal data. None if this commit has no name that a peer knows."""

    @abstractmethod
    def commit_at(self, position: str) -> int | None:
        """The local commit that has the position. None if this process knows of none."""

    def can_read(self, tables: Sequence[Table]) -> bool:
        """False while a table's copy is in doubt."""
        return True
