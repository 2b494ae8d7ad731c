-- SET timestamp stops the session's clock, which only SYSDATE() ignores.
CREATE TABLE notes (id INT PRIMARY KEY, made DATETIME(3) DEFAULT NOW(3), changed TIMESTAMP NULL ON UPDATE NOW());
SET time_zone = '+00:00', timestamp = 1000000000.25;
SELECT NOW(6), UNIX_TIMESTAMP(), CURDATE(), @@timestamp = 1000000000.25, SYSDATE() > '2020-01-01';
--> 2001-09-09 01:46:40.250000 | 1000000000 | 2001-09-09 | 1 | 1
INSERT INTO notes (id) VALUES (1);
SELECT id FROM notes WHERE made < NOW();
SET timestamp = 1100000000;
SELECT id FROM notes WHERE made < NOW();
--> 1
UPDATE notes SET id = 2;
SELECT * FROM notes;
--> 2 | 2001-09-09 01:46:40.250 | 2004-11-09 11:33:20
SET timestamp = 900000000;
SELECT id FROM notes WHERE made < NOW();
SET timestamp = 0.5;
--> error 1231
SET timestamp = 2147483648;
--> error 1231
SET timestamp = '1';
--> error 1232
SET GLOBAL timestamp = 1;
--> error 1228
SET timestamp = DEFAULT;
SELECT NOW() > '2020-01-01', @@timestamp > 1500000000;
--> 1 | 1
