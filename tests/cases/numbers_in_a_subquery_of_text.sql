-- Each text is read as a number, and a row is found once however many of them equal its id.
CREATE TABLE t (id INT PRIMARY KEY, word VARCHAR(9));
INSERT INTO t VALUES (1, '2'), (2, '02'), (3, '3.5'), (4, NULL), (5, '1e0');
SELECT id FROM t WHERE id IN (SELECT word FROM t) ORDER BY id;
--> 1
--> 2

UPDATE t SET word = '3.0' WHERE id IN (1, 5);
SELECT id FROM t WHERE id IN (SELECT word FROM t) ORDER BY id;
--> 2
--> 3
