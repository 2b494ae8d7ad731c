-- Its names are found in either case, as qualifiers too.
CREATE TABLE pets (id INT PRIMARY KEY, name VARCHAR(9), KEY by_name (name));
-- Unlike MySQL, where a qualifier has to be in the table's case; MariaDB's need not.
SELECT statistics.index_name FROM INFORMATION_SCHEMA.STATISTICS
  WHERE INFORMATION_SCHEMA.STATISTICS.TABLE_SCHEMA = DATABASE() AND Statistics.NON_UNIQUE;
--> by_name

SELECT PETS.id FROM pets;
--> error 1054
