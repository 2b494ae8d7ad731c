import pytest

from noria.load.addresses import Embedded, ServerAddress
from tests import servers


@pytest.fixture(scope="session")
def noria_server():
    with servers.noria(password="p@ss word") as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with servers.mariadb() as server:
        yield server


@pytest.fixture(params=["noria", "mariadb", "embedded"])
def address(request):
    if request.param == "embedded":
        return Embedded()
    server = request.getfixturevalue(f"{request.param}_server")
    return ServerAddress(servers.HOST, server.port, "root", server.password)
