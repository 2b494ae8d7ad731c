-- ordered
-- MATCH finds InnoDB's rows, with InnoDB's relevances, the most relevant first.
CREATE TABLE notes (id INT PRIMARY KEY, body TEXT, tag VARCHAR(50), FULLTEXT (body), FULLTEXT (body, tag));
INSERT INTO notes VALUES
  (1, 'apple banana apple', 'one'), (2, 'banana cherry', 'two'), (3, 'cherry date the of ab', 'apple'),
  (4, 'o''reilly foo_bar foo-baz 3.1415 Émile thé 日本語 www.com', NULL), (5, NULL, NULL),
  (6, 'apples application apple pie', 'pie'), (7, 'banana of the apple', 'cherry'), (8, 'kiwi', ''),
  (9, 'kiwi lemon mango', '');
ANALYZE TABLE notes;
--> test.notes | analyze | status | OK
SELECT id FROM notes WHERE MATCH (body) AGAINST ('apple banana');
--> 1
--> 7
--> 2
--> 6
SELECT id FROM notes WHERE MATCH (body) AGAINST ('cherry kiwi pie') > 0 AND id > 2;
--> 6
--> 3
--> 8
--> 9
SELECT id, MATCH (body) AGAINST ('"apple banana" kiwi') AS score FROM notes ORDER BY score DESC, id LIMIT 4;
--> 1 | 0.6829341053962708
--> 8 | 0.4266865849494934
--> 9 | 0.4266865849494934
--> 2 | 0
SELECT id FROM notes WHERE MATCH (body) AGAINST ('lemon' WITH QUERY EXPANSION);
--> 9
--> 8
SELECT id FROM notes WHERE MATCH (body) AGAINST ('kiwi') OR id = 5 ORDER BY id;
--> 5
--> 8
--> 9
SELECT COUNT(*) FROM notes WHERE NOT MATCH (body) AGAINST ('kiwi' IN NATURAL LANGUAGE MODE);
--> 7
SELECT a.id, MATCH (b.body) AGAINST ('kiwi') FROM notes a LEFT JOIN notes b ON b.id = a.id + 7
  WHERE a.id < 4 ORDER BY a.id;
--> 1 | 0.4266865849494934
--> 2 | 0.4266865849494934
--> 3 | 0
SELECT a.id FROM notes a JOIN notes b ON b.id = a.id + 1 AND MATCH (b.body) AGAINST ('pie');
--> 5
SELECT DISTINCT MATCH (body) AGAINST ('apple') FROM notes ORDER BY MATCH (body) AGAINST ('apple');
--> 0
--> 0.22764469683170319
--> 0.45528939366340637
SELECT MATCH (body) AGAINST ('pie') AS m, COUNT(*) FROM notes
  GROUP BY MATCH (body) AGAINST ('pie') ORDER BY m;
--> 0 | 8
--> 0.9105787873268127 | 1
SELECT id FROM notes WHERE MATCH (body) AGAINST (NULL);

-- Words are runs of letters, digits and `_`, compared by the column's collation.
SELECT MATCH (body) AGAINST ('reilly') > 0,
  MATCH (body) AGAINST ('foo_bar') > 0,
  MATCH (body) AGAINST ('baz') > 0,
  MATCH (body) AGAINST ('1415') > 0,
  MATCH (body) AGAINST ('EMILE') > 0,
  MATCH (body) AGAINST ('thé') > 0,
  MATCH (body) AGAINST ('日本語') > 0,
  MATCH (body) AGAINST ('www') > 0,
  MATCH (body) AGAINST ('bar') > 0,
  MATCH (body) AGAINST ('ab') > 0 FROM notes WHERE id = 4;
--> 1 | 1 | 1 | 1 | 1 | 1 | 1 | 0 | 0 | 0

