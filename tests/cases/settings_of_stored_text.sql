-- A view, a procedure and a prepared statement mean the same under any later settings.
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (1), (2);
CREATE VIEW v AS SELECT '語' AS word, 'a' = 'A' AS same FROM t WHERE id = 1;
CREATE PROCEDURE p() BEGIN DO '語'; PREPARE inside FROM 'SET @a = HEX(''語'')'; EXECUTE inside; END;
CREATE PROCEDURE rename_client() SET NAMES koi8r;
PREPARE spelled FROM 'SET @b = HEX(''語'')';
PREPARE counted FROM 'SELECT COUNT(*) INTO @n FROM t';
SET NAMES latin1 COLLATE latin1_bin;
SELECT HEX(word), same FROM v;
--> E8AA9E | 1
CALL p();
EXECUTE spelled;
CALL rename_client();
SELECT @a, @b, @@character_set_client;
--> E8AA9E | E8AA9E | latin1
SET @text = CONVERT(x'534554204063203D204845582827E8AA9E2729' USING utf8mb4);
PREPARE converted FROM @text;
EXECUTE converted;
SELECT @c;
--> 3F
SET NAMES utf8mb4;
USE information_schema;
EXECUTE counted;
SELECT @n, DATABASE();
--> 2 | information_schema
