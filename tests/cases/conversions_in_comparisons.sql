-- Values of different types are compared, and read as numbers, in MySQL's ways.
CREATE TABLE things (id BIGINT PRIMARY KEY, size DOUBLE, rating FLOAT, day DATE, opens TIME, written VARCHAR(30), doc JSON);
INSERT INTO things VALUES (9007199254740993, 9007199254740993, 1.1, '2024-02-10', '00:00:00', '2024-02-10', '{"n": "12", "no": false}');
SELECT size = 9007199254740993, id = size, id = 9007199254740992e0, id = '9007199254740992',
  id + 0 = '9007199254740992', size IN (9007199254740993, 1) FROM things;
--> 1 | 1 | 0 | 0 | 1 | 1
SELECT DATE_ADD(written, INTERVAL 1 DAY) + 0, written + INTERVAL 1 HOUR + 0, ADDTIME('10:00:00', '1:00:00') + 0,
  GREATEST(day, '2025-01-01') + 0, DATE_ADD(written, INTERVAL 1 DAY) = 20240211, IF(id, day, '') + 0 FROM things;
--> 20240211 | 20240210010000 | 110000 | 20250101 | 1 | 20240210
SELECT day BETWEEN '' AND '2024-02-28', day BETWEEN '2024-02-01' AND '2024-02-31', day IN ('x', '2024-02-10') FROM things;
--> 1 | 0 | 1
SELECT id FROM things WHERE day = '2024-02-31';
--> error 1525
SELECT opens = '0:00', opens = 'never', TIME(day) = '0:00' FROM things;
--> 1 | 0 | 0
SELECT doc -> '$.n' BETWEEN 1 AND 30, NOT doc -> '$.no', JSON_VALUE(written, '$') FROM things;
--> 1 | 0 | NULL
SELECT IFNULL(rating, 0), UNIX_TIMESTAMP(doc ->> '$.no'), BIT_COUNT(UNHEX('0f01')) FROM things;
--> 1.1 | 0.000000 | 5
DELETE FROM things WHERE day < 1700000000;
--> error 1292
SELECT JSON_ARRAY(is_big, size > 1) FROM (SELECT size, size > 1 AS is_big FROM things) tested;
--> [1, true]
SELECT JSON_ARRAY(1 IN (SELECT size > 1 FROM things), EXISTS (SELECT 1 FROM things), (SELECT size > 1 FROM things));
--> [true, true, 1]
