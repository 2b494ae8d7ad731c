-- Sums and differences of DOUBLE(M, D) compare equal when they agree to D places.
CREATE TABLE entries (id INT PRIMARY KEY, account INT, amount DOUBLE(10, 2));
INSERT INTO entries VALUES (1, 1, 0.1), (2, 1, 0.2), (3, 1, -0.3), (4, 2, 5);
SELECT account FROM entries GROUP BY account HAVING SUM(amount) <> 0;
--> 2

SELECT id FROM entries WHERE amount + 0.2 = 0.3;
--> 1
CREATE TABLE measured (plain FLOAT, fixed FLOAT(7, 3));
SELECT numeric_precision, numeric_scale FROM information_schema.columns WHERE table_name = 'measured' ORDER BY ordinal_position;
--> 12 | NULL
--> 7 | 3
