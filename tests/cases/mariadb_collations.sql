-- Unlike MySQL, which does not know these names.
-- The collations in MariaDB's dumps keep their treatment of trailing spaces.
CREATE TABLE words (id INT PRIMARY KEY, padded VARCHAR(9), exact VARCHAR(9) COLLATE utf8mb4_uca1400_nopad_ai_ci) DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_uca1400_ai_ci;
INSERT INTO words VALUES (1, 'a', 'a');
SELECT padded = 'A ', exact = 'A ', exact = 'A' FROM words;
--> 1 | 0 | 1
