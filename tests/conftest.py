import pytest

from noria.engine.database import Database
from tests import servers
from tests.inline import Inline


@pytest.fixture
def memory_database():
    database = Database(None)
    yield database
    database.close()


@pytest.fixture
def sql(memory_database):
    """Runs statements in one session, in a database of its own."""
    return Inline(memory_database)


@pytest.fixture(scope="session")
def mysql_server():
    """One MySQL 8.4 for all tests. Each drops what it made, and restores the globals it set."""
    with servers.mysql() as server:
        yield server