-- Boolean mode.
SELECT id, MATCH (body) AGAINST ('+apple -banana' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 6 | 0.22764469683170319
SELECT id, MATCH (body) AGAINST ('+apple banana' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | 0.6829341053962708
--> 6 | 0.22764469683170319
--> 7 | 0.45528939366340637
SELECT id, MATCH (body) AGAINST ('apple ~banana' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | -0.317065954208374
--> 6 | 0.22764469683170319
--> 7 | -0.544710636138916
SELECT id, MATCH (body) AGAINST ('>apple <banana' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | 0.6829341053962708
--> 2 | -0.772355318069458
--> 6 | 1.227644681930542
--> 7 | 0.45528939366340637
SELECT id, MATCH (body) AGAINST ('+apple +(>banana <pie)' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | 1.682934045791626
--> 6 | 0.13822346925735474
--> 7 | 1.455289363861084
SELECT id, MATCH (body) AGAINST ('app*' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | 0.13032810389995575
--> 6 | 0.06516405194997787
--> 7 | 0.06516405194997787
SELECT id, MATCH (body) AGAINST ('"banana of the apple"' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 7 | 0.45528939366340637
SELECT id, MATCH (body) AGAINST ('"apple banana" @4' IN BOOLEAN MODE) AS m FROM notes HAVING m ORDER BY id;
--> 1 | 0.6829341053962708
--> 7 | 0.45528939366340637
SELECT id FROM notes WHERE MATCH (body) AGAINST ('+apple +the' IN BOOLEAN MODE) ORDER BY id;
SELECT id FROM notes WHERE MATCH (body) AGAINST ('"banana in the apple"' IN BOOLEAN MODE) ORDER BY id;
SELECT id FROM notes WHERE MATCH (body) AGAINST ('+kiwi.lem*' IN BOOLEAN MODE) ORDER BY id;
--> 9
SELECT id FROM notes WHERE MATCH (body) AGAINST ('-kiwi' IN BOOLEAN MODE) ORDER BY id;
SELECT id FROM notes WHERE MATCH (body) AGAINST ('() "kiwi' IN BOOLEAN MODE) ORDER BY id;
--> 8
--> 9
SELECT id FROM notes WHERE MATCH (body) AGAINST ('++kiwi' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (body) AGAINST ('kiwi-' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (body) AGAINST ('*' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (body) AGAINST ('a@b' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (body) AGAINST ('(kiwi' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (body) AGAINST ('kiwi)' IN BOOLEAN MODE) ORDER BY id;
--> error 1064
SELECT id FROM notes WHERE MATCH (tag, body) AGAINST ('+apple +one' IN BOOLEAN MODE);
--> 1
SELECT id FROM notes WHERE MATCH (tag, body) AGAINST ('"apple one"' IN BOOLEAN MODE);

SELECT id FROM notes WHERE MATCH (tag) AGAINST ('one');
--> error 1191
SELECT id FROM notes WHERE MATCH (body) AGAINST (tag);
--> error 1210
SELECT 1 FROM notes a, notes b WHERE MATCH (a.body, b.tag) AGAINST ('one');
--> error 1210

-- Writes keep the index, and may search it.
UPDATE notes SET body = 'lime lemon' WHERE MATCH (body) AGAINST ('+kiwi -lemon' IN BOOLEAN MODE);
DELETE FROM notes WHERE MATCH (body) AGAINST ('mango');
SELECT id FROM notes WHERE MATCH (body) AGAINST ('kiwi lemon') FOR UPDATE;
--> 8

-- An index can be added to rows that exist, in a table with no primary key.
CREATE TABLE names (name VARCHAR(20));
INSERT INTO names VALUES ('Apple The'), ('apple the');
ALTER TABLE names ADD FULLTEXT (name);
SELECT COUNT(*) FROM names WHERE MATCH (name) AGAINST ('APP*' IN BOOLEAN MODE);
--> 2

CREATE TABLE exact (name VARCHAR(20) COLLATE utf8mb4_bin, FULLTEXT (name));
INSERT INTO exact SELECT name FROM names;
SELECT name FROM exact WHERE MATCH (name) AGAINST ('Apple');
--> Apple The
SELECT name FROM exact WHERE MATCH (name) AGAINST ('The');
