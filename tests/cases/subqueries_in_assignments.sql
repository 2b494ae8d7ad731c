-- A subquery sees the assignments before it, and runs only for a row that needs it.
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);
CREATE TABLE u (k INT, v INT);
INSERT INTO u VALUES (1, 10), (2, 20), (3, 30), (3, 31);
INSERT INTO t VALUES (1, 1, (SELECT v FROM u WHERE k = 1));
UPDATE t SET a = a + 1, b = (SELECT v FROM u WHERE k = t.a);
SELECT * FROM t;
--> 1 | 2 | 20
UPDATE t SET a = 3, b = IF(a = 3, 0, (SELECT v FROM u));
INSERT INTO t VALUES (2, 0, 0) ON DUPLICATE KEY UPDATE b = (SELECT v FROM u);
INSERT INTO t VALUES (1, 0, 0) ON DUPLICATE KEY UPDATE b = (SELECT SUM(v) FROM u WHERE k = t.a);
SELECT * FROM t;
--> 1 | 3 | 61
--> 2 | 0 | 0
INSERT INTO t SELECT k, 0, 0 FROM u AS s WHERE k = 2 ON DUPLICATE KEY UPDATE b = (SELECT MAX(v) FROM u WHERE k = s.k + t.a);
SELECT b FROM t WHERE id = 2;
--> 20

-- Each row of VALUES keeps its own types.
CREATE TABLE e (id INT, e ENUM('2', 'b'));
INSERT INTO e VALUES ((SELECT 1), 2), (2, '2');
SELECT * FROM e;
--> 1 | b
--> 2 | 2
