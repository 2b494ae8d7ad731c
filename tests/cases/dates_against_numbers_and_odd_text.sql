-- A constant number is read as a date, but a column of numbers is compared with the date's digits.
CREATE TABLE visits (id INT PRIMARY KEY, day DATE, code BIGINT, at TIME(1));
INSERT INTO visits VALUES (1, '2024-01-31', 240131, ''), (2, '2024-01-31', 20240131, '.5'),
  (3, '2024-01-31', 4294967295, NULL);
SELECT id, day = code, day < code, day = 240131, at FROM visits;
--> 1 | 0 | 0 | 1 | 00:00:00.0
--> 2 | 1 | 0 | 1 | 00:00:00.5
--> 3 | 0 | 1 | 1 | NULL
SELECT CAST('soon' AS YEAR), CAST('0' AS YEAR), CAST('5x' AS YEAR);
--> NULL | 2000 | 2005
SELECT TIMEDIFF(day, TIMESTAMP '2024-01-30 00:00:00') FROM visits WHERE id = 1;
--> NULL
