-- Every kind of column, default, index, constraint and view that a dump has to carry.
-- What MariaDB lacks is in versioned comments.
CREATE DATABASE shop COLLATE utf8mb4_unicode_ci;
CREATE DATABASE `odd name` CHARACTER SET latin1;
USE shop;
CREATE TABLE numbers (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, flag BOOL DEFAULT TRUE, tiny TINYINT DEFAULT -1,
  small SMALLINT UNSIGNED, medium MEDIUMINT, padded INT(6) ZEROFILL DEFAULT 7, big BIGINT,
  price DECIMAL(10, 2) DEFAULT 1.5, huge DECIMAL(65, 30), single FLOAT DEFAULT 0.25,
  rounded FLOAT(7, 3), twice DOUBLE DEFAULT 1e-7, one BIT DEFAULT 1, bits BIT(64) DEFAULT b'101'
) AUTO_INCREMENT = 40 COMMENT 'it''s \\ "quoted"';
INSERT INTO numbers () VALUES ();
INSERT INTO numbers VALUES (50, 0, -128, 65535, -8388608, 123, -9223372036854775808, -0.01,
  99999999999999999999999999999999999.000000000000000000000000000001, 1.5e38, 12.345,
  1.7976931348623157e308, 0, 0xFF27225C000A0D1A);
INSERT INTO numbers (id, twice) VALUES (60, 0.1e0 + 0.2e0), (70, 1);
UPDATE numbers SET id = 0 WHERE id = 70;
CREATE TABLE strings (
  id INT PRIMARY KEY, fixed CHAR(5) DEFAULT 'é''\\', name VARCHAR(40) NOT NULL DEFAULT '',
  modern VARCHAR(9) /*!80000 COLLATE utf8mb4_0900_ai_ci */, exact VARCHAR(9) COLLATE utf8mb4_bin,
  western VARCHAR(9) CHARACTER SET latin1 DEFAULT 'ü€', old VARCHAR(9) CHARACTER SET utf8mb3,
  russian VARCHAR(9) CHARACTER SET cp1251 DEFAULT 'я', wide VARCHAR(9) CHARACTER SET utf16,
  japanese VARCHAR(9) CHARACTER SET sjis, body TEXT COMMENT 'two\nlines', brief TINYTEXT,
  longer MEDIUMTEXT, longest LONGTEXT, code BINARY(3) DEFAULT 0x00FF27, word BINARY(4) DEFAULT 'ab',
  bytes VARBINARY(20) DEFAULT '', data BLOB, more LONGBLOB, document JSON,
  size ENUM('small', 'it''s', 'a\\b', 'ü') DEFAULT 'it''s', tags SET('a', 'b c', 'd') DEFAULT 'a,d',
  `odd ``name` INT, `select` INT
);
INSERT INTO strings (id) VALUES (1);
INSERT INTO strings VALUES (2, 'a', 'O''Brien \\ "x" 😀\0\n\r\Z;', 'Ünï', 'A ', 'café', 'старый',
  'привет', '😀', '表示', '-- /* not a comment */ #', '', '%_\\%', 'NULL', 0x5C, 'a', 0x00275CFFFE0A,
  0xF09F80, '', '{"a": [1, 2.5, "é\\n\\"", null], "b": {}}', 'a\\b', 'b c,d', 1, 2);
CREATE TABLE times (
  id INT PRIMARY KEY, day DATE DEFAULT '2020-02-29', moment DATETIME(6), clock TIME(3) DEFAULT '-1:02',
  made TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  seen TIMESTAMP NULL DEFAULT '2001-02-03 04:05:06', changed DATETIME ON UPDATE CURRENT_TIMESTAMP,
  born YEAR DEFAULT 1999
);
INSERT INTO times VALUES
  (1, '1000-01-01', '9999-12-31 23:59:59.999999', '838:59:59', '2038-01-18 03:14:07.499', NULL, NULL, 0);
