from collections import Counter

import pytest
from greenlet import getcurrent, greenlet

from noria.engine.catalog.accounts import ROOT


class Subscriber:
    """A client of SUBSCRIBE that reads only when the test says so, and folds what it reads."""

    def __init__(self, database, statement, account=ROOT, rows=()):
        self.session = database.connect(self, account)
        self.session.use("test")
        self._stream = self.session.execute(statement.encode()).rows
        self._task = greenlet(self._read)
        self.rows = Counter(rows)
        self.batches = []
        self.results = {}
        """What folding gave, by commit."""
        self.signal = self.position = None

    def pause(self):
        if getcurrent().parent is not None:
            getcurrent().parent.switch()

    def wait(self, signal, timeout):
        self.signal = signal
        getcurrent().parent.switch()
        self.signal = None

    @property
    def asleep(self):
        return self.signal is not None and not self.signal.is_set

    def step(self):
        """As far as the next row, pause or wait. If it is asleep, its wait times out."""
        return self._task.switch()

    def drain(self):
        """The batches that are ready."""
        before = len(self.batches)
        while not self.asleep:
            self.step()
        return self.batches[before:]

    def changes(self):
        return [changes for _, changes in self.drain()]

    def close(self):
        self._task.throw()
        self._stream.close()
        self.session.close()

    def _read(self):
        changes = []
        for position, weight, *row in self._stream:
            commit = position // 1_000_000
            if weight:
                changes.append((tuple(row), weight))
            else:
                assert not self.batches or commit >= self.batches[-1][0] + bool(changes)
                self.rows.update(dict(changes))
                assert min(self.rows.values(), default=0) >= 0
                self.results[commit] = +self.rows
                self.batches.append((commit, changes))
                self.position = position
                changes = []
            getcurrent().parent.switch()


@pytest.fixture
def subscribe(sql):
    made = []

    def subscribe(statement, database=sql.database, **options):
        made.append(Subscriber(database, statement, **options))
        return made[-1]

    yield subscribe
    for subscriber in made:
        subscriber.close()
