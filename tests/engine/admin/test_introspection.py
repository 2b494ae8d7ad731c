import pytest

from noria.engine.admin import catalog_records
from noria.engine.admin.layouts import LAYOUTS


@pytest.fixture(autouse=True)
def schema(root):
    root(
        """CREATE TABLE authors (
            id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
            name VARCHAR(20) NOT NULL DEFAULT 'it''s' COMMENT 'in full',
            email VARCHAR(50) COLLATE utf8mb4_bin UNIQUE,
            seen TIMESTAMP(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)
        ) COMMENT 'people'""",
        """CREATE TABLE books (
            author_id BIGINT UNSIGNED,
            price DECIMAL(6, 2) DEFAULT 0 CHECK (price >= 0),
            blurb TEXT,
            doubled DECIMAL(7, 2) AS (price * 2) STORED,
            KEY by_price (price DESC, blurb(10)),
            CONSTRAINT written_by FOREIGN KEY (author_id) REFERENCES authors (id) ON DELETE CASCADE
        )""",
        "CREATE VIEW names AS SELECT id, name FROM authors",
        "INSERT INTO authors (name) VALUES ('a'), ('b')",
    )


def test_describe_lists_columns_as_mysql_does(root):
    assert root("DESCRIBE `shop`.`authors`") == [
        ("id", "bigint unsigned", "NO", "PRI", None, "auto_increment"),
        ("name", "varchar(20)", "NO", "", "it's", ""),
        ("email", "varchar(50)", "YES", "UNI", None, ""),
        (
            "seen",
            "timestamp(3)",
            "YES",
            "",
            "CURRENT_TIMESTAMP(3)",
            "DEFAULT_GENERATED on update CURRENT_TIMESTAMP(3)",
        ),
    ]


def test_a_table_with_no_key_hides_its_row_id(root):
    assert root("SHOW FIELDS FROM books") == [
        ("author_id", "bigint unsigned", "YES", "MUL", None, ""),
        ("price", "decimal(6,2)", "YES", "MUL", "0.00", ""),
        ("blurb", "text", "YES", "", None, ""),
        ("doubled", "decimal(7,2)", "YES", "", None, "STORED GENERATED"),
    ]
    assert [(*row[1:6], row[7], row[10]) for row in root("SHOW INDEX FROM books")] == [
        (1, "by_price", 1, "price", "D", None, "BTREE"),
        (1, "by_price", 2, "blurb", "A", 10, "BTREE"),
        (1, "written_by", 1, "author_id", "A", None, "BTREE"),
    ]


def test_tables_and_views_are_listed_and_filtered(root):
    assert root.headings("SHOW FULL TABLES LIKE 'a%'") == ["Tables_in_shop (a%)", "Table_type"]
    assert root("SHOW TABLES LIKE 'A%'") == []
    assert root("SHOW FULL TABLES FROM shop WHERE Table_type = 'VIEW'") == [("names", "VIEW")]
    assert root("SHOW TABLES WHERE Tables_in_shop > DATABASE()") == []
    assert root.column("SHOW FULL COLUMNS IN names IN shop WHERE `Null` = 'no'") == ["id", "name"]
    [status] = root("SHOW TABLE STATUS LIKE 'authors'")
    assert (status[1], status[4], status[10], status[17]) == ("InnoDB", 2, 3, "people")


def test_definitions_are_shown_under_their_kind(root):
    assert root.headings("SHOW CREATE TABLE names")[:2] == ["View", "Create View"]
    assert "AUTO_INCREMENT=3" in root("SHOW CREATE TABLE authors")[0][1]
    [(_, text)] = root("SHOW CREATE DATABASE IF NOT EXISTS shop")
    assert root(text, "SHOW WARNINGS")[0][1] == 1007


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("DESCRIBE absent", 1146),
        ("DESCRIBE absent.t", 1049),
        ("SHOW TABLES FROM absent", 1049),
        ("SHOW CREATE VIEW authors", 1347),
        ("SHOW TABLES WHERE absent = 1", 1054),
        ("SHOW ENGINE INNODB STATUS", 1235),
        ("SHOW NONSENSE", 1064),
        ("SHOW TABLES extra", 1064),
    ],
)
def test_a_bad_show_is_refused(root, statement, code):
    assert root.code(statement) == code


