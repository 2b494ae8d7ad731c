-- Compound statements, parameters, cursors and handlers. A CALL shows its first result set.
CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9));
CREATE PROCEDURE fill(IN n INT, OUT total INT, INOUT trail VARCHAR(40))
  BEGIN
    DECLARE i, j INT DEFAULT 0;
    SET total = IFNULL(total, 100);
    counting: WHILE i < n DO
      SET i = i + 1;
      IF i = 2 THEN ITERATE counting; ELSEIF i > 5 THEN LEAVE counting; END IF;
      INSERT INTO t VALUES (i, CONCAT('v', i));
      SET total = total + ROW_COUNT();
    END WHILE counting;
    REPEAT SET j = j + 1, trail = CONCAT(trail, j); UNTIL j = 3 END REPEAT;
    BEGIN DECLARE j CHAR(5) DEFAULT 'inner'; SET trail = CONCAT(trail, j); END;
    CASE WHEN j = 3 THEN SET trail = CONCAT(trail, j); ELSE SET trail = NULL; END CASE;
  END;
SET @total = 5, @trail = '>';
CALL fill(3 * 3, @total, @trail);
SELECT @total, @trail, GROUP_CONCAT(id ORDER BY id) FROM t;
--> 104 | >123inner3 | 1,3,4,5
CALL fill(1, 2, @trail);
--> error 1414
CALL fill(1);
--> error 1318
CALL absent;
--> error 1305
PREPARE s FROM 'CALL fill(?, ?, ?)';
SET @n = 0;
EXECUTE s USING @n, @total, @trail;
SELECT @total, CONVERT(@trail USING utf8mb4);
--> 100 | >123inner3123inner3
CREATE PROCEDURE page(skip INT, n INT, v INT) SELECT id, v, t.v FROM t ORDER BY id LIMIT skip, n;
CALL page(1, 1, 7);
--> 3 | 7 | v3
CREATE PROCEDURE walk(OUT list TEXT)
  BEGIN
    DECLARE done BOOL DEFAULT FALSE;
    DECLARE n INT;
    DECLARE name VARCHAR(9);
    DECLARE each_row CURSOR FOR SELECT id, v FROM t WHERE id > LENGTH(list) ORDER BY id;
    DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
    SET list = '>';
    OPEN each_row;
    reading: LOOP
      FETCH each_row INTO n, name;
      IF done THEN LEAVE reading; END IF;
      SET list = CONCAT(list, n, name);
    END LOOP;
    CLOSE each_row;
    SET done = FALSE;
    SELECT id INTO n FROM t WHERE id = 99;
    SET list = CONCAT(list, ' ', done, n);
  END;
CALL walk(@list);
SELECT @list;
--> >3v34v45v5 15
-- The innermost handler is taken, and in one block the most specific.
CREATE PROCEDURE handled()
  BEGIN
    DECLARE duplicate CONDITION FOR 1062;
    DECLARE EXIT HANDLER FOR SQLEXCEPTION SET @log = CONCAT(@log, ' outer');
    SET @log = '';
    BEGIN
      DECLARE CONTINUE HANDLER FOR SQLSTATE '23000' SET @log = CONCAT(@log, ' state');
      DECLARE CONTINUE HANDLER FOR duplicate
        BEGIN
          GET DIAGNOSTICS CONDITION 1 @state = RETURNED_SQLSTATE, @code = MYSQL_ERRNO;
          SET @log = CONCAT(@log, ' ', @state, ' ', @code);
        END;
      DECLARE CONTINUE HANDLER FOR SQLWARNING SET @log = CONCAT(@log, ' warning');
      INSERT INTO t VALUES (20, 'x'), (1, 'x');
      INSERT INTO t VALUES (NULL, 'x');
      SIGNAL SQLSTATE '01000';
      BEGIN
        DECLARE EXIT HANDLER FOR 1146 SET @log = CONCAT(@log, ' exit');
        IF TRUE THEN DELETE FROM absent; END IF;
        SET @log = 'not reached';
      END;
      BEGIN
        DECLARE EXIT HANDLER FOR SQLEXCEPTION SIGNAL SQLSTATE '45000';
        DELETE FROM absent;
      END;
    END;
    SET @log = 'not reached';
  END;
CALL handled();
SELECT @log, COUNT(*) FROM t;
-->  23000 1062 state warning exit outer | 4
CREATE PROCEDURE transfer(fails BOOL)
  BEGIN
    DECLARE EXIT HANDLER FOR SQLEXCEPTION
      BEGIN
        ROLLBACK;
        GET STACKED DIAGNOSTICS CONDITION 1 @message = MESSAGE_TEXT, @table = TABLE_NAME;
        IF fails = 2 THEN RESIGNAL SET MYSQL_ERRNO = 30002; END IF;
        RESIGNAL;
      END;
    START TRANSACTION;
    INSERT INTO t VALUES (30, 'x');
    IF fails THEN SIGNAL SQLSTATE '45001' SET MESSAGE_TEXT = 'no funds', TABLE_NAME = 't'; END IF;
    COMMIT;
  END;
