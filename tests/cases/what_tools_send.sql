-- Drivers, migration tools and dumpers send these before they start.
SELECT word, reserved FROM information_schema.keywords WHERE word IN ('SELECT', 'DAY');
--> DAY | 0
--> SELECT | 1
SELECT variable_value FROM performance_schema.session_variables WHERE variable_name = 'autocommit';
--> ON
SHOW REPLICA STATUS;
SHOW REPLICAS;
SHOW SLAVE STATUS;
--> error 1064
FLUSH ERROR LOGS;
CREATE TABLE t (id INT PRIMARY KEY);
REPAIR TABLE t, absent;
--> test.t | repair | note | The storage engine for the table doesn't support repair
--> test.absent | repair | Error | Table 'test.absent' doesn't exist
--> test.absent | repair | status | Operation failed
CHECKSUM TABLE t, absent;
--> test.t | 0
--> test.absent | NULL
CHECKSUM TABLE t QUICK;
--> test.t | NULL
