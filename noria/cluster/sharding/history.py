"""How peers name a commit to each other."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from noria.engine.session import Session
from noria.schema import Table


class History(ABC):
    is_one_server = False
    """Every peer has all published commits when it reads, so a newer answer is right too."""
    skips_commits = False
    """This process's views take a run of commits as one, and know nothing of those inside it."""

    @abstractmethod
    def position_of(self, commit: int) -> str | None:
        """Equal positions mean equal data. None if this commit has no name that a peer knows."""

    @abstractmethod
    def commit_at(self, position: str, session: Session) -> int | None:
        """None unless this process has passed through the position. It may catch up first."""

    def can_read(self, tables: Sequence[Table]) -> bool:
        """False while a table's copy is in doubt."""
        return True
