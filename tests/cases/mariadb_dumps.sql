-- Unlike MySQL, which refuses what MariaDB's dumps hold.
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
CREATE TABLE items (id INT PRIMARY KEY, twice INT AS (id * 2) STORED, note TEXT NOT NULL DEFAULT '');
INSERT INTO items VALUES (1, 99, 'a'), (2, NULL, 'b');
SET sql_mode = DEFAULT;
INSERT INTO items VALUES (3, 6, 'c');
--> error 3105
INSERT INTO items (id) VALUES (4);
SELECT id, twice, LENGTH(note) FROM items ORDER BY id;
--> 1 | 2 | 1
--> 2 | 4 | 1
--> 4 | 8 | 0
/*!50003 SET sql_mode = 'STRICT_TRANS_TABLES,NO_AUTO_CREATE_USER' */;
SELECT @@sql_mode;
--> STRICT_TRANS_TABLES
