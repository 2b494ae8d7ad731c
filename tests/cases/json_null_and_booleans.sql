-- A simple CASE compares JSON as its text or its number. SQLAlchemy finds JSON's null that way.
CREATE TABLE docs (id INT PRIMARY KEY, doc JSON);
INSERT INTO docs VALUES (1, '{"a": null}'), (2, '{"a": true}'), (3, '{"a": false}'),
  (4, '{"a": "null"}'), (5, '{}');
SELECT id, CASE JSON_EXTRACT(doc, '$.a') WHEN 'null' THEN NULL WHEN TRUE THEN 'yes' ELSE 'no' END
  FROM docs ORDER BY id;
--> 1 | NULL
--> 2 | yes
--> 3 | no
--> 4 | no
--> 5 | no

SELECT id FROM docs WHERE JSON_EXTRACT(doc, '$.a') = 'null';
--> 4

-- TRUE and FALSE are JSON's booleans, but a function's choice between them is a number.
SELECT id, JSON_ARRAY(TRUE, FALSE, IF(id, TRUE, FALSE), 1) FROM docs WHERE doc->'$.a' = TRUE;
--> 2 | [true, false, 1, 1]
-- JSON_VALUE's DEFAULT is a value of the returned type, not a document.
SELECT JSON_VALUE('{}', '$.k' DEFAULT 'z' ON EMPTY), JSON_VALUE('{}', '$.k' DEFAULT '"z"' ON EMPTY), JSON_VALUE('{}', '$.k' RETURNING JSON DEFAULT '[1]' ON EMPTY);
--> z | "z" | [1]
SELECT JSON_VALUE('{}', '$.k' RETURNING DECIMAL(3, 1) DEFAULT 1.5 ON EMPTY), JSON_VALUE('"x"', '$' RETURNING SIGNED DEFAULT -1 ON ERROR), JSON_VALUE('{}', '$.k' RETURNING DATE DEFAULT '2020-01-02' ON EMPTY);
--> 1.5 | -1 | 2020-01-02
