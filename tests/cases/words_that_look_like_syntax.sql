-- `value(10)` is a key part here, and not a row of VALUES.
CREATE TABLE setting (value VARCHAR(50), day INT, KEY value (value(10)), KEY (day, value(5) DESC));
INSERT INTO setting (day) VALUE (1);
-- A unit of time is not the column of the same name.
ALTER TABLE setting ADD due DATE AS (DATE '2024-01-31' + INTERVAL day DAY);
SELECT due FROM setting;
--> 2024-02-01
-- A condition belongs to the nearest join that has none.
SELECT a.day, c.day FROM setting a LEFT JOIN setting b JOIN setting c ON c.day = 2 ON TRUE;
--> 1 | NULL
