"""Sessions that take turns under a test's control, so that races come out the same every time."""

import pytest
from greenlet import getcurrent, greenlet

from noria.engine.database import Database
from noria.engine.results import ResultSet
from noria.errors import SqlError


class Client:
    """A session, and its scheduler. A statement that waits is left waiting until `finish`."""

    def __init__(self, database):
        self.session = database.connect(self, "root@%", "localhost")
        self._task = self._signal = self._outcome = None

    def pause(self):
        getcurrent().parent.switch()

    def wait(self, signal, timeout):
        self._signal = signal
        getcurrent().parent.switch()
        self._signal = None

    def __call__(self, sql):
        """Run a statement that must not wait. A query gives its rows."""
        self.start(sql)
        return self.finish()

    def script(self, text):
        for sql in filter(str.strip, text.split(";")):
            self(sql)

    def error(self, sql=None):
        """The error of a statement, or else of the one that is waiting."""
        with pytest.raises(SqlError) as raised:
            self(sql) if sql else self.finish()
        return raised.value

    def blocks(self, sql):
        self.start(sql)
        self.run_on()
        return self.waiting

    def start(self, sql):
        """Run a statement as far as its first pause or wait."""
        self._task = greenlet(lambda: self._execute(sql))
        self._task.switch()

    def step(self):
        self._task.switch()

    def run_on(self):
        while not self.done and not self.waiting:
            self.step()

    def finish(self):
        self.run_on()
        assert self.done, "the statement is waiting for a lock"
        if isinstance(self._outcome, SqlError):
            raise self._outcome
        return self._outcome

    def time_out(self):
        assert self.waiting
        self.step()

    @property
    def done(self):
        return self._task.dead

    @property
    def waiting(self):
        return self._signal is not None and not self._signal.is_set

    @property
    def warnings(self):
        return [code for _, code, _ in self.session.warnings]

    def _execute(self, sql):
        try:
            result = self.result = self.session.execute(sql.encode())
            self._outcome = list(result.rows) if isinstance(result, ResultSet) else result
        except SqlError as error:
            self._outcome = error


@pytest.fixture
def client():
    """Makes clients of one empty database."""
    database = Database(None)
    database.set_root_password("")
    Client(database)("CREATE DATABASE test")

    def connect():
        made = Client(database)
        made("USE test")
        return made

    yield connect
    database.close()


@pytest.fixture
def a(client):
    return client()


@pytest.fixture
def b(client):
    return client()


@pytest.fixture
def c(client):
    return client()


@pytest.fixture
def pause_at_every_tick(monkeypatch):
    monkeypatch.setattr("noria.engine.state.TIME_SLICE", -1)
