-- The SQL modes that change how a statement is read, or how a column is.
SET sql_mode = 'ANSI,TRADITIONAL';
SELECT @@sql_mode;
--> REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY,ANSI,STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,TRADITIONAL,NO_ENGINE_SUBSTITUTION
CREATE TABLE "bins" (id INT PRIMARY KEY, label CHAR(4) COMMENT 'a `b`', size REAL);
INSERT INTO bins VALUES (1, 'a', 1.1);
SELECT "label" || 'b', size > 1.1, CAST(16777217 AS REAL) = 16777216, COUNT (*) OVER () FROM bins;
--> ab | 1 | 1 | 1
SELECT data_type FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'bins' AND column_name = 'size';
--> float
SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH,NO_DIR_IN_CREATE';
SELECT CONCAT('[', label, ']'), CHAR_LENGTH(label) FROM bins;
--> [a   ] | 4
SELECT CONCAT('[', label, ']'), COUNT(*) FROM bins GROUP BY label;
--> [a   ] | 1
CREATE TABLE elsewhere (id INT) DATA DIRECTORY = '/nowhere';
SET sql_mode = 'NO_SUCH_MODE';
--> error 1231

SET default_week_format = 3;
SELECT WEEK('2021-01-02'), WEEK('2021-01-02', 0), EXTRACT(WEEK FROM '2021-01-02'), YEARWEEK('2021-01-03');
--> 53 | 0 | 53 | 202101
