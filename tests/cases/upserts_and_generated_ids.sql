CREATE TABLE parents (id INT PRIMARY KEY);
CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT NOT NULL UNIQUE, p INT, FOREIGN KEY (p) REFERENCES parents (id));
-- A row that a foreign key refuses has used up its id.
INSERT IGNORE INTO t (n, p) VALUES (1, 9), (2, NULL) ON DUPLICATE KEY UPDATE n = 0;
SELECT id, n FROM t;
--> 2 | 2
-- An upsert may not take an id that is reserved for a later row.
INSERT INTO t (n) VALUES (2), (3), (4) ON DUPLICATE KEY UPDATE id = 4;
--> error 1869
-- After a query, it refuses NULL in any mode.
SET sql_mode = '';
INSERT INTO t (n) SELECT 2 ON DUPLICATE KEY UPDATE n = NULL;
--> error 1048
CREATE TABLE small (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 125;
INSERT INTO small VALUES ();
INSERT INTO small VALUES ();
SELECT id FROM small;
--> 125
--> 127
