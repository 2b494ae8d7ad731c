-- ZEROFILL pads any number, and not what is computed from it.
CREATE TABLE prices (a DECIMAL(6,2) ZEROFILL, b FLOAT(7,3) ZEROFILL, c DOUBLE ZEROFILL, d DECIMAL(4) ZEROFILL);
INSERT INTO prices VALUES (1.5, 1.5, 1.5, 2);
SELECT a, b, c, d, a + 1, -c, CONCAT(a), ROUND(a, 1), COALESCE(a, a) FROM prices;
--> 0001.50 | 001.500 | 00000000000000000001.5 | 0002 | 2.50 | -1.5 | 0001.50 | 1.5 | 1.50
SELECT SUM(a), AVG(d) FROM prices WHERE a = 1.5;
--> 1.50 | 2.0000
SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_NAME = 'prices';
--> decimal(6,2) unsigned zerofill
--> float(7,3) unsigned zerofill
--> double unsigned zerofill
--> decimal(4,0) unsigned zerofill

-- InnoDB takes SET DEFAULT as RESTRICT.
CREATE TABLE owners (id INT PRIMARY KEY, notes LONG CHAR VARYING) CHARSET latin1 SECONDARY_ENGINE = NULL;
CREATE TABLE pets (owner INT DEFAULT 1, FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE SET DEFAULT);
INSERT INTO owners (id) VALUES (1), (2);
INSERT INTO pets VALUES (2);
DELETE FROM owners WHERE id = 2;
--> error 1451
ALTER TABLE owners CONVERT TO CHARACTER SET DEFAULT, RENAME = keepers;
SELECT COLLATION_NAME FROM information_schema.COLUMNS WHERE TABLE_NAME = 'keepers';
--> NULL
--> utf8mb4_0900_ai_ci
ALTER DATABASE READ ONLY = 0;

-- Outside strict mode, a column or a key that is too long is made to fit.
CREATE TABLE pages (address VARCHAR(2000), KEY (address));
--> error 1071
CREATE TABLE pages (body VARCHAR(70000));
--> error 1074
SET sql_mode = '';
CREATE TABLE pages (address VARCHAR(2000), UNIQUE (address));
--> error 1071
CREATE TABLE pages (address VARCHAR(2000), body VARCHAR(70000), image VARBINARY(70000), KEY (address));
SELECT SUB_PART FROM information_schema.STATISTICS WHERE TABLE_NAME = 'pages';
--> 768
SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_NAME = 'pages';
--> varchar(2000)
--> mediumtext
--> mediumblob
