-- A member that is '' has its own position, with or without an index.
CREATE TABLE forms (id INT PRIMARY KEY, size ENUM('s', '', 'l'), tags SET('a', '', 'b'), KEY (size));
INSERT INTO forms VALUES (1, '', ',b'), (2, 'l', 'b,,a'), (3, 2, 3);
SELECT id FROM forms WHERE size = 0;
SELECT id FROM forms WHERE size IN (0, 3);
--> 2
SELECT id FROM forms WHERE size = 2 ORDER BY id;
--> 1
--> 3
SELECT tags FROM forms ORDER BY id;
--> b
--> a,,b
--> a,
INSERT IGNORE INTO forms VALUES (4, 'huge', 2), (5, '', '');
SELECT id, size, size + 0, CONCAT('[', size, tags, ']'), tags + 0, JSON_ARRAY(size) FROM forms
  WHERE id IN (1, 4, 5) ORDER BY size, id;
--> 4 |  | 0 | [] | 2 | [""]
--> 1 |  | 2 | [b] | 6 | [""]
--> 5 |  | 2 | [] | 0 | [""]
SELECT id FROM forms WHERE size = 0;
--> 4
SELECT id FROM forms WHERE tags = 'b' OR size LIKE '_' ORDER BY id;
--> 1
--> 2
