import pytest

from noria.errors import SqlError

DEFINITIONS = [
    """CREATE TABLE `t` (
  `path` text NOT NULL,
  `spot` point NOT NULL /*!80003 SRID 4326 */,
  `area` geomcollection DEFAULT NULL,
  PRIMARY KEY (`path`(9)),
  SPATIAL KEY `spot` (`spot`),
  FULLTEXT KEY `words` (`path`) COMMENT 'for the search box'
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4""",
    *(
        f"""CREATE TABLE `t` (
  `a` int DEFAULT NULL,
  `d` date DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4
/*!{partitioning} */"""
        for partitioning in (
            "50100 PARTITION BY RANGE (year(`d`))\n"
            "(PARTITION old VALUES LESS THAN (2000) COMMENT = 'a */ b' ENGINE = InnoDB,\n"
            " PARTITION `select` VALUES LESS THAN MAXVALUE ENGINE = InnoDB)",
            "50100 PARTITION BY LIST (`a`)\n(PARTITION p VALUES IN (NULL,1,-2) ENGINE = InnoDB)",
            "50500 PARTITION BY LIST  COLUMNS(a,d)\n"
            "(PARTITION p VALUES IN ((1,'2020-01-01'),(2,NULL)) ENGINE = InnoDB)",
            "50100 PARTITION BY LINEAR HASH (`a`)\nPARTITIONS 3",
            "50100 PARTITION BY KEY (a,d)\n"
            "(PARTITION x ENGINE = InnoDB,\n PARTITION y ENGINE = InnoDB)",
        )
    ),
]


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_what_mysql_dumps_is_shown_the_same(sql, definition):
    sql(definition)
    sql("OPTIMIZE TABLE t")
    assert sql("SHOW CREATE TABLE t") == [("t", definition)]


@pytest.mark.parametrize("geometry", ["POINT(0, 0)", "POINT(2, 8)", "POINT(1.5, -1)"])
def test_a_geometry_may_be_written_as_a_plain_string_of_its_bytes(sql, geometry):
    sql("CREATE TABLE t (spot POINT)")
    ((value,),) = sql(f"SELECT {geometry}")
    sql.session.execute(b"INSERT INTO t VALUES ('%s')" % value.replace(b"\0", rb"\0"))
    assert sql("SELECT spot FROM t") == [(value,)]


def test_collections_nest_only_so_deep(sql):
    text = "GEOMETRYCOLLECTION(" * 5000 + "POINT(1 1)" + ")" * 5000
    with pytest.raises(SqlError, match="Invalid GIS data"):
        sql(f"SELECT ST_GeomFromText('{text}')")


def test_a_table_may_have_thousands_of_partitions(sql):
    listed = ", ".join(f"PARTITION p{n} VALUES LESS THAN ({n})" for n in range(2000))
    sql(f"CREATE TABLE t (a INT) PARTITION BY RANGE (a) ({listed})")
    sql("INSERT INTO t VALUES (5), (1998)")
    sql("ALTER TABLE t DROP PARTITION " + ", ".join(f"p{n}" for n in range(100)))
    assert sql("SELECT a FROM t") == [(1998,)]
    with pytest.raises(SqlError, match="no partition for value 1999"):
        sql("INSERT INTO t VALUES (1999)")
