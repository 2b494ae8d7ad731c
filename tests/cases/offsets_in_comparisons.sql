-- Text with an offset is compared in the session's time zone.
CREATE TABLE calls (id INT PRIMARY KEY, began TIMESTAMP, KEY (began));
INSERT INTO calls VALUES (1, '2024-03-10 12:00:00');
SET time_zone = '+05:30';
SELECT id FROM calls WHERE began = '2024-03-10 14:00:00+02:00';
--> 1
SELECT id FROM calls WHERE began = '2024-03-10 17:30:00';
--> 1
-- Unlike MySQL, which heeds an offset for = and <, but not for BETWEEN.
SELECT id FROM calls WHERE began BETWEEN '2024-03-10' AND '2024-03-10 12:00:00+00:00';
--> 1
SELECT id FROM calls WHERE began < '2024-03-10 12:00:00+00:00';
SELECT id FROM calls WHERE began < 'soon';
--> error 1525
-- Unlike MySQL, which heeds an offset for =, but not for IN.
SELECT id FROM calls WHERE began IN ('2024-03-10 14:00:00+02:00', '2020-01-01');
--> 1
SELECT CAST('2024-03-10 14:00:00+02:00' AS DATETIME) AS moment, HOUR('2024-03-10 14:00:00+02:00') AS hours, DATE('2024-03-10 22:00:00+00:00') AS day;
--> 2024-03-10 17:30:00 | 17 | 2024-03-11
SELECT '2024-03-10 14:00:00+02:00' + INTERVAL 1 DAY AS later, UNIX_TIMESTAMP('1970-01-02 02:00:00+02:00') = 86400 AS same;
--> 2024-03-11 17:30:00 | 1
SELECT TIMEDIFF('2024-03-10 14:00:00+02:00', '2024-03-10 17:00:00') = TIME '00:30:00' AS same, ADDTIME('2024-03-10 14:00:00+02:00', '01:00:00') AS later, EXTRACT(HOUR_MINUTE FROM '2024-03-10 14:00:00+02:00') AS clock;
--> 1 | 2024-03-10 18:30:00 | 1730
