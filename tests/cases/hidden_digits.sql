-- A quotient shows four digits and carries nine, until MySQL would put it in a temporary table.
CREATE TABLE ads (id INT PRIMARY KEY, site INT, clicks INT, shown INT, rate DOUBLE, label VARCHAR(20),
  exact DECIMAL(12, 9) AS (clicks / shown), KEY (site));
INSERT INTO ads (id, site, clicks, shown) VALUES (1, 1, 1, 3), (2, 1, 2, 3), (3, 2, 1, 70000), (4, 2, 1, 70001);
UPDATE ads SET rate = clicks / shown, label = clicks / shown;
SELECT clicks / shown, rate, label, exact FROM ads WHERE id = 3;
--> 0.0000 | 0.000014285 | 0.000014285 | 0.000014285
SELECT id FROM ads WHERE clicks / shown = 0.3333;
SELECT share * 1000000, share > 0 FROM (SELECT id, clicks / shown AS share FROM ads) merged WHERE id = 3;
--> 14.2850 | 1
SELECT share * 1000000 FROM (SELECT clicks / shown AS share FROM ads ORDER BY id LIMIT 1) kept;
--> 333300.0000
SELECT (SELECT AVG(clicks / shown) FROM ads WHERE site = 2) * 1e0, MAX(clicks / shown) * 1e0 FROM ads;
--> 0.000014285 | 0.666666666
SELECT site FROM ads GROUP BY site HAVING SUM(clicks) / SUM(shown) BETWEEN 0.00001 AND 0.00002;
--> 2
SELECT COUNT(DISTINCT (clicks + id) / shown) FROM ads;
--> 3
SELECT DISTINCT (clicks + id) / shown FROM ads WHERE site = 2;
--> 0.0001
SELECT id / shown AS share, COUNT(*) FROM ads WHERE site = 2 AND id < 4 GROUP BY share;
--> 0.0000 | 1
SELECT id FROM ads WHERE site = 2 ORDER BY clicks / shown, id;
--> 3
--> 4
SELECT 1 / 70000 UNION SELECT 1 / 80000;
--> 0.0000
SET @third = 1 / 3;
SELECT AVG(clicks / 3) INTO @mean FROM ads WHERE id = 2;
SELECT @third, @mean, JSON_ARRAY(2 / 3);
--> 0.333333333 | 0.666666666000000000 | [0.666666666]
INSERT INTO ads (id, rate) SELECT 5, AVG(shown / 7) FROM ads WHERE site = 1;
-- Unlike MySQL, which reads the table that it writes through a temporary table, and rounds there.
SELECT rate FROM ads WHERE id = 5;
--> 0.428571428
CREATE TABLE means (rate DOUBLE);
INSERT INTO means SELECT AVG(shown / 7) FROM ads WHERE site = 1;
SELECT rate FROM means;
--> 0.428571428
