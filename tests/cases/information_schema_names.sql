-- Its names are found in either case, as qualifiers too.
CREATE TABLE pets (id INT PRIMARY KEY, name VARCHAR(9), KEY by_name (name));
-- Unlike MySQL, where a qualifier has to be in the table's case; MariaDB's need not.
SELECT statistics.index_name FROM INFORMATION_SCHEMA.STATISTICS
  WHERE INFORMATION_SCHEMA.STATISTICS.TABLE_SCHEMA = DATABASE() AND Statistics.NON_UNIQUE;
--> by_name

SELECT PETS.id FROM pets;
--> error 1054

-- Its text is in utf8mb3, and so meets text of any collation.
CREATE TABLE Wanted (name VARCHAR(20) COLLATE utf8mb4_unicode_ci);
INSERT INTO Wanted VALUES ('NAME'), ('wanted');
SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name COLLATE utf8_general_ci = 'WANTED';
--> Wanted
SELECT name FROM Wanted JOIN information_schema.columns ON column_name = name WHERE table_schema = DATABASE() AND table_name = 'Wanted';
--> NAME
SELECT name FROM Wanted JOIN information_schema.tables ON table_name = name WHERE table_schema = DATABASE();
--> wanted
SELECT COUNT(*) FROM Wanted WHERE name = @@time_zone;
--> 0
SELECT COUNT(*) FROM information_schema.columns WHERE table_name = 'pets' AND column_name IN (column_default, DATABASE(), @@time_zone);
--> 0
