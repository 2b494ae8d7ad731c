-- A column that has not been assigned yet reads as its default, or as 0 or '' if it has none.
CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, hits INT DEFAULT 5, n INT NOT NULL, s VARCHAR(9) NOT NULL, e INT DEFAULT (hits + 10));
INSERT INTO t (hits, n, s) VALUES (hits + 1, n + 1, CONCAT(s, 'x')), (hits + 2, hits, id);
INSERT INTO t (e, hits, n, s) VALUES (DEFAULT, 20, 0, '');
INSERT INTO t SET hits = 7, n = hits + (SELECT COUNT(*) FROM t AS earlier), s = '';
SELECT * FROM t ORDER BY id;
--> 1 | 6 | 1 | x | 16
--> 2 | 7 | 7 | 0 | 17
--> 3 | 20 | 0 |  | 15
--> 4 | 7 | 10 |  | 17
INSERT INTO t (hits, s) VALUES (n, '');
--> error 1364
