-- A user variable keeps the collation of the text that it was given.
CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), token VARCHAR(9) COLLATE utf8mb4_bin, wide CHAR(1) CHARSET utf16);
INSERT INTO t VALUES (1, 'Ann', 'abc', 'é'), (2, 'ann', 'ABC', NULL);
SELECT token, wide FROM t WHERE id = 1 INTO @token, @wide;
SET @copy = @token;
SELECT @token = 'ABC', @copy = 'ABC', COLLATION(@copy), HEX(@wide);
--> 0 | 0 | utf8mb4_bin | 00E9
SET @name = 'ann' COLLATE utf8mb4_bin;
SELECT id FROM t WHERE name = @name;
--> 2
SET @name = 'ann';
SELECT id FROM t WHERE name = @name;
--> 1
--> 2
DO @assigned := (SELECT token FROM t WHERE id = 2);
SELECT @assigned = 'abc';
--> 0
INSERT INTO t (id, name) VALUES (3, @token);
PREPARE s FROM 'INSERT INTO t (id, name) VALUES (4, ?)';
EXECUTE s USING @token;
SELECT COUNT(*) FROM t WHERE name = 'ABC';
--> 2
