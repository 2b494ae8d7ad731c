"""What a database does differently when it is a worker or a follower."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.caches.inspection import Inspection, Subject
from noria.engine.maintenance import Maintenance
from noria.engine.router import LOCAL, Router
from noria.engine.session import Session
from noria.values.types import Value

T = TypeVar("T")


class ClusterRole:
    """This class itself is that of a server on its own; `noria/cluster` has the others."""

    def router(self, session: Session) -> Router:
        """For a client's new session."""
        return LOCAL

    def maintenance(self, session: Session, caches: CacheMaintenance) -> Maintenance:
        return Maintenance(session, caches)

    def before_defining(self, metadata: Mapping[str, bytes | None]) -> None:
        """The next commit will change definitions or accounts."""

    def status(self, own: dict[str, Value]) -> dict[str, Value]:
        """What SHOW GLOBAL STATUS lists, given what the database has counted itself."""
        return own

    async def ask_workers(self, subject: Subject | None = None) -> list[Inspection]:
        """Return once their statistics have arrived, with what each knows of the subject."""
        return []

    async def run_on_workers(self, job: Callable[[Session], T], account: str) -> list[T]:
        """What a job gives on each worker, in a session of that account. It is pickled."""
        return []

    def wait_for_workers(self, job: Callable[[Session], T], session: Session) -> list[T]:
        """As `run_on_workers`, for a statement."""
        return []

    def replica_status(self) -> dict[str, Value] | None:
        """A follower's row of SHOW REPLICA STATUS."""
        return None


STANDALONE = ClusterRole()
