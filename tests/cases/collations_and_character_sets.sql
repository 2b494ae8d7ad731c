-- Each collation has its own idea of which letters are equal, and of their order.
CREATE TABLE members (id INT PRIMARY KEY, name VARCHAR(20) COLLATE utf8mb4_unicode_ci UNIQUE);
INSERT INTO members VALUES (1, 'sol'), (2, 'søl'), (3, 'lad'), (4, 'ład'), (5, 'aeg'), (6, 'æg');
SELECT GROUP_CONCAT(id ORDER BY name) FROM members;
--> 5,6,3,4,1,2
INSERT INTO members VALUES (7, 'SÖL ');
--> error 1062
SELECT 'ø' = 'o' COLLATE utf8mb4_0900_ai_ci, 'ø' = 'o' COLLATE utf8mb4_unicode_520_ci, 'ø' = 'o' COLLATE utf8mb4_general_ci;
--> 1 | 1 | 0
SELECT 'ñ' = 'n' COLLATE utf8mb4_spanish_ci, 'I' = 'ı' COLLATE utf8mb4_turkish_ci, UPPER('i' COLLATE utf8mb4_turkish_ci), LOWER('ΟΣ');
--> 0 | 1 | İ | οσ
SELECT 'a \t' < 'a' COLLATE utf8mb4_bin, HEX(WEIGHT_STRING('aÉ')), HEX(WEIGHT_STRING('aÉ' COLLATE utf8mb4_general_ci));
--> 1 | 1C471CAA | 00410045
-- In Czech "ch" is one letter, after "h". LIKE still goes character by character.
CREATE TABLE czech (word VARCHAR(9) COLLATE utf8mb4_czech_ci PRIMARY KEY);
INSERT INTO czech VALUES ('chata'), ('cena'), ('hora'), ('ilma');
SELECT GROUP_CONCAT(word ORDER BY word) FROM czech;
--> cena,hora,chata,ilma
SELECT word FROM czech WHERE word LIKE 'c%' ORDER BY word;
--> cena
--> chata
-- A column holds only the characters of its set.
CREATE TABLE texts (german VARCHAR(9) COLLATE latin1_german2_ci, russian VARCHAR(9) CHARSET cp1251, chinese CHAR(3) CHARSET gbk, wide VARCHAR(3) CHARSET utf16, choice ENUM('é', 'b') CHARSET ucs2);
INSERT INTO texts VALUES ('Mühle', 'Яр', '中文', 'a😀', 'E');
SELECT german = 'Muehle', HEX(russian), LOWER(russian), LENGTH(chinese), HEX(wide), CHAR_LENGTH(wide), choice FROM texts;
--> 1 | DFF0 | яр | 4 | 0061D83DDE00 | 2 | é
INSERT INTO texts (russian) VALUES ('é');
--> error 1366
SELECT CONCAT(russian, wide), CHARSET(CONCAT(russian, wide)), CONCAT(wide, 1), HEX(CONCAT(wide, 1)) FROM texts;
--> Ярa😀 | utf16 | a😀1 | 0061D83DDE000031
SELECT german = russian FROM texts;
--> error 1267
SELECT CONCAT(german, russian) FROM texts;
--> error 1267
SELECT CHAR(0x41 USING utf16), CHAR(1071 USING utf32), CONVERT(x'DF' USING cp1251), _koi8r x'F1', _utf16 x'41', CONVERT('éя' USING latin2), ORD(CONVERT('я' USING utf16));
--> A | Я | Я | Я | A | é? | 1103
SELECT CAST('я' AS CHAR CHARACTER SET cp866) = 'Я', CONVERT('12' USING utf16) + 1, CONVERT(x'D800' USING utf16), HEX(CONVERT(12 USING utf32));
--> 1 | 13 | NULL | 0000003100000032
SELECT column_name, character_set_name, character_octet_length FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'texts' AND column_name <> 'choice' ORDER BY ordinal_position;
--> german | latin1 | 9
--> russian | cp1251 | 9
--> chinese | gbk | 6
--> wide | utf16 | 12
SELECT * FROM information_schema.character_sets WHERE character_set_name = 'utf16';
--> utf16 | utf16_general_ci | UTF-16 Unicode | 4
SELECT * FROM information_schema.collations WHERE collation_name = 'utf8mb4_swedish_ci';
--> utf8mb4_swedish_ci | utf8mb4 | 232 |  | Yes | 8 | PAD SPACE
SET NAMES utf16;
--> error 1231
