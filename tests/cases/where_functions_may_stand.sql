-- What a function's body may hold, and where a function may be called.
CREATE TABLE t (id INT PRIMARY KEY, n INT);
INSERT INTO t VALUES (1, 10), (2, 20);
CREATE FUNCTION g() RETURNS INT DETERMINISTIC BEGIN CREATE TABLE x (a INT); RETURN 1; END;
--> error 1422
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW TRUNCATE t;
--> error 1422
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SHOW TABLES;
--> error 1415
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW FLUSH TABLES;
--> error 1336
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET autocommit = 0;
--> error 1445
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET absent = 0;
--> error 1193
CREATE PROCEDURE g() SET SESSION absent = 0;
--> error 1193
CREATE FUNCTION g() RETURNS INT DETERMINISTIC RETURN @@session.absent;
--> error 1193
CREATE FUNCTION g() RETURNS INT DETERMINISTIC BEGIN CREATE TEMPORARY TABLE x (a INT);
  DROP TEMPORARY TABLE x; RETURN @@SESSION.Div_precision_increment; END;
SELECT g();
--> 4
CREATE FUNCTION twice(x INT) RETURNS INT DETERMINISTIC RETURN 2 * x;
CREATE TABLE c (a INT CHECK (twice(a) > 0));
--> error 3814
CREATE TABLE c (a INT, b INT AS (twice(a)));
--> error 3763
CREATE TABLE c (a INT, b INT DEFAULT (twice(a)));
--> error 3770
ALTER TABLE t ADD b INT DEFAULT (twice(1));
--> error 3770
CREATE TABLE c (a INT, KEY ((twice(a))));
--> error 3758
-- A view that calls one can be written to, and calls it only for the rows that are read.
CREATE VIEW v AS SELECT id, n, twice(n) AS doubled FROM t WHERE twice(id) < 10 WITH CHECK OPTION;
UPDATE v SET n = doubled + 1 WHERE doubled = 20;
UPDATE v SET doubled = 1;
--> error 1348
UPDATE v SET id = 7 WHERE id = 2;
--> error 1369
DELETE FROM v WHERE doubled = 40;
SELECT * FROM v;
--> 1 | 21 | 42
INSERT INTO t VALUES (2, 0), (3, 0);
CREATE FUNCTION counting(x INT) RETURNS INT NO SQL RETURN x + (@calls := @calls + 1);
CREATE VIEW counted AS SELECT id, counting(n) AS calls FROM t;
SET @calls = 0;
SET @result = (SELECT calls FROM counted WHERE id = 3);
SELECT @result, @calls;
--> 1 | 1
-- It cannot take away what its caller stands on.
CREATE TEMPORARY TABLE kept SELECT 1 AS a;
CREATE FUNCTION dropping() RETURNS INT NO SQL BEGIN DROP TEMPORARY TABLE kept; RETURN 1; END;
INSERT INTO kept VALUES (dropping());
--> error 1137
SELECT a FROM kept;
--> 1
CREATE PROCEDURE by_hand() SET autocommit = 0;
CREATE FUNCTION calling() RETURNS INT NO SQL BEGIN CALL by_hand(); RETURN 1; END;
DO calling();
--> error 1445
