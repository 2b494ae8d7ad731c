-- The language of dates, and the character sets of the server and of the database.
CREATE TABLE days (day DATE PRIMARY KEY);
INSERT INTO days VALUES ('2024-03-03');
SET lc_time_names = 'de_de';
SELECT @@lc_time_names, MONTHNAME(day), DAYNAME(day), DATE_FORMAT(day, '%a %W %b %M %D'), STR_TO_DATE('May 1 2024', '%M %e %Y') FROM days;
--> de_DE | März | Sonntag | So Sonntag Mär März 3rd | 2024-05-01
SET lc_time_names = 2;
SELECT @@lc_time_names, MONTHNAME(day) FROM days;
--> ja_JP | 3月
SET lc_time_names = 'xx_YY';
--> error 1649
SET lc_time_names = DEFAULT;
SELECT MONTHNAME(day) FROM days;
--> March
SET character_set_server = 'latin1', character_set_database = 'utf8mb3';
SELECT @@collation_server, @@collation_database, @@global.collation_server, @@global.character_set_database;
--> latin1_swedish_ci | utf8mb3_general_ci | utf8mb4_0900_ai_ci | utf8mb4
CREATE DATABASE western;
USE western;
SELECT @@character_set_database, @@collation_database;
--> latin1 | latin1_swedish_ci
SET collation_server = 'utf8mb4_bin';
SELECT @@character_set_server;
--> utf8mb4
DROP DATABASE western;
SET character_set_client = 8, character_set_connection = 33;
SELECT @@character_set_client, @@character_set_connection;
--> latin1 | utf8mb3
