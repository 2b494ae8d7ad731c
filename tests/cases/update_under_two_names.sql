CREATE TABLE t (id INT PRIMARY KEY, v INT, w INT);
INSERT INTO t VALUES (1, 2, 3);
UPDATE t x, t y SET x.id = 5, y.v = 9;
--> error 1706
UPDATE t x, t y SET x.id = 5;
-- A table that is joined to itself is read as it was before the statement.
UPDATE t x JOIN t y USING (id) SET x.v = x.w, x.w = x.v;
SELECT * FROM t;
--> 5 | 3 | 2
