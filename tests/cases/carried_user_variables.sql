-- ordered
-- A user variable passes from each row to the next, in the statement's order.
CREATE TABLE players (id INT PRIMARY KEY, team VARCHAR(9), score INT, fee DECIMAL(5, 2), coach INT,
  place INT);
INSERT INTO players (id, team, score, fee, coach) VALUES (1, 'red', 5, 1.25, NULL),
  (2, 'blue', 9, 2.5, 1), (3, 'red', 7, 0.1, 2), (4, 'blue', 6, 4, 1), (5, 'Red', 8, 1, 3);
SELECT @n := @n + 1, id FROM players, (SELECT @n := -1) AS start ORDER BY score DESC;
--> 0 | 2
--> 1 | 5
--> 2 | 3
--> 3 | 4
--> 4 | 1
SELECT id, @n := @n + 1, @n FROM players JOIN (SELECT @n := 0) AS start ORDER BY fee LIMIT 1, 2;
--> 5 | 1 | 1
--> 1 | 2 | 2
SELECT @n;
--> 2
SELECT id, ROUND(@total := @total + fee, 2) FROM players, (SELECT @total := 0) AS start;
--> 1 | 1.25
--> 2 | 3.75
--> 3 | 3.85
--> 4 | 7.85
--> 5 | 8.85
SELECT id, nth FROM (
    SELECT id, @nth := IF(@team = team, @nth + 1, 1) AS nth, @team := team
    FROM (SELECT * FROM players ORDER BY team, score DESC) AS sorted,
        (SELECT @nth := 0, @team := '') AS start
) AS ranked WHERE nth <= 2;
--> 2 | 1
--> 4 | 2
--> 5 | 1
--> 3 | 2
SELECT id, score - @last, @last := score FROM players, (SELECT @last := NULL) AS start ORDER BY fee;
--> 3 | NULL | 7
--> 5 | 1 | 8
--> 1 | -3 | 5
--> 2 | 4 | 9
--> 4 | -3 | 6
SELECT id, @n := @n + 1 AS n FROM players, (SELECT @n := 0) AS start ORDER BY n DESC;
--> 5 | 5
--> 4 | 4
--> 3 | 3
--> 2 | 2
--> 1 | 1
SELECT team, @n := @n + points FROM (SELECT team, SUM(score) AS points FROM players GROUP BY team
  ORDER BY points) AS teams, (SELECT @n := 0) AS start;
--> blue | 15
--> red | 35
SELECT id FROM players, (SELECT @n := 0) AS start WHERE (@n := @n + 1) % 2 = 0 AND id > 0;
--> 2
--> 4
SELECT id FROM (SELECT * FROM players ORDER BY coach, id) AS sorted, (SELECT @found := '2') AS start
  WHERE FIND_IN_SET(coach, @found) AND LENGTH(@found := CONCAT(@found, ',', id));
--> 3
--> 5
SELECT @at AS here, (SELECT @at := coach FROM players WHERE id = here) AS next, @n := @n + 1
  FROM (SELECT @at := 5, @n := 0) AS start, players WHERE @at <> 0;
--> 5 | 3 | 1
--> 3 | 2 | 2
--> 2 | 1 | 3
--> 1 | NULL | 4
SELECT @n := @n + 2, (SELECT score FROM players WHERE id = @n)
  FROM players, (SELECT @n := 0) AS start LIMIT 3;
--> 2 | 9
--> 4 | 6
--> 6 | NULL
SELECT MAX(n) FROM (SELECT @fresh := @fresh + 1 AS n FROM players) AS a, (SELECT @fresh := 0) AS b;
--> 5
SELECT @a := 2, @a * 3;
--> 2 | 6

SET @n = 0, @team = NULL;
UPDATE players SET place = (@n := @n + 10) ORDER BY score DESC;
INSERT INTO players (id, place) VALUES (6, @n := @n + 1), (7, @n := @n + 1);
SELECT id, place, @n FROM players ORDER BY id;
--> 1 | 50 | 52
--> 2 | 10 | 52
--> 3 | 30 | 52
--> 4 | 40 | 52
--> 5 | 20 | 52
--> 6 | 51 | 52
--> 7 | 52 | 52
UPDATE players SET place = (@n := CASE @team WHEN team THEN @n + 1 ELSE 1 END),
  team = (@team := team) WHERE id < 6 ORDER BY team, fee;
INSERT INTO players (id, place)
  SELECT id + 10, @n := @n + 1 FROM players WHERE id < 3 ORDER BY score DESC;
SELECT id, place FROM players ORDER BY id;
--> 1 | 3
--> 2 | 1
--> 3 | 1
--> 4 | 2
--> 5 | 2
--> 6 | 51
--> 7 | 52
--> 11 | 5
--> 12 | 4

-- A variable that is only assigned keeps the value of the last row that is sent.
SELECT @best := id FROM players WHERE id < 6 ORDER BY score DESC LIMIT 1;
--> 2
SELECT @best;
--> 2
SELECT @best := id FROM players WHERE id < 6 ORDER BY fee DESC;
--> 4
--> 2
--> 1
--> 5
--> 3
SELECT @best;
--> 3

SELECT SQL_CALC_FOUND_ROWS id, @n := @n + 1 FROM players, (SELECT @n := 0) AS start
  ORDER BY id LIMIT 1, 2;
--> 2 | 1
--> 3 | 2
SET @found = FOUND_ROWS();
SELECT @found, @n;
--> 9 | 2
