-- ODBC's escapes: a temporal literal, any expression, and an outer join.
SELECT {d '2024-1-31'} + INTERVAL 1 DAY AS d, {t '1:2:3'} AS t, {ts '2024-1-31 1:2:3'} AS ts;
--> 2024-02-01 | 01:02:03 | 2024-01-31 01:02:03
SELECT {fn CONCAT('a', {fn UCASE('b')})} AS called, {d 'soon'} AS text, {x 1 + 2} * 3 AS grouped;
--> aB | soon | 9
CREATE TABLE person (id INT PRIMARY KEY, name VARCHAR(20));
INSERT INTO person VALUES (1, 'Robert'), (2, 'Rupert'), (3, 'Ann');
SELECT a.id, b.id FROM { OJ person a LEFT OUTER JOIN person b ON b.id = a.id + 2 };
--> 1 | 3
--> 2 | NULL
--> 3 | NULL
SELECT id FROM person WHERE name SOUNDS LIKE 'Robbert';
--> 1
--> 2
