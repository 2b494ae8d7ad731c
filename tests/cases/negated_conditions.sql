-- NOT before a comparison keeps out the rows for which that is NULL.
CREATE TABLE t (id INT PRIMARY KEY, a INT, word VARCHAR(9), KEY (a));
INSERT INTO t VALUES (1, 1, '2'), (2, 5, '02'), (3, NULL, '3.5'), (4, 9, NULL), (5, 5, '1e0');
SELECT id FROM t WHERE NOT (a > 1) ORDER BY id;
--> 1
SELECT id FROM t WHERE NOT (a > 1 AND a IS NOT NULL) ORDER BY id;
--> 1
--> 3
SELECT id FROM t WHERE a NOT BETWEEN 2 AND 8 ORDER BY id;
--> 1
--> 4
SELECT id FROM t WHERE a NOT BETWEEN NULL AND 8 ORDER BY id;
--> 4
SELECT id FROM t WHERE NOT (a <> 5 OR word = '02') ORDER BY id;
--> 5
