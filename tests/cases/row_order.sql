-- ordered
-- With no ORDER BY, rows come in the order that applications have learned to expect of MySQL.
CREATE TABLE steps (id INT PRIMARY KEY, recipe INT NOT NULL, place INT NOT NULL, minutes INT NOT
  NULL, after INT, tags JSON, UNIQUE (recipe, place), KEY (after));
INSERT INTO steps VALUES (1, 1, 3, 15, NULL, '[8, 6]'), (2, 1, 1, 40, 1, '[]'), (3, 2, 1, 25, 1,
  '[9, 2, 5]'), (4, 1, 2, 5, 3, NULL), (5, 2, 2, 30, 2, '[1]');
SELECT id, minutes FROM steps WHERE recipe = 1;
--> 2 | 40
--> 4 | 5
--> 1 | 15
SELECT id, minutes FROM steps WHERE recipe = 1 LIMIT 1;
--> 2 | 40
SELECT GROUP_CONCAT(minutes) FROM steps WHERE recipe = 1;
--> 40,5,15
SELECT id, minutes FROM steps WHERE after = 3 OR id = 1;
--> 1 | 15
--> 4 | 5
SELECT GROUP_CONCAT(DISTINCT 30 - minutes) FROM steps;
--> -10,0,5,15,25
SELECT JSON_ARRAYAGG(id) FROM (SELECT * FROM steps ORDER BY minutes DESC LIMIT 4) d;
--> [2, 5, 3, 1]
SELECT recipe, JSON_ARRAYAGG(id) FROM (SELECT * FROM steps ORDER BY minutes LIMIT 9) d GROUP BY
  recipe;
--> 1 | [4, 1, 2]
--> 2 | [3, 5]
SELECT GROUP_CONCAT(recipe) FROM (SELECT recipe, COUNT(*) n FROM steps GROUP BY recipe ORDER BY n)
  d;
--> 2,1
SELECT GROUP_CONCAT(id) FROM (SELECT * FROM steps WHERE minutes > 0 ORDER BY minutes) d;
--> 1,2,3,4,5
SELECT s.id, l.ids FROM steps s LEFT JOIN LATERAL (SELECT JSON_ARRAYAGG(id) ids FROM (SELECT *,
  ROW_NUMBER() OVER (ORDER BY minutes) FROM steps t WHERE t.recipe = s.recipe LIMIT 2) d) l ON TRUE
  WHERE s.id IN (1, 3);
--> 1 | [4, 1]
--> 3 | [3, 5]
SELECT s.id FROM steps s JOIN (SELECT id FROM steps ORDER BY minutes DESC LIMIT 3) page USING (id);
--> 2
--> 5
--> 3
SELECT DISTINCT recipe FROM (SELECT * FROM steps ORDER BY id DESC LIMIT 9) d;
--> 2
--> 1
SELECT id, RANK() OVER (PARTITION BY recipe ORDER BY minutes) FROM steps;
--> 4 | 1
--> 1 | 2
--> 2 | 3
--> 3 | 1
--> 5 | 2
SELECT id, ROW_NUMBER() OVER () FROM (SELECT * FROM steps ORDER BY minutes LIMIT 3) d;
--> 4 | 1
--> 1 | 2
--> 3 | 3
SELECT minutes FROM steps WHERE id = 2 UNION ALL SELECT minutes FROM steps WHERE id = 6 UNION ALL
  SELECT 0 LIMIT 2;
--> 40
--> 0
SELECT 40 UNION SELECT minutes FROM steps UNION SELECT 1;
--> 40
--> 15
--> 25
--> 5
--> 30
--> 1
SELECT id, tag FROM steps, JSON_TABLE(tags, '$[*]' COLUMNS (tag INT PATH '$')) j LIMIT 4;
--> 1 | 8
--> 1 | 6
--> 3 | 9
--> 3 | 2
SELECT * FROM (VALUES ROW(3), ROW(1), ROW(2)) v LIMIT 2;
--> 3
--> 1

-- The order holds while the views are maintained.
INSERT INTO steps VALUES (6, 1, 0, 35, 1, '[7]');
UPDATE steps SET minutes = 50 WHERE id = 1;
SELECT id, minutes FROM steps WHERE recipe = 1;
--> 6 | 35
--> 2 | 40
--> 4 | 5
--> 1 | 50
SELECT JSON_ARRAYAGG(id) FROM (SELECT * FROM steps ORDER BY minutes DESC LIMIT 4) d;
--> [1, 2, 6, 5]
SELECT recipe, JSON_ARRAYAGG(id) FROM (SELECT * FROM steps ORDER BY minutes LIMIT 9) d GROUP BY
  recipe;
--> 1 | [4, 6, 2, 1]
--> 2 | [3, 5]
SELECT s.id, l.ids FROM steps s LEFT JOIN LATERAL (SELECT JSON_ARRAYAGG(id) ids FROM (SELECT *,
  ROW_NUMBER() OVER (ORDER BY minutes) FROM steps t WHERE t.recipe = s.recipe LIMIT 2) d) l ON TRUE
  WHERE s.id IN (1, 3);
--> 1 | [4, 6]
--> 3 | [3, 5]
SELECT s.id FROM steps s JOIN (SELECT id FROM steps ORDER BY minutes DESC LIMIT 3) page USING (id);
--> 1
--> 2
--> 6
SELECT minutes FROM steps WHERE id = 2 UNION ALL SELECT minutes FROM steps WHERE id = 6 UNION ALL
  SELECT 0 LIMIT 2;
--> 40
--> 35
SELECT id, tag FROM steps, JSON_TABLE(tags, '$[*]' COLUMNS (tag INT PATH '$')) j LIMIT 4;
--> 1 | 8
--> 1 | 6
--> 3 | 9
--> 3 | 2
WITH RECURSIVE c AS (SELECT 1 id UNION ALL SELECT s.id FROM c JOIN steps s ON s.after = c.id) SELECT
  GROUP_CONCAT(id) FROM c;
--> 1,2,3,6,5,4
SET sql_mode = '';
SELECT recipe, id FROM (SELECT * FROM steps ORDER BY minutes DESC LIMIT 99) d GROUP BY recipe;
--> 1 | 1
--> 2 | 5
