-- Dates with zeros are stored where the SQL mode allows them, and sort by their digits.
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE events (id INT PRIMARY KEY, day DATE NOT NULL DEFAULT '0000-00-00', at DATETIME(1),
  stamp TIMESTAMP NOT NULL DEFAULT 0, UNIQUE KEY (day), KEY (at));
INSERT INTO events (id, day, at) VALUES (1, '2019-02-28', '2019-02-28 23:59:59.9'),
  (2, '2019-02-30', '2019-02-30 10:00:00.25'), (3, '2019-03-00', 20190300), (4, '2019-03-01', NULL);
SELECT id, day, at FROM events ORDER BY day DESC;
--> 4 | 2019-03-01 | NULL
--> 3 | 2019-03-00 | 2019-03-00 00:00:00.0
--> 2 | 2019-02-30 | 2019-02-30 10:00:00.3
--> 1 | 2019-02-28 | 2019-02-28 23:59:59.9
SELECT MIN(day), MAX(at) FROM events;
--> 2019-02-28 | 2019-03-00 00:00:00.0
SELECT id FROM events WHERE day IS NULL;
INSERT INTO events (id, at) VALUES (5, 'soon');
SELECT id, day, at FROM events ORDER BY day DESC;
--> 4 | 2019-03-01 | NULL
--> 3 | 2019-03-00 | 2019-03-00 00:00:00.0
--> 2 | 2019-02-30 | 2019-02-30 10:00:00.3
--> 1 | 2019-02-28 | 2019-02-28 23:59:59.9
--> 5 | 0000-00-00 | 0000-00-00 00:00:00.0
SELECT MIN(day), MAX(at) FROM events;
--> 0000-00-00 | 2019-03-00 00:00:00.0
SELECT id FROM events WHERE day IS NULL;
--> 5
SELECT id FROM events WHERE day IS NOT NULL AND id > 3;
--> 4
--> 5
SELECT id FROM events WHERE day = '2019-02-28';
--> 1
SELECT id FROM events WHERE day > '2019-02-28' AND day <= '2019-03-00';
--> 2
--> 3
SELECT id FROM events WHERE at IN ('0000-00-00', '2019-03-00');
--> 5
--> 3
SELECT id FROM events ORDER BY COALESCE(at) DESC;
--> 3
--> 2
--> 1
--> 5
--> 4
INSERT INTO events (id, day) VALUES (6, '');
--> error 1062
SELECT YEAR(day), MONTHNAME(day), DAYNAME(day), LAST_DAY(day), day + INTERVAL 1 DAY,
  DATEDIFF(day, '2019-01-01'), DATE_FORMAT(at, '%d.%m.%Y'), day + 0, JSON_ARRAY(day)
  FROM events WHERE id IN (2, 3, 5) ORDER BY id;
--> 2019 | February | Saturday | 2019-02-28 | 2019-03-03 | 60 | 30.02.2019 | 20190230 | ["2019-02-30"]
--> 2019 | March | NULL | 2019-03-31 | NULL | NULL | 00.03.2019 | 20190300 | ["2019-03-00"]
--> 0 | NULL | NULL | NULL | NULL | NULL | 00.00.0000 | 0 | ["0000-00-00"]
SET time_zone = '+02:00';
SELECT stamp, UNIX_TIMESTAMP(stamp) FROM events WHERE id = 5;
--> 0000-00-00 00:00:00 | 0
SELECT STR_TO_DATE('March 2021', '%M %Y'), CAST('2019-00-00' AS DATE), FROM_DAYS(1);
--> 2021-03-00 | 2019-00-00 | 0000-00-00
ALTER TABLE events ADD added DATETIME NOT NULL;
SELECT added FROM events WHERE id = 1;
--> 0000-00-00 00:00:00

SET sql_mode = DEFAULT;
SELECT STR_TO_DATE('March 2021', '%M %Y'), CAST('2019-00-00' AS DATE), MONTH('2019-03-00');
--> NULL | NULL | 3
DELETE FROM events WHERE id = 5;
INSERT INTO events (id, stamp, added) VALUES (6, NOW(), NOW());
UPDATE events SET at = '2019-00-01' WHERE id = 1;
--> error 1292
UPDATE IGNORE events SET at = '2019-00-01' WHERE id = 1;
SELECT at FROM events WHERE id = 1;
--> 0000-00-00 00:00:00.0

SET sql_mode = 'TIME_TRUNCATE_FRACTIONAL';
UPDATE events SET at = '2019-01-01 00:00:00.9999999' WHERE id = 1;
SELECT at, CAST(at AS DATETIME), CAST('1:1:1.5' AS TIME) FROM events WHERE id = 1;
--> 2019-01-01 00:00:00.9 | 2019-01-01 00:00:00 | 01:01:01
