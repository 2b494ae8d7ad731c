-- Unlike MySQL, where 99 is 1999 for = and BETWEEN, and in a list of decimals, but not of integers.
CREATE TABLE cars (id INT PRIMARY KEY, built YEAR, sold YEAR, KEY (built));
INSERT INTO cars VALUES (1, 1999, 1999), (2, 2005, 2005), (3, 2000, 2000);
SELECT id FROM cars WHERE built IN (99, 5, 1980) ORDER BY id;
--> 1
--> 2
SELECT sold = 5, sold IN ('05', NULL), sold IN (5, id), sold + 0 = 5 FROM cars WHERE id = 2;
--> 1 | 1 | 1 | 0
DELETE FROM cars WHERE built IN (99, 5);
SELECT id FROM cars WHERE built IN (99, 5, 1980) ORDER BY id;
