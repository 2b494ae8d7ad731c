"""What a session needs of its client: a connection to the server, or one of the embedded API."""

from collections.abc import Iterator

from noria.errors.writes import LOCAL_FILES_DISABLED
from noria.storage.store import Store


class Client:
    """This class itself serves a session that has no connection, such as the maintenance's."""

    sends_files = False
    """It allows LOAD DATA LOCAL."""

    def disconnect(self) -> None:
        """Another session calls this, for KILL or because a transaction has been forgotten."""

    def wait_for_sync(self, store: Store, commit: int) -> None:
        """Return once the commit is on disk."""
        store.sync()

    def read_file(self, name: str) -> Iterator[bytes]:
        raise LOCAL_FILES_DISABLED()

    def start_earlier_requests(self) -> None:
        """Where requests queue, KILL QUERY must not overtake the statement that it is to end."""


NO_CLIENT = Client()
