-- A query that calls a stored function is never stale, and is atomic with what the function writes.
CREATE TABLE rate (name VARCHAR(9) PRIMARY KEY, factor DECIMAL(4, 2));
CREATE TABLE price (id INT PRIMARY KEY, amount INT);
INSERT INTO rate VALUES ('tax', 1.5);
INSERT INTO price VALUES (1, 10), (2, 21);
CREATE FUNCTION taxed(amount INT) RETURNS DECIMAL(6, 1) READS SQL DATA
  RETURN amount * (SELECT factor FROM rate WHERE name = 'tax');
CREATE VIEW gross AS SELECT id, taxed(amount) AS amount FROM price;
SELECT id, Taxed(amount), test.taxed(NULL) FROM price;
--> 1 | 15.0 | NULL
--> 2 | 31.5 | NULL
UPDATE rate SET factor = 2;
SELECT * FROM gross;
--> 1 | 20.0
--> 2 | 42.0
SELECT SUM(taxed(amount)) FROM price WHERE taxed(id) > 2;
--> 42.0
DROP FUNCTION taxed;
SELECT taxed(1);
--> error 1305
SELECT * FROM gross;
--> error 1356
CREATE FUNCTION taxed(amount INT) RETURNS INT DETERMINISTIC RETURN amount + 1;
SELECT * FROM gross;
--> 1 | 11
--> 2 | 22
SELECT amount FROM price WHERE id = taxed(1);
--> 21
UPDATE price SET amount = taxed(amount) WHERE id = taxed(0);
SELECT * FROM price;
--> 1 | 11
--> 2 | 21
SELECT taxed(1, 2);
--> error 1318
SELECT taxed('x');
--> error 1366
SELECT taxed(2147483647);
--> error 1264
CREATE FUNCTION taxed() RETURNS INT DETERMINISTIC RETURN 1;
--> error 1304
CREATE TABLE sequence (n INT);
INSERT INTO sequence VALUES (0);
CREATE FUNCTION next_number() RETURNS INT DETERMINISTIC
  BEGIN
    DECLARE result INT;
    UPDATE sequence SET n = n + 1;
    SELECT n INTO result FROM sequence;
    IF result > 4 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001; END IF;
    RETURN result;
  END;
SET @a = next_number();
INSERT INTO price SELECT 10 + next_number(), id FROM price ORDER BY id;
DO (SELECT SUM(next_number()) FROM price);
--> error 30001
SELECT @a, n FROM sequence;
--> 1 | 3
SELECT * FROM price;
--> 1 | 11
--> 2 | 21
--> 12 | 1
--> 13 | 2
UPDATE sequence SET n = next_number();
--> error 1442
CREATE FUNCTION grade(score INT) RETURNS VARCHAR(6) DETERMINISTIC
  BEGIN
    CASE score DIV 10 WHEN 10 THEN RETURN 'best'; WHEN 9 THEN RETURN 'good';
    WHEN 8 THEN RETURN 'too long'; WHEN 7 THEN BEGIN END; END CASE;
  END;
SELECT grade(100), grade(95), grade(99) = 'GOOD';
--> best | good | 1
SELECT grade(80);
--> error 1406
SELECT grade(70);
--> error 1321
SELECT grade(1);
--> error 1339
CREATE FUNCTION later(at TIMESTAMP) RETURNS TIMESTAMP DETERMINISTIC RETURN at + INTERVAL 1 DAY;
SET time_zone = '-05:00';
SELECT later('2021-03-04 05:06:07');
--> 2021-03-05 05:06:07
CREATE FUNCTION forever(n INT) RETURNS INT DETERMINISTIC RETURN forever(n);
SELECT forever(1);
--> error 1424
CREATE PROCEDURE commits() COMMIT;
CREATE FUNCTION calls() RETURNS INT DETERMINISTIC BEGIN CALL commits(); RETURN 1; END;
SELECT calls();
--> error 1422
CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN END;
--> error 1320
CREATE FUNCTION f(a INT, A INT) RETURNS INT DETERMINISTIC RETURN 1;
--> error 1330
CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN EXECUTE s; RETURN 1; END;
--> error 1336
ALTER FUNCTION grade COMMENT 'marks' SQL SECURITY INVOKER NO SQL;
SELECT routine_type, dtd_identifier, security_type, sql_data_access, is_deterministic, routine_comment FROM information_schema.routines WHERE routine_name = 'grade';
--> FUNCTION | varchar(6) | INVOKER | NO SQL | YES | marks
SELECT ordinal_position, parameter_mode, parameter_name, data_type FROM information_schema.parameters WHERE specific_name = 'grade';
--> 0 | NULL | NULL | varchar
--> 1 | IN | score | int
ALTER FUNCTION absent COMMENT '';
--> error 1305
DROP FUNCTION IF EXISTS absent;
CREATE FUNCTION missing() RETURNS INT READS SQL DATA
  BEGIN DECLARE n INT; SELECT id INTO n FROM price WHERE id = 0; RETURN n; END;
SELECT missing();
--> NULL
SHOW WARNINGS;
