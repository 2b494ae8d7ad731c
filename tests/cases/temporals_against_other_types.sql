-- A constant is read as a date or a time only if it meets a column that could hold it.
CREATE TABLE t (id INT PRIMARY KEY, day DATE, at TIME, KEY (day), KEY (at));
INSERT INTO t VALUES (1, '2024-01-31', '10:20:30');
SELECT id FROM t WHERE day < 240201;
--> 1
SELECT id FROM t WHERE day < 240199;
SELECT id FROM t WHERE day < 4294967295;
--> 1
SELECT id FROM t WHERE day < 20240230;
--> 1
SELECT id FROM t WHERE day IN (240131, 240130);
--> 1
SELECT id FROM t WHERE day IN (240131, 1);
SELECT LAST_DAY(day) = 240131, LAST_DAY(day) = 20240131, NULLIF(day, 0.5), NULLIF(day, 240131) FROM t;
--> 0 | 1 | 2024-01-31 | NULL
SELECT -1.5 BETWEEN '99999999999999999999' AND day FROM t;
--> 0
SELECT id FROM t WHERE at > '9:00';
--> 1
SELECT id FROM t WHERE at > '9x';
SELECT id FROM t WHERE at IN ('102030', '1');
--> 1
SELECT id FROM t WHERE at IN ('102030', 'x');
SELECT at BETWEEN '9:00' AND '11:00', at BETWEEN '9:00' AND 'x' FROM t;
--> 1 | 0
