-- One write changes the ranks and frames of its neighbours.
CREATE TABLE authors (id INT PRIMARY KEY, team INT);
CREATE TABLE posts (id INT PRIMARY KEY, author INT, score INT, KEY (author));
INSERT INTO authors VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO posts VALUES (1, 1, 5), (2, 1, 8), (3, 2, 5), (4, NULL, 2);
SELECT id, RANK() OVER (ORDER BY score DESC), LAG(id) OVER (PARTITION BY author ORDER BY id)
  FROM posts;
--> 2 | 1 | 1
--> 1 | 2 | NULL
--> 3 | 2 | NULL
--> 4 | 4 | NULL
SELECT id, SUM(score) OVER (ORDER BY id ROWS 1 PRECEDING),
  COUNT(*) OVER (ORDER BY score RANGE 2 PRECEDING) FROM posts;
--> 1 | 5 | 2
--> 2 | 13 | 1
--> 3 | 13 | 2
--> 4 | 7 | 1

UPDATE posts SET score = 4, author = 2 WHERE id = 2;
SELECT id, RANK() OVER (ORDER BY score DESC), LAG(id) OVER (PARTITION BY author ORDER BY id)
  FROM posts;
--> 1 | 1 | NULL
--> 3 | 1 | 2
--> 2 | 3 | NULL
--> 4 | 4 | NULL
SELECT id, SUM(score) OVER (ORDER BY id ROWS 1 PRECEDING),
  COUNT(*) OVER (ORDER BY score RANGE 2 PRECEDING) FROM posts;
--> 1 | 5 | 3
--> 2 | 9 | 2
--> 3 | 9 | 3
--> 4 | 7 | 1

-- A window may name an earlier item of the select list. A count may not be a subquery.
CREATE TABLE sold (id INT PRIMARY KEY, shop INT, amount INT);
INSERT INTO sold VALUES (1, 1, 5), (2, 1, 6), (3, 2, 20);
-- Unlike MySQL, which knows no alias in a window; MariaDB does.
SELECT shop, SUM(amount) AS total, RANK() OVER (ORDER BY total DESC) FROM sold GROUP BY shop;
--> 1 | 11 | 2
--> 2 | 20 | 1

-- Unlike MySQL, whose grammar already refuses it.
SELECT NTILE((SELECT 2)) OVER (ORDER BY id) FROM sold;
--> error 1210
