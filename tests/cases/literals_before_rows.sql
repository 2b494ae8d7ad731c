-- A literal that cannot be converted fails the statement, though no row reaches it.
CREATE TABLE t (n INT, price DECIMAL(5,2), day DATE, at TIME, name VARCHAR(9), old VARCHAR(9) CHARSET utf8mb3, other VARCHAR(9) COLLATE utf8mb4_unicode_ci);
DELETE FROM t WHERE n = '1';
DELETE FROM t WHERE n = '2';
DELETE FROM t WHERE n = 'a';
--> error 1292
DELETE IGNORE FROM t WHERE n = 'a';
DELETE FROM t WHERE price < '';
--> error 1292
DELETE FROM t WHERE day = 70000;
--> error 1292
DELETE FROM t WHERE at = 70000000;
--> error 1292
SELECT n FROM t WHERE day = '2024-01-31';
SELECT n FROM t WHERE day = 'soon';
--> error 1525
SELECT n FROM t WHERE old = 'é';
SELECT n FROM t WHERE old = '😀';
--> error 1267
SELECT n FROM t WHERE old LIKE '😀';
--> error 1267
SELECT CONCAT(old, '😀') FROM t;
--> error 1267
SELECT COALESCE(old, '😀') FROM t;
--> error 1267
SELECT n FROM t WHERE name = x'ff';
CREATE TABLE keyed (id INT PRIMARY KEY);
DELETE FROM keyed WHERE id = 'a' LIMIT 0;
SELECT n FROM t WHERE day = '900:00:00';
--> error 1525
DELETE FROM t WHERE day = 'a' LIMIT 0;
--> error 1292
SELECT n FROM t WHERE name IN (other, '1');
--> error 1270
SELECT GREATEST(name, other) FROM t;
-- Bad text is noticed beside a NULL, and in a bound that is not needed.
INSERT INTO t (n) VALUES (NULL * 'a');
--> error 1292
INSERT INTO t (n) VALUES (1e0 BETWEEN 2 AND 'a');
--> error 1292
INSERT INTO t (name) VALUES ('a');
SELECT CONCAT(name, x'ff') FROM t;
--> error 3854
SELECT n FROM missing.t;
--> error 1049
CREATE TABLE wide (n INT, big BIGINT);
UPDATE wide SET n = (n = 'a');
UPDATE wide SET n = (big = 'a');
--> error 1292