CREATE TABLE computed (
  id INT PRIMARY KEY, price INT NOT NULL DEFAULT (1 + 2), twice INT AS (price * 2) STORED /*!80000 NOT NULL */,
  label VARCHAR(30) AS (CONCAT('é''s #', id)) VIRTUAL, secret INT INVISIBLE DEFAULT 5,
  document JSON DEFAULT (JSON_OBJECT('k', 1)), k INT AS (JSON_EXTRACT(document, '$.k')) STORED,
  note TEXT DEFAULT ('none'), day DATE DEFAULT (DATE '2020-01-01' + INTERVAL price DAY),
  KEY (twice) /*!80000 , KEY lowered ((LOWER(label)), price DESC) */
);
INSERT INTO computed (id) VALUES (1);
INSERT INTO computed (id, price, secret) VALUES (2, 10, 99);
CREATE TABLE generated_only (id INT PRIMARY KEY, next INT AS (id + 1), word CHAR(3));
INSERT INTO generated_only (id, word) VALUES (1, 'a');
CREATE TABLE hidden (id INT AUTO_INCREMENT INVISIBLE PRIMARY KEY, word CHAR(3));
INSERT INTO hidden (id, word) VALUES (8, 'a');
CREATE TABLE parents (
  id INT PRIMARY KEY, name VARCHAR(50), body TEXT, age INT CHECK (age BETWEEN 0 AND 150),
  UNIQUE KEY by_name (name) COMMENT 'one each', UNIQUE (body(10)),
  KEY quiet (age DESC, name(4)) /*!80000 INVISIBLE */,
  CONSTRAINT named CHECK (name <> 'it''s' AND name NOT LIKE 'x%')
  /*!80000 , CONSTRAINT lax CHECK (id > 5) NOT ENFORCED */
);
INSERT INTO parents VALUES (1, 'sol', 'a', 3), (2, 'søl', NULL, NULL);
CREATE TABLE children (
  parent INT, place INT, older INT, name VARCHAR(50), PRIMARY KEY (parent, place),
  FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE ON UPDATE RESTRICT,
  CONSTRAINT by_name FOREIGN KEY (name) REFERENCES parents (name) ON DELETE SET NULL,
  FOREIGN KEY (parent, older) REFERENCES children (parent, place)
);
INSERT INTO children VALUES (1, 2, NULL, 'søl'), (1, 1, 2, NULL);
CREATE TABLE keyless (n INT, word CHAR(3)) /*!80000 COLLATE utf8mb4_0900_ai_ci */;
INSERT INTO keyless VALUES (1, 'a'), (1, 'a'), (NULL, NULL);
CREATE TABLE no_rows (id INT AUTO_INCREMENT PRIMARY KEY);
CREATE VIEW families AS SELECT p.name, COUNT(c.place) AS size, GROUP_CONCAT(c.place ORDER BY c.place)
  FROM parents p LEFT JOIN children c ON c.parent = p.id WHERE p.name <> 'é''\\' GROUP BY p.id;
CREATE SQL SECURITY INVOKER VIEW a_large (who, how_many) AS SELECT name, size + 1 FROM families
  WHERE size > 0 AND EXISTS (SELECT * FROM keyless) UNION ALL SELECT 'nobody', 0;
CREATE VIEW ranked AS WITH named AS (SELECT * FROM parents WHERE name IS NOT NULL)
  SELECT id, /* a comment */ RANK() OVER (ORDER BY name DESC) AS place,
    CASE WHEN age > 1 THEN '*/' ELSE CAST(id AS CHAR) END AS mark, -- and another
    DATE '2020-01-01' + INTERVAL id DAY AS day, id IN (1, 3) AS odd, TRIM(LEADING 's' FROM name) AS rest
  FROM named ORDER BY id LIMIT 5;
CREATE TABLE `odd name`.`a-b` (id INT PRIMARY KEY, word CHAR(4), FOREIGN KEY (id) REFERENCES shop.parents (id));
INSERT INTO `odd name`.`a-b` VALUES (1, 0xC281);
CREATE VIEW `odd name`.elsewhere AS SELECT word, name FROM `odd name`.`a-b` JOIN parents USING (id);
