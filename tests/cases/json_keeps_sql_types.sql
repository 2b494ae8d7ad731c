-- A document remembers the SQL types of its scalars, but clients and variables see plain text.
CREATE TABLE orders (id INT PRIMARY KEY, doc JSON, note VARCHAR(200));
INSERT INTO orders (id, doc) VALUES
  (1, JSON_OBJECT('sum', 19.99, 'day', DATE '2024-02-29', 'at', TIME '10:00:00', 'raw', x'4142')),
  (2, '{"sum": 19.99, "day": "2024-02-29"}');
SELECT doc FROM orders WHERE id = 1;
--> {"at": "10:00:00.000000", "day": "2024-02-29", "raw": "base64:type15:QUI=", "sum": 19.99}
UPDATE orders SET doc = JSON_SET(doc, '$.n', CAST(7 AS UNSIGNED)), note = doc -> '$.day';
SELECT id, JSON_TYPE(doc -> '$.sum'), JSON_TYPE(doc -> '$.day'), JSON_TYPE(doc -> '$.raw'),
  JSON_TYPE(doc -> '$.n'), doc ->> '$.day', note, doc -> '$.sum' * 2 FROM orders;
--> 1 | DECIMAL | DATE | BLOB | UNSIGNED INTEGER | 2024-02-29 | "2024-02-29" | 39.98
--> 2 | DOUBLE | STRING | NULL | UNSIGNED INTEGER | 2024-02-29 | "2024-02-29" | 39.98
SELECT id FROM orders WHERE doc -> '$.day' = DATE '2024-02-29';
--> 1
SELECT id FROM orders WHERE doc -> '$.day' = '2024-02-29';
--> 2
SELECT COUNT(DISTINCT doc -> '$.sum'), COUNT(DISTINCT doc -> '$.day') FROM orders;
--> 1 | 2
SELECT doc -> '$.at' > CAST(TIME '-20:00:00' AS JSON), JSON_VALID(doc), LENGTH(doc -> '$.sum'),
  JSON_VALUE(doc, '$.day' RETURNING DATE), JSON_SEARCH(doc, 'one', '2024%') FROM orders WHERE id = 1;
--> 1 | 1 | 5 | 2024-02-29 | NULL
SELECT doc -> '$.day' INTO @selected FROM orders WHERE id = 1;
SET @assigned = CAST(1.5 AS JSON);
SELECT @selected, @assigned;
--> "2024-02-29" | 1.5
CREATE TABLE copies AS SELECT doc FROM orders WHERE id = 1;
SELECT JSON_TYPE(doc -> '$.at') FROM copies;
--> TIME
ALTER TABLE copies MODIFY doc TEXT;
SELECT LEFT(doc, 32) FROM copies;
--> {"n": 7, "at": "10:00:00.000000"
SELECT JSON_CONTAINS('[1, [2, 3]]', '2'), JSON_CONTAINS('[1]', '[[1]]'), JSON_VALUE('[[1]]', '$[0]');
--> 1 | 0 | [1]
