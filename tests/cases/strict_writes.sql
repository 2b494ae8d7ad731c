-- In strict mode, whatever would be a warning anywhere in a write fails it.
CREATE TABLE codes (id INT PRIMARY KEY, code VARCHAR(20), uses INT, day DATE);
CREATE TABLE copies (note VARCHAR(50));
INSERT INTO codes VALUES (1, 'SPRING', 0, '2024-03-01'), (2, '7', 1, '2024-03-02');
DELETE FROM codes WHERE code = 0;
--> error 1292
DELETE FROM codes WHERE id = '2nd';
--> error 1292
DELETE FROM codes WHERE id / uses > 5;
--> error 1365
DELETE FROM codes WHERE day = code;
--> error 1292
DELETE a FROM codes a JOIN codes b ON a.code = b.uses;
--> error 1292
UPDATE codes SET uses = LN(uses);
--> error 3020
INSERT INTO copies SELECT id FROM codes ORDER BY code + 0;
--> error 1292
INSERT INTO copies VALUES ((SELECT COUNT(*) FROM codes WHERE code));
--> error 1292
INSERT INTO copies VALUES (REPEAT('x', 100000000));
--> error 1301
CREATE TABLE numbers AS SELECT code + 0 AS n FROM codes;
--> error 1292
SET group_concat_max_len = 4;
INSERT INTO copies SELECT GROUP_CONCAT(day) FROM codes;
--> error 1260
-- What no row reaches does not count.
UPDATE codes SET uses = 5 WHERE code = 7 AND uses = 1;
UPDATE codes SET uses = 1 / 0 WHERE id = 3;
UPDATE codes SET uses = IF(id = 2, uses + 1, 1 / 0) WHERE id = 2;
INSERT INTO copies VALUES (CAST('-1' AS UNSIGNED));
SELECT id, uses FROM codes;
--> 1 | 0
--> 2 | 6
DELETE IGNORE FROM codes WHERE code = 7;
SHOW WARNINGS;
--> Warning | 1292 | Truncated incorrect DOUBLE value: 'SPRING'
SET sql_mode = '';
DELETE FROM codes WHERE code = 0;
SHOW WARNINGS;
--> Warning | 1292 | Truncated incorrect DOUBLE value: 'SPRING'
SELECT COUNT(*) FROM codes;
--> 0
-- A TEXT column is read as a number with no warning, except by CAST to an integer.
SET sql_mode = DEFAULT;
CREATE TABLE meta (value LONGTEXT);
INSERT INTO meta VALUES ('7 days');
UPDATE meta SET value = CAST(value AS SIGNED);
--> error 1292
UPDATE meta SET value = value + 1 WHERE value > 0;
SELECT value FROM meta;
--> 8
-- A generated column's fault is reported before a missing value.
CREATE TABLE labels (id INT NOT NULL, n INT, label VARCHAR(3) AS (CONCAT(n, 'x')) STORED);
SET sql_mode = DEFAULT;
INSERT INTO labels (n) VALUES (1000);
--> error 1406
INSERT INTO labels (n) VALUES (1);
--> error 1364
