-- Distinct, ordered, statistical and JSON aggregates forget deleted rows.
CREATE TABLE authors (id INT PRIMARY KEY, team INT);
CREATE TABLE posts (id INT PRIMARY KEY, author INT, score INT, KEY (author));
INSERT INTO authors VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO posts VALUES (1, 1, 5), (2, 1, 8), (3, 2, 5), (4, NULL, 2);
SELECT SUM(DISTINCT score), GROUP_CONCAT(id ORDER BY score DESC, id SEPARATOR '/'), BIT_OR(score)
  FROM posts;
--> 15 | 2/1/3/4 | 15
SELECT VAR_POP(score), STDDEV_POP(score) FROM posts WHERE author = 1;
--> 2.25 | 1.5
SELECT JSON_ARRAYAGG(score), JSON_LENGTH(JSON_OBJECTAGG(id, score)) FROM posts WHERE author = 2;
--> [5] | 1

DELETE FROM posts WHERE id IN (2, 3);
SELECT SUM(DISTINCT score), GROUP_CONCAT(id ORDER BY score DESC, id SEPARATOR '/'), BIT_OR(score)
  FROM posts;
--> 7 | 1/4 | 7
SELECT VAR_POP(score), STDDEV_POP(score) FROM posts WHERE author = 1;
--> 0 | 0
SELECT JSON_ARRAYAGG(score), JSON_LENGTH(JSON_OBJECTAGG(id, score)) FROM posts WHERE author = 2;
--> NULL | NULL
SELECT GROUP_CONCAT(n SEPARATOR 0x2b), GROUP_CONCAT(n SEPARATOR '') FROM (SELECT 1 AS n UNION ALL SELECT 1) AS ones;
--> 1+1 | 11
