-- A subquery that would fail does not, for rows that never reach it.
CREATE TABLE meters (id INT PRIMARY KEY, live INT, fixed BIGINT);
CREATE TABLE readings (id INT PRIMARY KEY, meter INT, n BIGINT, KEY (meter));
INSERT INTO meters VALUES (1, 1, NULL), (2, 0, 7), (3, NULL, 8);
INSERT INTO readings VALUES (1, 1, 5), (2, 2, 9223372036854775807), (3, 3, 9223372036854775807);
SELECT id, IF(live, (SELECT SUM(n + 1) FROM readings WHERE meter = m.id), 0) AS a FROM meters m;
--> 1 | 6
--> 2 | 0
--> 3 | 0
SELECT COALESCE(fixed, (SELECT n + 1 FROM readings r WHERE r.id = m.id)) AS a FROM meters m;
--> 6
--> 7
--> 8
SELECT IFNULL(fixed, (SELECT n + 1 FROM readings WHERE meter = m.id)) AS a FROM meters m WHERE id = 2;
--> 7
SELECT id FROM meters m
WHERE CASE WHEN fixed > 0 THEN 0 WHEN EXISTS (SELECT 1 FROM readings WHERE meter = m.id AND n * 2 > 0) THEN 1 END;
--> 1
SELECT CASE live WHEN 1 THEN 6 NOT IN (SELECT n + 1 FROM readings WHERE meter = m.id) ELSE 9 END AS a FROM meters m;
--> 0
--> 9
--> 9
-- It need not name the enclosing row, nor need the condition.
SELECT IF(id > 5, (SELECT MAX(n + 1) FROM readings), id) AS a FROM meters WHERE id = 1;
--> 1
SELECT IF(0, (SELECT MAX(n + 1) FROM readings), 2) AS a;
--> 2
SELECT IF(1, (SELECT MAX(n + 1) FROM readings), 2) AS a;
--> error 1690
SELECT COALESCE((SELECT MIN(n) FROM readings), (SELECT MAX(n + 1) FROM readings)) AS a;
--> 5
SELECT IF(live, IF(fixed, (SELECT MAX(n + 1) FROM readings), 1), 2) AS a FROM meters;
--> 1
--> 2
--> 2
-- One subquery in two branches.
SELECT (SELECT MIN(n + 1) FROM readings WHERE id = 1) AS a, live FROM meters
HAVING IF(live, a, 0) + IF(live, 0, a) = 6;
--> 6 | 1
--> 6 | 0
--> 6 | NULL

UPDATE meters SET live = 1 WHERE id = 2;
SELECT id, IF(live, (SELECT SUM(n + 1) FROM readings WHERE meter = m.id), 0) AS a FROM meters m;
--> error 1690
UPDATE readings SET n = 1 WHERE id = 2;
SELECT id, IF(live, (SELECT SUM(n + 1) FROM readings WHERE meter = m.id), 0) AS a FROM meters m;
--> 1 | 6
--> 2 | 2
--> 3 | 0
INSERT INTO readings VALUES (4, 2, 10), (5, 3, 1);
SELECT id, IF(live, (SELECT SUM(n + 1) FROM readings WHERE meter = m.id), 0) AS a FROM meters m;
--> 1 | 6
--> 2 | 13
--> 3 | 0
UPDATE meters m SET fixed = IF(live, (SELECT MAX(n + 1) FROM readings WHERE meter = m.id), 0);
SELECT fixed FROM meters ORDER BY id;
--> 6
--> 11
--> 0
-- A condition sees what the statement has assigned before it.
UPDATE meters SET live = 0, fixed = IF(live, 1, (SELECT MIN(n + 1) FROM readings WHERE id = 1));
SELECT DISTINCT fixed FROM meters;
--> 6
-- A volatile condition is evaluated once, and decides whether the subquery runs.
CREATE TABLE draws (id INT PRIMARY KEY, n BIGINT);
INSERT INTO draws VALUES (1, 1), (2, 9223372036854775807), (3, 3);
SELECT IF(RAND() < 0, (SELECT MAX(n + 1) FROM draws), id) AS a FROM draws;
--> 1
--> 2
--> 3
SELECT COALESCE(FLOOR(RAND()), (SELECT MAX(n + 1) FROM draws)) AS a;
--> 0
SET @seen = 0;
SELECT IF(RAND() < 0, (SELECT @seen := MAX(id) FROM draws), 0) AS a FROM draws;
--> 0
--> 0
--> 0
SELECT @seen;
--> 0
SELECT id, IF((@k := @k + 1) <> 2, (SELECT n + 1 FROM draws e WHERE e.id = d.id), @k) AS a FROM draws d, (SELECT @k := 0) AS start ORDER BY id;
--> 1 | 2
--> 2 | 2
--> 3 | 4
SELECT id FROM draws WHERE CASE WHEN id = 1 THEN 1 WHEN RAND() < 0 THEN (SELECT MAX(n + 1) FROM draws) END;
--> 1
UPDATE draws SET n = IF(RAND() < 0, (SELECT MAX(n + 1) FROM (SELECT * FROM draws LIMIT 9) e), 7) WHERE id = 1;
SELECT n FROM draws WHERE id = 1;
--> 7
