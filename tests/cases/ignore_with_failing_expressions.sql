-- Under IGNORE, the table's own expressions give what they would in a query.
CREATE TABLE parts (
  id INT PRIMARY KEY, n BIGINT, code VARCHAR(9),
  share INT AS (10 DIV n) STORED, next BIGINT AS (n + 1), spare INT DEFAULT (8 DIV n),
  KEY ((CAST(code AS SIGNED))), CHECK (20 / n > 0));
INSERT INTO parts (id, n, code) VALUES (1, 0, '3');
--> error 1365
-- Unlike MySQL, whose error 3751 names the index instead of the value.
INSERT INTO parts (id, n, code) VALUES (1, 2, '3x');
--> error 1292
INSERT IGNORE INTO parts (id, n, code) VALUES (1, 2, '3x');
-- Unlike MySQL, whose warning 3751 names the index instead of the value.
SHOW WARNINGS;
--> Warning | 1292 | Truncated incorrect INTEGER value: '3x'
INSERT IGNORE INTO parts (id, n, code) VALUES (2, 0, '4'), (3, 5, '5'), (4, -1, '6');
SELECT id, share, spare FROM parts ORDER BY id;
--> 1 | 5 | 4
--> 2 | NULL | NULL
--> 3 | 2 | 1
SELECT id FROM parts WHERE CAST(code AS SIGNED) = 3;
--> 1
UPDATE parts SET n = 0 WHERE id = 3;
--> error 1365
UPDATE IGNORE parts SET n = 0 WHERE id = 3;
INSERT IGNORE INTO parts (id, n, code) VALUES (2, 1, '1') ON DUPLICATE KEY UPDATE code = '3y';
SELECT id, share FROM parts WHERE CAST(code AS SIGNED) IN (3, 5) ORDER BY id;
--> 1 | 5
--> 2 | NULL
--> 3 | NULL
-- An overflow is an error in any mode.
INSERT IGNORE INTO parts (id, n) VALUES (5, 9223372036854775807);
--> error 1690
