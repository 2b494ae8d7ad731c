-- A prepared statement keeps its meaning, but is as strict as the mode that it runs under.
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (1), (2), (3);
SET sql_mode = 'PIPES_AS_CONCAT';
PREPARE joined FROM 'SELECT 1 || 0, "a", LENGTH(''a\\nb'')';
PREPARE grouped FROM 'SELECT id FROM t WHERE id < 2 GROUP BY id > 0';
PREPARE added FROM 'INSERT INTO t VALUES (''x'')';
PREPARE mode FROM 'SET sql_mode = CONCAT(@@sql_mode, '',NO_ZERO_DATE'')';
SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY,NO_BACKSLASH_ESCAPES';
EXECUTE joined;
--> 10 | a | 3
EXECUTE grouped;
--> 1
EXECUTE added;
--> error 1366
EXECUTE mode;
SELECT @@sql_mode;
--> ANSI_QUOTES,ONLY_FULL_GROUP_BY,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,NO_ZERO_DATE
