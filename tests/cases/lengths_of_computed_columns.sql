-- A computed column of a view or a new table is as long as its values can be.
CREATE TABLE parts (id INT PRIMARY KEY, maker VARCHAR(20), day DATE, price DECIMAL(6, 2));
CREATE VIEW listing AS SELECT 'new' AS a, CONCAT_WS('/', maker, id) AS b, LPAD(id, 6, '0') AS c,
  REPLACE(maker, '-', '') AS d, LEFT(maker, 3) AS e, SUBSTRING(maker, 2, 5) AS f,
  IF(id, 'yes', 'no') AS g, CONCAT(day, ' ', price) AS h, DATE_FORMAT(day, '%Y-%m') AS i,
  REPEAT(maker, 2) AS j, HEX(maker) AS k, COALESCE(maker, '') AS l, MD5(id) AS m,
  AES_ENCRYPT(maker, 'k') AS n, QUOTE(maker) AS o, CAST(id AS CHAR) AS p, UPPER(maker) AS q
  FROM parts;
CREATE TABLE copied AS SELECT * FROM listing;
SELECT column_name, data_type, character_maximum_length FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'listing' ORDER BY 1;
--> a | varchar | 3
--> b | varchar | 32
--> c | varchar | 6
--> d | varchar | 20
--> e | varchar | 3
--> f | varchar | 5
--> g | varchar | 3
--> h | varchar | 19
--> i | varchar | 7
--> j | varchar | 40
--> k | varchar | 160
--> l | varchar | 20
--> m | varchar | 32
--> n | varbinary | 96
--> o | varchar | 42
--> p | varchar | 11
--> q | varchar | 20
SELECT SUM(character_maximum_length) FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'copied';
--> 519
ALTER TABLE copied ADD PRIMARY KEY (c), ADD KEY (b, d);
