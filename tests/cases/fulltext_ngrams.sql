-- WITH PARSER ngram takes each pair of characters as a word, unless it holds a stop word.
CREATE TABLE t (id INT PRIMARY KEY, s TEXT, FULLTEXT (s) WITH PARSER ngram);
INSERT INTO t VALUES (1,'Hello world'),(2,'hell word'),(3,'shell'),(4,'生日快乐，世界'),(5,'快乐的日子'),(6,'the data base'),(7,'x y'),(8,'database systems'),(9,'old world, new word'),(10,'héllo'),(11,'生 日'),(12,'llo wor'),(13,'wow wow wow'),(14,'ab cd'),(15,'xyz bar xyz'),(16,'bat xy'),(17,'Ax');
ANALYZE TABLE t;
--> test.t | analyze | status | OK
SELECT id, ROUND(MATCH (s) AGAINST ('hello'), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 1.527
--> 2 | 0.96
--> 3 | 0.96
--> 6 | 0.282
--> 10 | 1.527
--> 12 | 0.85
SELECT id, ROUND(MATCH (s) AGAINST ('生日快乐'), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 4 | 3.892
--> 5 | 0.864
SELECT id, ROUND(MATCH (s) AGAINST ('乐，世'), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 4 | 3.028
SELECT id, ROUND(MATCH (s) AGAINST ('w'), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('data'), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('hello' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 1.527
--> 10 | 1.527
SELECT id, ROUND(MATCH (s) AGAINST ('hel*' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 0.677
--> 2 | 0.677
--> 3 | 0.677
--> 10 | 0.677
SELECT id, ROUND(MATCH (s) AGAINST ('w*' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 0.282
--> 2 | 0.282
--> 9 | 0.565
--> 12 | 0.282
--> 13 | 0.847
SELECT id, ROUND(MATCH (s) AGAINST ('w' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('+hello -world' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 10 | 1.527
SELECT id, ROUND(MATCH (s) AGAINST ('+hel +wor*' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 0.96
--> 2 | 0.96
SELECT id, ROUND(MATCH (s) AGAINST ('"hello world"' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 3.537
SELECT id, ROUND(MATCH (s) AGAINST ('data' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('database' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 6 | 0.864
--> 8 | 0.864
SELECT id, ROUND(MATCH (s) AGAINST ('生日' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 4 | 1.514
SELECT id, ROUND(MATCH (s) AGAINST ('生*' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 4 | 1.514
SELECT id, ROUND(MATCH (s) AGAINST ('快乐 -生日' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 5 | 0.864
SELECT id, ROUND(MATCH (s) AGAINST ('乐，世' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('+ab +cd' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('xyzbar' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
SELECT id, ROUND(MATCH (s) AGAINST ('"xyz bar"' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 15 | 4.756
SELECT id, ROUND(MATCH (s) AGAINST ('"bat xy"' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 15 | 1.728
--> 16 | 0.864
SELECT id, ROUND(MATCH (s) AGAINST ('old.new' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 9 | 6.27
SELECT id, ROUND(MATCH (s) AGAINST ('+(wor*)' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 0.282
--> 2 | 0.282
--> 9 | 0.565
--> 12 | 0.282
SELECT id, ROUND(MATCH (s) AGAINST ('>hello <word' IN BOOLEAN MODE), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 1 | 2.527
--> 2 | 0.146
--> 9 | 0.429
--> 10 | 2.527
SELECT id, ROUND(MATCH (s) AGAINST ('日子' WITH QUERY EXPANSION), 3) AS relevance FROM t HAVING relevance ORDER BY id;
--> 4 | 0.864
--> 5 | 5.406
