-- FULLTEXT and SPATIAL indexes are checked, kept and listed.
CREATE TABLE places (
  id INT PRIMARY KEY, name VARCHAR(80), notes TEXT, visits INT, spot POINT NOT NULL SRID 4326,
  area GEOMETRY, FULLTEXT KEY words (name, notes), FULLTEXT (notes(10)), SPATIAL KEY (spot)
);
CREATE FULLTEXT INDEX names ON places (name);
ALTER TABLE places ADD KEY again (spot), RENAME INDEX words TO text;
CREATE TABLE copy LIKE places;
ALTER TABLE copy DROP name, DROP INDEX spot;
SELECT TABLE_NAME, INDEX_NAME, COLUMN_NAME, COLLATION, SUB_PART, INDEX_TYPE
  FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = 'test';
--> places | PRIMARY | id | A | NULL | BTREE
--> places | spot | spot | A | 32 | SPATIAL
--> places | again | spot | A | 32 | SPATIAL
--> places | text | name | NULL | NULL | FULLTEXT
--> places | text | notes | NULL | NULL | FULLTEXT
--> places | notes | notes | NULL | NULL | FULLTEXT
--> places | names | name | NULL | NULL | FULLTEXT
--> copy | PRIMARY | id | A | NULL | BTREE
--> copy | again | spot | A | 32 | SPATIAL
--> copy | text | notes | NULL | NULL | FULLTEXT
--> copy | notes | notes | NULL | NULL | FULLTEXT
SELECT COLUMN_NAME, COLUMN_TYPE, COLUMN_KEY, SRS_ID FROM information_schema.COLUMNS
  WHERE TABLE_NAME = 'places';
--> area | geometry |  | NULL
--> id | int | PRI | NULL
--> name | varchar(80) | MUL | NULL
--> notes | text | MUL | NULL
--> spot | point | MUL | 4326
--> visits | int |  | NULL
ALTER TABLE places ADD FULLTEXT (visits);
--> error 1283
ALTER TABLE places ADD FULLTEXT (name DESC);
--> error 1221
ALTER TABLE places ADD FULLTEXT ((LOWER(name)));
--> error 3759
ALTER TABLE places MODIFY notes BLOB;
--> error 1283
ALTER TABLE places MODIFY notes TEXT COLLATE utf8mb4_bin;
--> error 1283
ALTER TABLE places ADD FULLTEXT (name) WITH PARSER mecab;
--> error 1235
ALTER TABLE places ADD SPATIAL (area);
--> error 1252
ALTER TABLE places ADD SPATIAL (visits);
--> error 1687
ALTER TABLE places ADD KEY (spot, visits);
--> error 1070
ALTER TABLE places ADD UNIQUE (spot);
--> error 3728
ALTER TABLE places ADD height INT SRID 0;
--> error 1221
ALTER TABLE places ADD corner POINT SRID 7;
--> error 3548
ALTER TABLE places ADD corner POINT DEFAULT '';
--> error 1101
