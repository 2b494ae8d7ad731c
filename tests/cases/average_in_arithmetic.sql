-- An average is rounded when it is shown, and not before more is computed from it.
CREATE TABLE marks (id INT PRIMARY KEY, class INT, passed INT);
INSERT INTO marks VALUES (1, 1, 1), (2, 1, 1), (3, 1, 0);
SELECT AVG(passed), AVG(passed) * 100, CONCAT(AVG(passed)) FROM marks WHERE class = 1;
--> 0.6667 | 66.6667 | 0.6667
UPDATE marks SET passed = 0 WHERE id = 1;
SELECT AVG(passed), AVG(passed) * 100, CONCAT(AVG(passed)) FROM marks WHERE class = 1;
--> 0.3333 | 33.3333 | 0.3333
SELECT class, 3 * (AVG(passed)) FROM marks GROUP BY (1) ORDER BY (2);
--> 1 | 1.0000
-- But a window's result is rounded, as it passes through a temporary table in MySQL.
SELECT AVG(passed) OVER (), AVG(passed) OVER () * 100, CONCAT(AVG(passed) OVER ()) FROM marks LIMIT 1;
--> 0.3333 | 33.3300 | 0.3333
