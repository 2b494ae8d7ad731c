-- A DECIMAL never gains places by being rounded.
CREATE TABLE prices (id INT PRIMARY KEY, amount DECIMAL(6, 2), places INT);
INSERT INTO prices VALUES (1, 99.95, 1);
SELECT ROUND(amount, 4), TRUNCATE(amount, 4), ROUND(amount, 1), ROUND(amount, places) FROM prices;
--> 99.95 | 99.95 | 100.0 | 100.00
SELECT ROUND(2 / 3, 6), TRUNCATE(2 / 3, 6), ROUND(2 / 3, 6) * 3;
--> 0.6667 | 0.6666 | 2.0001
SELECT ROUND(amount, -1), TRUNCATE(amount, -1), ROUND(amount, 2 - 1) FROM prices;
--> 100 | 90 | 100.0
CREATE TABLE ages AS SELECT FLOOR(DATEDIFF('2024-01-01', '1990-06-01') / 365) AS years;
SELECT years, JSON_TYPE(CAST(years AS JSON)) FROM ages;
--> 33 | INTEGER
