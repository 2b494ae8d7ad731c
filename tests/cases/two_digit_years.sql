-- A constant of one or two digits is a year from 1970 to 2069, with or without an index.
CREATE TABLE cars (id INT PRIMARY KEY, built YEAR, sold YEAR, KEY (built));
INSERT INTO cars VALUES (1, 1999, 1999), (2, 2005, 2005), (3, 2000, 2000);
SELECT id FROM cars WHERE built = 99;
--> 1
SELECT id FROM cars WHERE built = '0';
--> 3
SELECT id FROM cars WHERE built = 0;
SELECT id FROM cars WHERE built BETWEEN 98 AND 1 ORDER BY id;
--> 1
--> 3
DELETE FROM cars WHERE built = 99 OR built = 5;
SELECT id FROM cars WHERE built = 2000.0;
--> 3
INSERT INTO cars VALUES (1, 1999, 1999);
SELECT id FROM cars WHERE built = 99.0;
--> 1
SELECT id FROM cars WHERE built IN (99.0, 5.0);
--> 1
SELECT sold = 99.00, sold = 99.5, sold BETWEEN 98.0 AND 1.0 FROM cars WHERE id = 1;
--> 1 | 0 | 1
