"""What a session needs of its client: a connection to the server, or one of the embedded API."""

from collections.abc import Iterator

from noria.errors.writes import LOCAL_FILES_DISABLED
from noria.storage.store import Store
from noria.values.types import Value


class Client:
    """This class itself serves a session that has no connection, such as the maintenance's."""

    sends_files = False
    """It allows LOAD DATA LOCAL."""
    bytes_received = bytes_sent = 0

    def disconnect(self) -> None:
        """Another session calls this, for KILL or because a transaction has been forgotten."""

    def wait_for_sync(self, store: Store, commit: int) -> None:
        """Return once the commit is on disk."""
        store.sync()

    def read_file(self, name: str) -> Iterator[bytes]:
        raise LOCAL_FILES_DISABLED()

    def status(self) -> dict[str, Value]:
        """The status variables that describe the connection."""
        return {}

    def start_earlier_requests(self) -> None:
        """Where requests queue, KILL QUERY must not overtake the statement that it is to end."""


NO_CLIENT = Client()
