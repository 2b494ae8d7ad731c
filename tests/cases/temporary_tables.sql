-- A temporary table hides a stored one, is transactional, and commits nothing.
CREATE TABLE t (id INT PRIMARY KEY);
CREATE TABLE child (t INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
CREATE VIEW v AS SELECT id FROM t;
INSERT INTO t VALUES (1);
INSERT INTO child VALUES (1);
SELECT * FROM t;
--> 1
CREATE TEMPORARY TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9), UNIQUE KEY (name));
SELECT * FROM t;
INSERT INTO t (name) VALUES ('ann'), ('bob'), ('cy');
INSERT INTO t (name) VALUES ('dee'), ('ANN');
--> error 1062
INSERT INTO t VALUES (9, 'bob') ON DUPLICATE KEY UPDATE name = 'rob';
DELETE FROM t WHERE id = 1;
SELECT t.id, name, v.id FROM t, v ORDER BY name DESC;
--> 2 | rob | 1
--> 3 | cy | 1
SELECT * FROM child;
--> 1
SHOW TABLES;
--> child
--> t
--> v
CREATE TEMPORARY TABLE t (a INT);
--> error 1050
CREATE TEMPORARY TABLE IF NOT EXISTS t (a INT);
CREATE TEMPORARY TABLE absent.t (a INT);
--> error 1049
CREATE TEMPORARY TABLE f (a INT, FOREIGN KEY (a) REFERENCES t (id));
--> error 1215
CREATE TEMPORARY TABLE f (a TEXT, FULLTEXT (a));
--> error 1796
CREATE TEMPORARY TABLE f (UNIQUE (a)) SELECT 1 AS a FROM t;
--> error 1062
SELECT * FROM f;
--> error 1146
CREATE VIEW w AS SELECT * FROM t;
--> error 1352

BEGIN;
INSERT INTO child VALUES (NULL);
UPDATE t SET name = UPPER(name);
CREATE TEMPORARY TABLE names SELECT name FROM t;
INSERT INTO names VALUES ('eve');
SAVEPOINT s;
DELETE FROM t;
CREATE TEMPORARY TABLE brief LIKE t;
INSERT INTO brief VALUES (1, 'x');
DROP TEMPORARY TABLE brief;
ROLLBACK TO s;
SELECT name FROM t UNION ALL SELECT name FROM names;
--> CY
--> ROB
--> CY
--> ROB
--> eve
ROLLBACK;
SELECT name FROM t UNION ALL SELECT name FROM names;
--> cy
--> rob
SELECT * FROM child;
--> 1

START TRANSACTION READ ONLY;
INSERT INTO names VALUES ('fay'), ('fay');
DROP TEMPORARY TABLE names;
--> error 1792
COMMIT;
LOCK TABLES child READ;
INSERT INTO names VALUES ('gus');
UNLOCK TABLES;
ALTER TABLE names ADD UNIQUE (name);
--> error 1062
ALTER TABLE names RENAME TO t;
--> error 1050
ALTER TABLE names ADD n INT DEFAULT 5, RENAME TO kept;
CREATE INDEX by_n ON kept (n);
INSERT INTO kept VALUES ('hal', 6);
SELECT * FROM kept WHERE n >= 5;
--> fay | 5
--> fay | 5
--> gus | 5
--> hal | 6
CREATE TABLE copied LIKE kept;
INSERT INTO copied SELECT * FROM kept;
TRUNCATE kept;
SELECT COUNT(*) FROM kept;
--> 0
SELECT COUNT(*) FROM copied;
--> 4

DROP TEMPORARY TABLE copied;
--> error 1051
DROP TABLE kept, absent;
--> error 1051
DROP TABLE kept, copied, t;
SELECT * FROM t;
--> 1
SHOW TABLES;
--> child
--> t
--> v
CREATE TABLE searched (body TEXT, FULLTEXT (body));
CREATE TEMPORARY TABLE searched_too LIKE searched;
--> error 1796
