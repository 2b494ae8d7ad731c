"""A session for tests in which nothing has to wait."""

from time import monotonic

from noria.engine.clients import Client
from noria.engine.results import ResultSet


class Uploader(Client):
    """A client whose files are what a function gives."""

    sends_files = True

    def __init__(self, read_file):
        self.read_file = read_file


class Inline:
    def __init__(self, database):
        self.database = database
        self.session = database.connect(self)
        self("CREATE DATABASE IF NOT EXISTS test")
        self("USE test")

    def pause(self):
        pass

    def wait(self, signal, timeout):
        raise AssertionError("a lone session had to wait")

    def __call__(self, text, *arguments):
        """A query gives a list of its rows. With arguments, the statement is prepared."""
        session = self.session
        if arguments:
            result = session.run(session.prepare(text.encode()), arguments)
        else:
            result = session.execute(text.encode())
        return list(result.rows) if isinstance(result, ResultSet) else result

    def script(self, text):
        for statement in filter(str.strip, text.split(";")):
            self(statement)

    def cached(self, text, *arguments):
        """Read until a view serves the query."""
        for _ in range(3):
            rows = self(text, *arguments)
        assert self.session.frame.served == "hit"
        return rows

    def status(self, name):
        return self.database.status()[f"Noria_{name}"]

    def keep_up(self, after_seconds=0.0):
        self.database.maintenance(self).run(monotonic() + after_seconds)
