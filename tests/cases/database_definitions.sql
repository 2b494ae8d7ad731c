-- MariaDB does not know utf8mb4's default collation, so a dump must leave it unsaid.
CREATE DATABASE plain;
-- Unlike MySQL, which also says that it is not encrypted.
SHOW CREATE DATABASE plain;
--> plain | CREATE DATABASE `plain` /*!40100 DEFAULT CHARACTER SET utf8mb4 */

CREATE DATABASE exact COLLATE utf8mb4_bin;
-- Unlike MySQL, which also says that it is not encrypted.
SHOW CREATE DATABASE exact;
--> exact | CREATE DATABASE `exact` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */

-- A constraint's name may end in a space, and an index's may not.
CREATE TABLE test.spaced (a INT, CONSTRAINT `positive ` CHECK (a > 0));
ALTER TABLE test.spaced ADD KEY `by a ` (a);
--> error 1280
