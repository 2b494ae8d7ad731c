from contextlib import closing

import pytest

import noria


@pytest.fixture
def db():
    with closing(noria.connect(":memory:", autocommit=True)) as connection:
        yield connection


@pytest.fixture
def ring(db):
    """1 -> 2 -> 3 -> 4 -> 1, with the weights 1 to 4, and 5 on its own."""
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE follows (source INT, target INT, weight DOUBLE)")
    db.execute("INSERT INTO users VALUES (1), (2), (3), (4), (5)")
    db.execute("INSERT INTO follows VALUES (1, 2, 1), (2, 3, 2), (3, 4, 3), (4, 1, 4)")
    return db.graph(edges="follows", vertices="users")
