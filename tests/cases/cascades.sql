-- Rows that a foreign key changes or deletes reach the views on their tables.
CREATE TABLE albums (id INT PRIMARY KEY);
CREATE TABLE photos (id INT PRIMARY KEY, album INT, FOREIGN KEY (album) REFERENCES albums (id)
  ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE likes (id INT PRIMARY KEY, photo INT, FOREIGN KEY (photo) REFERENCES photos (id)
  ON DELETE SET NULL);
INSERT INTO albums VALUES (1), (2);
INSERT INTO photos VALUES (10, 1), (20, 2);
INSERT INTO likes VALUES (1, 10), (2, 20);
SELECT id FROM photos WHERE album = 3;
SELECT photo, COUNT(*) FROM likes GROUP BY photo;
--> 10 | 1
--> 20 | 1

UPDATE albums SET id = 3 WHERE id = 1;
SELECT id FROM photos WHERE album = 3;
--> 10
SELECT photo, COUNT(*) FROM likes GROUP BY photo;
--> 10 | 1
--> 20 | 1

DELETE FROM albums WHERE id = 3;
SELECT id FROM photos WHERE album = 3;
SELECT photo, COUNT(*) FROM likes GROUP BY photo;
--> NULL | 1
--> 20 | 1
-- A row cannot refer to the key that it gives up.
CREATE TABLE own_parents (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES own_parents (id));
INSERT INTO own_parents VALUES (12, NULL);
UPDATE own_parents SET id = 7, parent = 12;
--> error 1452
UPDATE own_parents SET id = 7, parent = 7;
SELECT * FROM own_parents;
--> 7 | 7
