-- ordered
-- With no primary key, rows come in the order of the first unique key that has no NULLs.
CREATE TABLE t (n INT, code INT NOT NULL, note TEXT, UNIQUE (n), UNIQUE (code));
INSERT INTO t VALUES (1, 30, 'a'), (2, 10, 'b'), (3, 20, 'c');
SELECT note FROM t;
--> b
--> c
--> a
SELECT note FROM t WHERE note > 'a' LIMIT 1;
--> b
SELECT GROUP_CONCAT(note) FROM t;
--> b,c,a
UPDATE t SET code = code - 10;
DELETE FROM t LIMIT 1;
SELECT code, note FROM t;
--> 10 | c
--> 20 | a
