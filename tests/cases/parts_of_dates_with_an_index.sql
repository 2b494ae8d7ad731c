-- A test of a column's date, year or month reads a range of its index, and finds the same rows.
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE events (id INT PRIMARY KEY, at DATETIME(6), day DATE, KEY (at), KEY (day));
INSERT INTO events (id, at) VALUES (1, '2018-12-31 23:59:59.999999'), (2, '2019-00-00'),
  (3, '2019-01-01'), (4, '2019-02-00'), (5, '2019-02-28 23:59:59.9'), (6, '2019-02-31 10:00:00'),
  (7, '2019-03-00'), (8, '2019-12-31 23:59:59.999999'), (9, '0000-00-00'), (10, NULL),
  (11, '9999-12-31 23:59:59');
UPDATE events SET day = LEFT(at, 10);
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(at) = 2019;
--> 2,3,4,5,6,7,8
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE MONTH(at) = 2 AND YEAR(at) = 2019;
--> 4,5,6
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(day) = 2019 AND MONTH(day) = 2;
--> 4,5,6
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(day) = 2019 AND MONTH(day) = 0;
--> 2
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(at) = 2019 AND MONTH(at) = 13;
--> NULL
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(at) = 0;
--> 9
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE YEAR(at) = 9999 OR YEAR(at) = -1;
--> 11
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE DATE(at) = '2019-02-28';
--> 5
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE DATE(at) = '2018-12-31 00:00:00';
--> 1
SELECT GROUP_CONCAT(id ORDER BY id) FROM events WHERE DATE(at) = '2019-02-28 01:00:00';
--> NULL
