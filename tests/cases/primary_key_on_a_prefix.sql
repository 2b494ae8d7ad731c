-- Only the prefix of a primary key must be unique, and lookups compare whole values.
CREATE TABLE paths (path TEXT, version INT, hits INT, PRIMARY KEY (path(5), version), KEY (hits));
INSERT INTO paths VALUES ('/docs/b', 1, 0), ('/blog/a', 1, 0), ('/docs/a', 2, 0);
INSERT INTO paths VALUES ('/DOCS/c', 1, 0);
--> error 1062
SELECT version FROM paths WHERE path = '/docs/b';
--> 1
SELECT version FROM paths WHERE path = '/docs';
INSERT INTO paths VALUES ('/docs/c', 1, 0) ON DUPLICATE KEY UPDATE hits = hits + 1;
UPDATE paths SET path = '/docs/z' WHERE path = '/docs/b' AND version = 1;
UPDATE paths SET version = 1 WHERE path = '/docs/a';
--> error 1062
REPLACE INTO paths VALUES ('/blog/b', 1, 7);
SELECT * FROM paths ORDER BY path;
--> /blog/b | 1 | 7
--> /docs/a | 2 | 0
--> /docs/z | 1 | 1
SELECT INDEX_NAME, COLUMN_NAME, SUB_PART, NULLABLE, NON_UNIQUE FROM information_schema.STATISTICS
  WHERE TABLE_NAME = 'paths';
--> hits | hits | NULL | YES | 1
--> PRIMARY | path | 5 |  | 0
--> PRIMARY | version | NULL |  | 0
CREATE TABLE codes (code VARCHAR(9), PRIMARY KEY (code(3)));
-- Unlike MySQL, which gives 6125, Noria asks for an index and not for a unique one.
CREATE TABLE uses (code VARCHAR(9), FOREIGN KEY (code) REFERENCES codes (code));
--> error 1822
ALTER TABLE paths ADD note INT;
INSERT INTO paths VALUES ('/blog/c', 1, 0, 0);
--> error 1062
ALTER TABLE paths DROP PRIMARY KEY, ADD PRIMARY KEY (path(3));
--> error 1062
ALTER TABLE paths DROP PRIMARY KEY, ADD PRIMARY KEY (path(7), version);
INSERT INTO paths VALUES ('/blog/c', 1, 0, 0);
ALTER TABLE paths DROP PRIMARY KEY;
INSERT INTO paths VALUES ('/blog/c', 1, 0, 0);
SELECT COUNT(*) FROM paths;
--> 5
