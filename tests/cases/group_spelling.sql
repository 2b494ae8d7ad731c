CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9));
INSERT INTO t VALUES (1, 'ann'), (2, 'Ann'), (3, 'BOB'), (4, 'bob'), (5, 'ANN');
SELECT name, COUNT(*) FROM t GROUP BY name;
--> ann | 3
--> BOB | 2
SELECT DISTINCT name FROM t;
--> ann
--> BOB
DELETE FROM t WHERE id IN (1, 3);
SELECT name, COUNT(*) FROM t GROUP BY name;
--> Ann | 2
--> bob | 1
INSERT INTO t VALUES (0, 'Bob');
SELECT DISTINCT name FROM t;
--> Ann
--> Bob
