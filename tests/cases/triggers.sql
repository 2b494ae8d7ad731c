-- Triggers fire for each row that a statement itself changes, and are undone with it.
CREATE TABLE item (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9) NOT NULL, qty INT NOT NULL,
  twice INT AS (qty * 2), UNIQUE KEY (name));
CREATE TABLE log (n INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(40));
CREATE TABLE stock (total INT);
INSERT INTO stock VALUES (0);
CREATE TRIGGER fill BEFORE INSERT ON item FOR EACH ROW
  BEGIN
    IF NEW.qty < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'negative'; END IF;
    SET NEW.name = UPPER(IFNULL(NEW.name, 'unnamed')), NEW.qty = IFNULL(NEW.qty, 1);
  END;
CREATE TRIGGER added AFTER INSERT ON item FOR EACH ROW
  BEGIN
    INSERT INTO log (what) VALUES (CONCAT('+', NEW.name, ' ', NEW.twice));
    UPDATE stock SET total = (SELECT SUM(qty) FROM item);
  END;
CREATE TRIGGER changed AFTER UPDATE ON item FOR EACH ROW
  INSERT INTO log (what) VALUES (CONCAT(OLD.name, ' ', OLD.qty, '>', NEW.qty));
CREATE TRIGGER capped BEFORE UPDATE ON item FOR EACH ROW SET NEW.qty = LEAST(NEW.qty, 10);
CREATE TRIGGER removed BEFORE DELETE ON item FOR EACH ROW INSERT INTO log (what) VALUES (CONCAT('-', OLD.name));
SELECT total FROM stock;
--> 0
INSERT INTO item (name, qty) VALUES ('a', 2), ('b', NULL);
INSERT INTO item (qty) VALUES (3);
SELECT LAST_INSERT_ID();
--> 3
SELECT * FROM item;
--> 1 | A | 2 | 4
--> 2 | B | 1 | 2
--> 3 | UNNAMED | 3 | 6
SELECT total FROM stock;
--> 6
INSERT INTO item (name, qty) VALUES ('c', 1), ('d', -1);
--> error 1644
INSERT IGNORE INTO item (name, qty) VALUES ('d', -1);
--> error 1644
INSERT INTO item (name, qty) VALUES ('c', 1), ('A', 1);
--> error 1062
SELECT total, (SELECT COUNT(*) FROM log), (SELECT COUNT(*) FROM item) FROM stock;
--> 6 | 3 | 3
UPDATE item SET qty = qty * 4 WHERE name <> 'B' ORDER BY name;
UPDATE item SET qty = 99 WHERE name = 'unnamed';
UPDATE item SET name = NULL;
--> error 1048
INSERT INTO item (name, qty) VALUES ('b', 5) ON DUPLICATE KEY UPDATE qty = 50;
REPLACE INTO item (name, qty) VALUES ('a', 7);
DELETE FROM item WHERE name = 'B';
SELECT what FROM log ORDER BY n;
--> +A 4
--> +B 2
--> +UNNAMED 6
--> A 2>8
--> UNNAMED 3>10
--> UNNAMED 10>10
--> B 1>10
--> -A
--> +A 14
--> -B
SELECT name, qty, twice FROM item;
--> UNNAMED | 10 | 20
--> A | 7 | 14
BEGIN;
INSERT INTO item (name, qty) VALUES ('e', 1);
INSERT INTO item (name, qty) VALUES ('f', 1), ('g', -1);
--> error 1644
SELECT total FROM stock;
--> 18
ROLLBACK;
SELECT total FROM stock;
--> 27
LOCK TABLES item WRITE;
INSERT INTO item (name, qty) VALUES ('h', 1);
UNLOCK TABLES;
-- They follow their table, and are not copied with it.
RENAME TABLE item TO thing;
CREATE TABLE copy LIKE thing;
ALTER TABLE thing ADD COLUMN note TEXT FIRST;
INSERT INTO thing (name, qty) VALUES ('i', 1);
--> error 1146
DELETE FROM log;
TRUNCATE thing;
SELECT COUNT(*) FROM log;
--> 0
SELECT trigger_name, event_object_table, action_timing, event_manipulation FROM information_schema.triggers WHERE trigger_schema = 'test';
--> fill | thing | BEFORE | INSERT
--> capped | thing | BEFORE | UPDATE
--> removed | thing | BEFORE | DELETE
--> added | thing | AFTER | INSERT
--> changed | thing | AFTER | UPDATE
DROP TABLE thing;
SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = 'test';
--> 0
-- The order of several, and foreign keys, which fire none.
CREATE TABLE p (id INT PRIMARY KEY, at TIMESTAMP NULL);
CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE);
CREATE TRIGGER t1 BEFORE INSERT ON p FOR EACH ROW SET @s = CONCAT(@s, 1);
CREATE TRIGGER t2 BEFORE INSERT ON p FOR EACH ROW PRECEDES t1 SET @s = CONCAT(@s, 2);
CREATE TRIGGER t3 BEFORE INSERT ON p FOR EACH ROW FOLLOWS t2 SET @s = CONCAT(@s, 3), NEW.at = NEW.at + INTERVAL 1 HOUR;
CREATE TRIGGER t4 AFTER DELETE ON c FOR EACH ROW SET @s = 'cascaded';
SET @s = '', time_zone = '+02:00';
INSERT INTO p VALUES (1, '2020-01-01 10:00:00'), (2, NULL);
INSERT INTO c VALUES (2);
DELETE FROM p WHERE id = 2;
SELECT @s, at FROM p;
--> 231231 | 2020-01-01 11:00:00
-- A trigger cannot write a table that its statement uses.
CREATE TRIGGER again AFTER INSERT ON c FOR EACH ROW INSERT INTO c VALUES (NULL);
INSERT INTO c VALUES (1);
--> error 1442
DROP TRIGGER again;
CREATE TRIGGER back AFTER INSERT ON c FOR EACH ROW UPDATE p SET at = NULL;
INSERT INTO c SELECT id FROM p;
--> error 1442
INSERT INTO c VALUES (1);
SELECT at FROM p;
--> NULL
CREATE TRIGGER t1 AFTER INSERT ON c FOR EACH ROW SET @a = 1;
--> error 1359
CREATE TRIGGER IF NOT EXISTS t1 BEFORE INSERT ON p FOR EACH ROW SET @a = 1;
CREATE TRIGGER x AFTER INSERT ON p FOR EACH ROW SET NEW.id = 1;
--> error 1362
CREATE TRIGGER x BEFORE UPDATE ON p FOR EACH ROW SET OLD.id = 1;
--> error 1362
CREATE TRIGGER x BEFORE INSERT ON p FOR EACH ROW SET @a = OLD.id;
--> error 1363
CREATE TRIGGER x BEFORE INSERT ON p FOR EACH ROW SET @a = NEW.absent;
--> error 1054
CREATE TRIGGER x BEFORE INSERT ON p FOR EACH ROW SELECT 1;
--> error 1415
CREATE TRIGGER x BEFORE INSERT ON p FOR EACH ROW COMMIT;
--> error 1422
CREATE TRIGGER x BEFORE INSERT ON p FOR EACH ROW FOLLOWS t4 SET @a = 1;
--> error 3011
CREATE TRIGGER x BEFORE INSERT ON absent FOR EACH ROW SET @a = 1;
--> error 1146
DROP TRIGGER x;
--> error 1360
DROP TRIGGER IF EXISTS x;
-- Unlike MySQL, Noria has no scheduler of events.
CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM p;
--> error 1235
