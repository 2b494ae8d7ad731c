-- Under sql_safe_updates, a write needs a LIMIT or a condition on the start of a key.
CREATE TABLE shifts (id INT PRIMARY KEY, code VARCHAR(9), hours INT, KEY (code, hours));
CREATE TABLE notes (shift INT, body VARCHAR(9));
INSERT INTO shifts VALUES (1, '1', 8), (2, '2', 6), (3, '3', 4), (4, '4', 2);
INSERT INTO notes VALUES (1, 'late');
SET sql_safe_updates = 1;
DELETE FROM shifts;
--> error 1175
DELETE FROM notes WHERE shift = 1;
--> error 1175
UPDATE shifts SET hours = 0 WHERE hours = 8;
--> error 1175
UPDATE shifts SET hours = 0 WHERE id = 1 OR hours = 6;
--> error 1175
UPDATE shifts SET hours = 0 WHERE id + 1 = 2;
--> error 1175
UPDATE shifts SET hours = 0 WHERE id = hours;
--> error 1175
UPDATE shifts SET hours = 0 WHERE code = 1;
--> error 1175
UPDATE shifts SET hours = hours + 1 WHERE code LIKE '1%';
UPDATE shifts SET hours = hours + 1 WHERE code LIKE '%1';
--> error 1175
UPDATE shifts SET hours = hours + 1 WHERE id > 0 AND hours < 5;
UPDATE shifts SET hours = hours + 1 WHERE id IN (2, 3) OR id BETWEEN 7 AND 9;
UPDATE shifts SET hours = hours + 1 WHERE id <> 0;
UPDATE shifts JOIN notes ON shifts.id = notes.shift SET body = 'early';
--> error 1175
DELETE FROM shifts ORDER BY id DESC LIMIT 1;
SELECT id, hours FROM shifts;
--> 1 | 10
--> 2 | 8
--> 3 | 7