CALL transfer(1);
--> error 1644
CALL transfer(2);
--> error 30002
SELECT @message, @table, MAX(id) FROM t;
--> no funds | t | 5
CALL transfer(0);
SELECT MAX(id) FROM t;
--> 30
-- Each statement of a procedure commits by itself.
CREATE PROCEDURE halfway() BEGIN INSERT INTO t VALUES (40, 'x'); INSERT INTO t VALUES (40, 'y'); END;
CALL halfway();
--> error 1062
SELECT MAX(id) FROM t;
--> 40
CREATE PROCEDURE dynamic(name VARCHAR(9), least INT)
  BEGIN
    SET @query = CONCAT('SELECT COUNT(*) INTO @count FROM ', name, ' WHERE id > ?'), @least = least;
    PREPARE counted FROM @query;
    EXECUTE counted USING @least;
    DEALLOCATE PREPARE counted;
    CREATE TEMPORARY TABLE kept AS SELECT id FROM t WHERE id > least;
    INSERT INTO kept VALUES (least);
    SELECT @count, SUM(id) FROM kept;
    DROP TEMPORARY TABLE kept;
  END;
CALL dynamic('t', 5);
--> 2 | 75
CALL dynamic('t', 30);
--> 1 | 70
CREATE PROCEDURE factorial(n INT, OUT result BIGINT)
  IF n < 2 THEN SET result = 1; ELSE CALL factorial(n - 1, result); SET result = result * n; END IF;
CALL factorial(5, @f);
--> error 1456
SET max_sp_recursion_depth = 255;
CALL factorial(20, @f);
SELECT @f;
--> 2432902008176640000
-- A procedure keeps the SQL mode under which it was made.
SET sql_mode = 'PIPES_AS_CONCAT';
CREATE PROCEDURE lenient(OUT s CHAR(2)) SET s = 'a' || 'bc';
SET sql_mode = DEFAULT;
CALL lenient(@s);
SELECT @s, @@sql_mode LIKE '%STRICT%';
--> ab | 1
CREATE PROCEDURE closed() BEGIN DECLARE c CURSOR FOR SELECT 1; CLOSE c; END;
CALL closed();
--> error 1326
CREATE PROCEDURE exhausted() BEGIN DECLARE n INT; DECLARE c CURSOR FOR SELECT 1; OPEN c; FETCH c INTO n; FETCH c INTO n; END;
CALL exhausted();
--> error 1329
SIGNAL SQLSTATE '02000';
--> error 1643
SIGNAL SQLSTATE '00000';
--> error 1407
GET DIAGNOSTICS @n = NUMBER;
SELECT @n;
--> 1
RESIGNAL;
--> error 1645
SELECT 1 INTO n;
--> error 1327
CREATE PROCEDURE p() LEAVE nowhere;
--> error 1308
CREATE PROCEDURE p() a: BEGIN ITERATE a; END;
--> error 1308
CREATE PROCEDURE p() a: BEGIN END b;
--> error 1310
CREATE PROCEDURE p() RETURN 1;
--> error 1313
CREATE PROCEDURE p() OPEN c;
--> error 1324
CREATE PROCEDURE p() SIGNAL unknown_condition;
--> error 1319
CREATE PROCEDURE p() BEGIN DECLARE a, a INT; END;
--> error 1331
CREATE PROCEDURE p() BEGIN DECLARE c CURSOR FOR SELECT 1; DECLARE a INT; END;
--> error 1337
CREATE PROCEDURE p() BEGIN SELECT 1; DECLARE a INT; END;
--> error 1064
CREATE PROCEDURE p() BEGIN SELECT 1 END;
--> error 1064
CREATE PROCEDURE p() USE test;
--> error 1314
CREATE PROCEDURE p() CREATE PROCEDURE q() SELECT 1;
--> error 1303
CREATE PROCEDURE p() DROP PROCEDURE q;
--> error 1357
DROP PROCEDURE p;
--> error 1305
CREATE PROCEDURE truths() BEGIN IF 'abc' THEN SELECT 1; ELSEIF '1x' THEN SELECT 2; END IF; END;
CALL truths();
--> 2
CREATE PROCEDURE counts()
  BEGIN
    DECLARE first, found INT;
    SELECT SQL_CALC_FOUND_ROWS id INTO first FROM t ORDER BY id LIMIT 1;
    SET found = FOUND_ROWS();
    SELECT first, found;
  END;
CALL counts();
--> 1 | 6
