"""A column that is named after a subquery has that subquery's literals in its name."""

import noria

QUERY = "SELECT id, EXISTS (SELECT 1 FROM t AS u WHERE u.id = {} AND u.tag = '{}') FROM t"


def test_each_value_gets_its_own_name_and_all_share_one_view():
    with noria.connect(":memory:", autocommit=True) as connection:
        connection.execute("CREATE TABLE t (id INT PRIMARY KEY, tag VARCHAR(9))")
        connection.execute("INSERT INTO t VALUES (7, 'n7')")
        for number in [*range(12), *range(12)]:
            sql = QUERY.format(number, f"n{number}")
            cursor = connection.execute(sql)
            assert cursor.fetchall() == [(7, int(number == 7))]
            assert f"SELECT id, {cursor.description[1][0]} FROM t" == sql
        assert connection.execute("SHOW STATUS LIKE 'Noria_views'").fetchone()[1] == "1"
