import logging

import pytest

from noria.dataflow import propagation
from noria.engine.database import Database
from noria.engine.writes import prepare
from tests import servers
from tests.inline import Inline


def pytest_addoption(parser):
    purpose = "compile each one-row write at its first run, in the tests that start no server"
    parser.addoption("--compile-writes", action="store_true", help=purpose)


def pytest_configure(config):
    if config.getoption("--compile-writes"):
        prepare.RUNS_BEFORE_COMPILING = 1


@pytest.fixture(autouse=True)
def no_unexpected_reset(caplog):
    """Propagation survives a broken operator by dropping state, which would hide the fault."""
    yield
    records = [*caplog.get_records("setup"), *caplog.get_records("call")]
    failures = [r for r in records if r.name == propagation.__name__ and r.levelno >= logging.ERROR]
    assert not failures, logging.Formatter().format(failures[0])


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
