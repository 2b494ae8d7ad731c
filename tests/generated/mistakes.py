"""Statements with a mistake in them, of the kinds that programs make."""

# {t} and {u} are tables with the columns id and n, and {v} is a number.
_READS = """
    SELECT missing FROM {t}
    SELECT n FROM missing
    SELECT n FROM missing.{t}
    SELECT {u}.n FROM {t}
    SELECT {u}.* FROM {t}
    SELECT n FROM {t}, {u}
    SELECT {t}.n FROM {t}, {t}
    SELECT n AS m FROM {t} WHERE m = {v}
    SELECT n FROM {t} ORDER BY 2
    SELECT n FROM {t} WHERE COUNT(*) > {v}
    SELECT id, COUNT(*) FROM {t}
    SELECT n, COUNT(*) FROM {t} GROUP BY n + {v}
    SELECT COUNT(*) AS c FROM {t} GROUP BY c
    SELECT DISTINCT n FROM {t} ORDER BY id
    SELECT SUM(COUNT(*)) FROM {t}
    SELECT n FROM {t} WHERE ROW_NUMBER() OVER () = {v}
    SELECT SUM(n) OVER w FROM {t}
    SELECT (SELECT n FROM {u})
    SELECT (SELECT id, n FROM {u}) FROM {t}
    SELECT n FROM {t} WHERE (id, n) = {v}
    SELECT n FROM {t} WHERE n IN (SELECT id, n FROM {u})
    SELECT n FROM {t} UNION SELECT id, n FROM {u}
    SELECT * FROM (SELECT n FROM {t})
    SELECT * FROM (SELECT n, n FROM {t}) d
    SELECT * FROM {t} JOIN {u} USING (missing)
    WITH c (x, y) AS (SELECT n FROM {t}) SELECT * FROM c
    SELECT ABS(n, {v}) FROM {t}
    SELECT missing(n) FROM {t}
    SELECT n FROM {t} WHERE
    SELECT n FROM {t} LIMIT -{v}
    SELECT 'a' COLLATE utf8mb4_bin = 'a' COLLATE utf8mb4_general_ci
    SELECT 'a' COLLATE latin1_bin
    SELECT JSON_EXTRACT('[{v}]', 'x')
    SELECT 9223372036854775807 + {v}
"""
_WRITES = """
    INSERT INTO missing VALUES ({v})
    INSERT INTO {t} VALUES ({v})
    INSERT INTO {t} (missing) VALUES ({v})
    INSERT INTO {t} (n, n) VALUES ({v}, {v})
    INSERT INTO {t} (id, n) VALUES (1, 1), ({v})
    INSERT INTO {t} (n) VALUES (missing)
    INSERT INTO {t} (n) VALUES (COUNT(*))
    INSERT INTO {t} (n) VALUES ((SELECT MAX(n) FROM {t}))
    INSERT INTO {t} (n) SELECT id, n FROM {u}
    INSERT INTO {t} (n) VALUES ({v}) ON DUPLICATE KEY UPDATE missing = 1
    INSERT INTO {t} (n) SELECT n FROM {u} ON DUPLICATE KEY UPDATE n = n + {v}
    REPLACE INTO {t} (n) VALUES ({v}) ON DUPLICATE KEY UPDATE n = 1
    UPDATE {t} SET missing = {v}
    UPDATE {t} SET n = {v} WHERE missing
    UPDATE {t} SET n = MAX(id)
    UPDATE {t} SET n = (SELECT MAX(n) FROM {t})
    UPDATE {t} SET n = (SELECT id, n FROM {u})
    UPDATE {t}, {u} SET n = {v}
    UPDATE {t}, {u} SET {t}.n = {v} LIMIT 1
    UPDATE {t} JOIN (SELECT 1 AS k) d SET d.k = {v}
    DELETE FROM {t} WHERE id IN (SELECT id FROM {t})
    DELETE FROM {t} ORDER BY missing
    DELETE {u} FROM {t}
    DELETE FROM {t} LIMIT 1, {v}
"""


def random_mistake(random, tables):
    """The statement, and whether it is a read."""
    is_read = random.random() < 0.6
    pattern = random.choice((_READS if is_read else _WRITES).strip().splitlines()).strip()
    first, second = random.sample(tables, 2)
    return pattern.format(t=first.name, u=second.name, v=random.randint(1, 9)), is_read
