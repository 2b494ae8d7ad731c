-- ZEROFILL pads a column wherever it is text, and not what is computed from it.
CREATE TABLE invoices (number INT(5) ZEROFILL PRIMARY KEY);
INSERT INTO invoices VALUES (42), (123456);
SELECT number, CONCAT('#', number), number + 1, ABS(number), IFNULL(number, number) FROM invoices;
--> 00042 | #00042 | 43 | 42 | 42
--> 123456 | #123456 | 123457 | 123456 | 123456
SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_NAME = 'invoices';
--> int(5) unsigned zerofill
INSERT INTO invoices VALUES (-1);
--> error 1264
