-- sql_select_limit cuts only the results of queries that have no LIMIT.
CREATE TABLE items (id INT PRIMARY KEY);
INSERT INTO items VALUES (1), (2), (3);
SET sql_select_limit = 1;
SELECT id FROM items ORDER BY id DESC;
--> 3
SELECT id FROM items ORDER BY id LIMIT 2;
--> 1
--> 2
CREATE TABLE copies AS SELECT id FROM items;
SELECT COUNT(*) FROM (SELECT id FROM copies) AS everything;
--> 3
SET sql_select_limit = DEFAULT;
SELECT id FROM items ORDER BY id DESC;
--> 3
--> 2
--> 1
PREPARE unlimited FROM 'SELECT id FROM items ORDER BY id';
PREPARE limited FROM 'SELECT id FROM items ORDER BY id LIMIT 2';
SET sql_select_limit = 1;
EXECUTE unlimited;
--> 1
EXECUTE limited;
--> 1
--> 2
SHOW TABLES;
--> copies
