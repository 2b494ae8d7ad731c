-- WITH CHECK OPTION refuses a row that the view would not show.
CREATE TABLE t (id INT PRIMARY KEY, a INT, g INT AS (a * 2));
CREATE TABLE allowed (n INT PRIMARY KEY);
INSERT INTO allowed VALUES (1), (2);
CREATE VIEW positive AS SELECT id, a, g FROM t WHERE a > 0;
CREATE VIEW local_small AS SELECT id, a FROM positive WHERE g < 20 WITH LOCAL CHECK OPTION;
CREATE VIEW small AS SELECT id, a FROM positive WHERE g < 20 WITH CHECK OPTION;
CREATE VIEW over_small AS SELECT id, a FROM small WHERE a <> 5;
INSERT INTO local_small VALUES (1, -1);
INSERT INTO local_small VALUES (2, 10);
--> error 1369
INSERT INTO small VALUES (2, -1);
--> error 1369
INSERT INTO small VALUES (2, NULL);
--> error 1369
INSERT INTO over_small VALUES (2, 5);
INSERT INTO over_small VALUES (3, 10);
--> error 1369
INSERT IGNORE INTO small VALUES (3, 10), (4, 1), (5, 9);
INSERT INTO small VALUES (4, 1) ON DUPLICATE KEY UPDATE a = 10;
--> error 1369
UPDATE small SET a = a + 1;
--> error 1369
UPDATE small SET a = 0 WHERE id = 4;
--> error 1369
UPDATE IGNORE small SET a = a + 1;
SELECT id, a FROM t;
--> 1 | -1
--> 2 | 6
--> 4 | 2
--> 5 | 9

CREATE VIEW listed AS SELECT id, a FROM t WHERE a IN (SELECT n FROM allowed) WITH CHECK OPTION;
INSERT INTO listed VALUES (6, 1);
INSERT INTO listed VALUES (7, 3);
--> error 1369
UPDATE listed SET a = 2 WHERE id = 6;
UPDATE listed SET a = 3 WHERE id = 6;
--> error 1369
CREATE VIEW joined AS SELECT id, a, n FROM t JOIN allowed ON a >= n WHERE id = 6 WITH CHECK OPTION;
UPDATE joined SET a = 7;
UPDATE joined SET a = 0;
--> error 1369
SELECT id, a FROM t WHERE id > 5;
--> 6 | 7

CREATE VIEW unique_ids AS SELECT DISTINCT id FROM t WITH CHECK OPTION;
--> error 1368
SELECT table_name, check_option FROM information_schema.views WHERE table_name LIKE '%small';
--> local_small | LOCAL
--> small | CASCADED
--> over_small | NONE
