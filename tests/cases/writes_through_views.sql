-- A write through a view changes the view's table, in the rows that the view shows.
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT DEFAULT 7, g INT AS (a + 1), at TIMESTAMP NULL);
CREATE TABLE u (id INT PRIMARY KEY, t INT, c INT NOT NULL);
INSERT INTO t (id, a) VALUES (1, 1), (2, 2), (3, 30);
INSERT INTO u VALUES (1, 1, 1), (2, 2, 2);
CREATE VIEW small (k, n, at) AS SELECT id, a, at FROM t WHERE a < 10;
CREATE VIEW computed AS SELECT id, a, a + 1 AS e FROM t;
CREATE VIEW nested AS SELECT id, a FROM computed;
CREATE VIEW sorted AS SELECT id, a FROM t ORDER BY a DESC;
SELECT id, a, b FROM t;
--> 1 | 1 | 7
--> 2 | 2 | 7
--> 3 | 30 | 7
INSERT INTO small VALUES (4, 4, '2020-01-01 00:00:00'), (5, 50, NULL);
INSERT INTO small (k, n) VALUES (4, 1) ON DUPLICATE KEY UPDATE n = small.n + VALUES(n);
INSERT INTO nested SELECT k + 10, n FROM small WHERE k < 3;
UPDATE small SET n = n + 1;
UPDATE small SET at = at + INTERVAL 1 DAY, at = at + INTERVAL 1 DAY WHERE k = 4;
UPDATE computed SET a = a + 1, id = e + 100 WHERE id = 3;
DELETE FROM small WHERE k > 11;
DELETE FROM sorted LIMIT 1;
REPLACE INTO small (k, n) VALUES (11, 9);
REPLACE INTO small (k, n) VALUES (132, 9);
--> error 3059
SELECT * FROM t;
--> 1 | 2 | 7 | 3 | NULL
--> 2 | 3 | 7 | 4 | NULL
--> 4 | 6 | 7 | 7 | 2020-01-03 00:00:00
--> 11 | 9 | 7 | 10 | NULL
--> 132 | 31 | 7 | 32 | NULL
UPDATE u LEFT JOIN small ON small.k = u.t + 1 SET small.n = DEFAULT;
DELETE small FROM small JOIN u ON u.id = small.k;
SELECT id, a FROM t;
--> 2 | NULL
--> 4 | 6
--> 11 | 9
--> 132 | 31

-- A join view changes one table at a time.
CREATE VIEW joined AS SELECT t.id, a, u.id AS uid, c FROM t JOIN u ON u.t = t.id;
UPDATE joined SET c = c + id;
INSERT INTO joined (id, a) VALUES (1, 1);
UPDATE joined SET a = c * 10;
SELECT * FROM joined;
--> 1 | 10 | 1 | 1
--> 2 | 40 | 2 | 4
UPDATE joined SET a = 5, c = 5;
--> error 1393
UPDATE joined SET a = 5 LIMIT 1;
--> error 1221
DELETE FROM joined;
--> error 1395
INSERT INTO joined VALUES (1, 1, 1, 1);
--> error 1394
INSERT INTO joined (id, c) VALUES (20, 1);
--> error 1393
INSERT INTO joined (id, a) VALUES (1, 1) ON DUPLICATE KEY UPDATE c = 1;
--> error 1393
REPLACE INTO joined (id, a) VALUES (20, 1);
--> error 1395
INSERT INTO joined (uid) VALUES (20);
--> error 1423

-- What does not map to a table's rows is refused.
UPDATE computed SET e = 1;
--> error 1348
INSERT INTO computed (id, a) VALUES (20, 1);
--> error 1471
INSERT INTO computed VALUES (20, 1, 1);
--> error 1348
INSERT INTO small (k, b) VALUES (20, 1);
--> error 1054
UPDATE small SET n = (SELECT MAX(a) FROM t);
--> error 1443
CREATE VIEW twice AS SELECT id, a, a AS again FROM t;
INSERT INTO twice (id, a) VALUES (20, 1);
--> error 1471
CREATE VIEW unique_ids AS SELECT DISTINCT id FROM t;
CREATE VIEW limited AS SELECT id FROM t LIMIT 2;
CREATE VIEW padded AS SELECT t.id, c FROM t LEFT JOIN u ON u.t = t.id;
CREATE VIEW own_table AS SELECT id FROM t WHERE id IN (SELECT a FROM t);
CREATE VIEW counted AS SELECT id, n FROM t JOIN (SELECT t, COUNT(*) n FROM u GROUP BY t) d ON d.t = id;
CREATE ALGORITHM = TEMPTABLE VIEW copied AS SELECT id FROM t;
INSERT INTO unique_ids VALUES (20);
--> error 1471
UPDATE limited SET id = 20;
--> error 1288
DELETE FROM padded;
--> error 1288
DELETE FROM own_table;
--> error 1288
UPDATE counted SET n = 1;
--> error 1288
INSERT INTO counted (id) VALUES (20);
--> error 1471
DELETE FROM copied;
--> error 1288
SELECT table_name FROM information_schema.views WHERE table_schema = 'test' AND is_updatable = 'NO';
--> copied
--> limited
--> own_table
--> padded
--> unique_ids
