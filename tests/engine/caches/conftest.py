from contextlib import closing, contextmanager

import pytest

from noria.engine.database import Database
from tests.inline import Inline

FORUM = """
    CREATE TABLE stories (id INT PRIMARY KEY, title VARCHAR(40), posted DATE, score DECIMAL(5, 2));
    CREATE TABLE votes (id INT PRIMARY KEY AUTO_INCREMENT, story INT, KEY (story));
    INSERT INTO stories VALUES (1, 'one', '2024-01-01', 1.25), (2, 'two', '2024-01-02', 2.5);
    INSERT INTO votes (story) VALUES (1), (1), (2)
"""


class Client(Inline):
    def caches(self):
        result = self.session.execute(b"SHOW CACHES")
        names = [column.name for column in result.columns]
        return [dict(zip(names, row, strict=True)) for row in result.rows]

    def become(self, account):
        self.session = self.database.connect(self, account)
        self("USE test")

    def warm_up(self):
        while self.database.cache_maintenance.is_warming:
            self.keep_up()


@pytest.fixture
def sql(memory_database):
    client = Client(memory_database)
    client.script(FORUM)
    return client


@pytest.fixture
def opened(tmp_path):
    """Opens the same data directory each time."""

    @contextmanager
    def open_database(**options):
        with closing(Database(tmp_path, **options)) as database:
            client = Client(database)
            if not database.catalog.relations("test"):
                client.script(FORUM)
            yield client

    return open_database
