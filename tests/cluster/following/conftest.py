from itertools import count

import pytest

from tests import servers
from tests.cluster.following.followers import BINLOG

_numbers = count()


@pytest.fixture(scope="package")
def mariadb_primary():
    with servers.mariadb(*BINLOG, "--server-id=1", "--local-infile") as server:
        # Anonymous accounts would take the logins of others from this machine.
        server.run("DELETE FROM mysql.global_priv WHERE user = ''", "FLUSH PRIVILEGES")
        yield server


@pytest.fixture(scope="package")
def mysql_primary():
    """Not the shared MySQL, since tests change its GTIDs and global settings."""
    with servers.mysql("--default-time-zone=+00:00", "--local-infile") as server:
        yield server


@pytest.fixture(scope="module", params=["mariadb", "mysql"])
def flavor(request):
    return request.param


@pytest.fixture(scope="module")
def primary(request, flavor):
    return request.getfixturevalue(f"{flavor}_primary")


@pytest.fixture(scope="module", params=[0, 2], ids=["alone", "workers"])
def workers(request):
    return f"--workers={request.param}"


@pytest.fixture
def database(primary):
    name = f"app_{next(_numbers)}"
    primary.run(f"CREATE DATABASE {name}")
    return name


@pytest.fixture
def only(flavor):
    return lambda wanted: wanted in (None, flavor) or pytest.skip(f"only {wanted} has this")