@pytest.mark.parametrize(
    ("subject", "first"),
    [
        ("ENGINES", ["InnoDB"]),
        ("COLLATION WHERE Id = 255", ["utf8mb4_0900_ai_ci"]),
        ("CHARACTER SET LIKE 'LATIN1'", ["latin1"]),
        ("PLUGINS", ["caching_sha2_password", "mysql_native_password", "InnoDB"]),
        ("SCHEMAS", ["information_schema", "mysql", "performance_schema", "shop"]),
        ("TRIGGERS LIKE 'authors'", []),
        ("EVENTS", []),
        ("FUNCTION STATUS WHERE Db = 'shop'", []),
    ],
)
def test_the_server_lists_what_it_has(root, subject, first):
    assert root.column(f"SHOW {subject}") == first


def test_columns_carry_their_sizes_and_collations(root):
    assert root(
        """SELECT column_name, data_type, character_maximum_length, numeric_precision,
            numeric_scale, collation_name
        FROM information_schema.columns
        WHERE table_name = 'books' AND table_schema = DATABASE()
        ORDER BY ordinal_position LIMIT 3"""
    ) == [
        ("author_id", "bigint", None, 20, 0, None),
        ("price", "decimal", None, 6, 2, None),
        ("blurb", "text", 65535, None, None, "utf8mb4_0900_ai_ci"),
    ]


def test_constraints_can_be_joined(root):
    assert root(
        """SELECT k.column_name, k.referenced_table_name, r.unique_constraint_name, r.delete_rule
        FROM information_schema.key_column_usage k
        JOIN information_schema.referential_constraints r USING (constraint_schema, constraint_name)
        """
    ) == [("author_id", "authors", "PRIMARY", "CASCADE")]
    assert root(
        """SELECT c.constraint_name, check_clause
        FROM information_schema.check_constraints c, INFORMATION_SCHEMA.TABLE_CONSTRAINTS t
        WHERE c.constraint_name = t.constraint_name AND t.table_name = 'books'"""
    ) == [("books_chk_1", "(`price` >= 0)")]


def test_information_schema_follows_the_catalog(root):
    sql = "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'shop'"
    assert [root.value(sql) for _ in range(5)] == [3] * 5
    assert root("DROP TABLE books", sql) == [(2,)]


def test_a_broken_view_hides_no_other_columns(root):
    root("ALTER TABLE authors DROP COLUMN name")
    sql = "SELECT DISTINCT table_name FROM information_schema.columns WHERE table_schema = 'shop'"
    assert sorted(root.column(sql)) == ["authors", "books"]


@pytest.mark.parametrize(
    ("condition", "described"),
    [
        ("table_schema = DATABASE() AND table_name = 'books '", ["books"]),
        ("table_schema = 'shop' AND table_name = 'BOOKS'", []),
        ("table_schema = 'other'", []),
    ],
)
def test_only_the_table_that_is_asked_about_is_described(root, monkeypatch, condition, described):
    seen, place = set(), catalog_records._place
    monkeypatch.setattr(catalog_records, "_place", lambda each: seen.add(each.name) or place(each))
    sql = f"SELECT DISTINCT table_name FROM information_schema.columns WHERE {condition}"
    assert root.column(sql) == list(seen) == described


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_table_has_the_columns_that_it_describes(root, name):
    table = f"information_schema.{name}"
    assert root.headings(f"SELECT * FROM {table}") == root.column(f"DESCRIBE {table}")


def test_defaults_are_shown_as_values(root):
    root(
        """CREATE TABLE t (
            a VARBINARY(5) DEFAULT 'ab', b VARCHAR(5) DEFAULT 'NULL', c INT DEFAULT NULL,
            d INT DEFAULT -3, e CHAR(36) DEFAULT (uuid())
        )"""
    )
    assert [row[4] for row in root("DESCRIBE t")] == ["0x6162", "NULL", None, "-3", "uuid()"]


def test_a_dump_finds_no_tablespaces(root):
    assert (
        root(
            """SELECT logfile_group_name, file_name FROM information_schema.files
            WHERE file_type = 'UNDO LOG' AND logfile_group_name IN (
                SELECT DISTINCT logfile_group_name FROM information_schema.files
                WHERE file_type = 'DATAFILE' AND tablespace_name IN (
                    SELECT DISTINCT tablespace_name FROM information_schema.partitions
                    WHERE table_schema IN ('shop')))
            GROUP BY logfile_group_name, file_name ORDER BY logfile_group_name"""
        )
        == []
    )
