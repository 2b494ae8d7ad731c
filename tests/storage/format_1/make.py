"""Made written.tar.xz: a data directory and a backup, as release 0.1.0 (commit 29d845f) wrote them.

    git worktree add /tmp/release 29d845f && cd /tmp/release && make .venv/installed-test
    PYTHONPATH=. .venv/bin/python ~/noria/tests/storage/format_1/make.py

The server is killed, so its last commits are only in the WAL, and in the backup's log.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from tests import servers

# To that release a word that ends in a no-break space differed from the word, and ø was o.
BEFORE_THE_CHECKPOINT = """
CREATE DATABASE shop COLLATE utf8mb4_unicode_ci
USE shop
CREATE TABLE members (name VARCHAR(20) PRIMARY KEY, mail VARCHAR(40) UNIQUE, age INT, KEY (age))
INSERT INTO members VALUES ('Ann', 'ann@x', 30), ('sol', 'ład@x', 40), ('æg', NULL, 50)
CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY, votes INT, price DECIMAL(5, 2), day DATE, \
  facts JSON, title VARCHAR(20) COLLATE utf8mb4_0900_ai_ci, KEY (title), KEY (votes), \
  tag VARCHAR(9) COLLATE utf8mb4_general_ci, UNIQUE (tag(3)), \
  code VARCHAR(9) COLLATE utf8mb4_bin UNIQUE, west CHAR(9) CHARACTER SET latin1, KEY (west))
INSERT INTO posts VALUES (1, 5, 1.50, '2024-02-29', '{"a": 1}', 'Café', 'яблоко', 'A', 'Åse')
CREATE TABLE many (word VARCHAR(9) PRIMARY KEY, n INT, KEY (n))
INSERT INTO many WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 600) \
  SELECT CONCAT('w', n), n FROM c
CREATE TABLE drinks (name VARCHAR(9) PRIMARY KEY)
CREATE TABLE orders (id INT PRIMARY KEY, drink VARCHAR(9), \
  FOREIGN KEY (drink) REFERENCES drinks (name))
INSERT INTO drinks VALUES ('tea')
INSERT INTO orders VALUES (1, 'TEA')
CREATE TABLE logins (id INT PRIMARY KEY, name VARCHAR(9) UNIQUE)
INSERT INTO logins VALUES (1, 'bo'), (2, 'bo\u00a0')
CREATE TABLE tidied (name VARCHAR(9) PRIMARY KEY)
INSERT INTO tidied VALUES ('x'), ('x\u00a0')
CREATE TABLE documents (id INT PRIMARY KEY, body JSON)
INSERT INTO documents VALUES (1, JSON_ARRAY(1.50, 2.5, 1e30, 18446744073709551615, \
  DATE '2024-02-29', '\tDATE\t', JSON_OBJECT('é', NULL)))
CREATE TABLE doomed (name VARCHAR(9) PRIMARY KEY)
INSERT INTO doomed VALUES ('a')
CREATE VIEW adults AS SELECT name FROM members WHERE age > 35
CREATE USER reader IDENTIFIED BY 'secret'
GRANT SELECT ON shop.members TO reader
CREATE CACHE by_name FROM SELECT age FROM members WHERE name = ?
"""
AFTER_IT = {
    "respelled": "UPDATE members SET name = 'søl' WHERE name = 'sol'",
    "widened": "ALTER TABLE members ADD city VARCHAR(9) DEFAULT 'Århus', ADD KEY (city)",
    "joined": "INSERT INTO members VALUES ('Đuro', 'd@x', 20, 'Niš')",
    "posted": "INSERT INTO posts (votes, title, tag, code) VALUES (7, 'cafe', 'груша', 'a')",
    "rewritten": "ALTER TABLE many MODIFY n BIGINT NOT NULL",
    "thinned": "DELETE FROM many WHERE n > 590",
    "dropped": "DROP TABLE doomed",
    "collided": "INSERT INTO drinks VALUES ('tea\u00a0')",
    "tidied": "DELETE FROM tidied WHERE CHAR_LENGTH(name) = 2",
    "last": "INSERT INTO orders VALUES (2, 'tea\u00a0')",
}


def wait_for_backup(server):
    last = server.counter("Noria_last_commit")
    servers.wait_until(lambda: server.counter("Noria_backup_commit") == last)
    return last


with tempfile.TemporaryDirectory() as scratch:
    data, backup = Path(scratch, "data"), Path(scratch, "backup")
    with servers.noria(directory=data) as server:
        server.run(*BEFORE_THE_CHECKPOINT.strip().splitlines())
    with servers.noria(f"--backup-to={backup}", directory=data) as server:
        commits = {"checkpoint": wait_for_backup(server)}
        for name, statement in AFTER_IT.items():
            server.run(statement, database="shop")
            commits[name] = wait_for_backup(server)
    Path(scratch, "commits.json").write_text(json.dumps(commits))
    with tarfile.open(Path(__file__).with_name("written.tar.xz"), "w:xz") as archive:
        for path in sorted(Path(scratch).rglob("*")):
            # RocksDB's diary, the TLS key and the client's settings hold no data.
            if not path.name.startswith("LOG") and path.suffix not in (".pem", ".cnf"):
                archive.add(path, path.relative_to(scratch), recursive=False)
