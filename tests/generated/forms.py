"""The functions and aggregates that queries are made of, as tables.

A form is its result's family, a pattern (see `fill`), and its arguments' families. The family
`shown` is for values that are only displayed: inexact ones, or those of a type not listed here.
No form that reads a caseless text tells two equal spellings apart.
"""

from tests.generated.schemas import NUMBERS, PLAIN, SORTABLE, TEXTS


def _forms(families, *rows):
    """Each row for each family, which `*` stands for."""
    return [
        (result.replace("*", family), pattern, arguments.replace("*", family).split())
        for family in families
        for result, pattern, arguments in rows
    ]


FUNCTIONS = [
    *_forms(
        PLAIN,
        ("*", "COALESCE({0}, {1})", "* *"),
        ("*", "IFNULL({0}, {1})", "* *"),
        ("*", "NULLIF({0}, {1})", "* *"),
    ),
    *_forms(
        ["int", "decimal", "double"],
        ("*", "({0} + {1})", "* *"),
        ("*", "({0} - {1})", "* *"),
        ("*", "ABS({0})", "*"),
        ("*", "GREATEST({0}, {1})", "* *"),
        ("*", "LEAST({0}, {1})", "* *"),
        ("int", "SIGN({0})", "*"),
        ("shown", "({0} / {1})", "* int"),
    ),
    *_forms(
        ["int"],
        ("int", "({0} * {1})", "int int"),
        ("int", "({0} % 2)", "int"),
        ("int", "({0} DIV {1})", "int int"),
        ("int", "(-({0}))", "int"),
        ("int", "CASE {0} WHEN {1} THEN {2} ELSE 0 END", "int int int"),
        ("unsigned", "({0} & 3)", "int"),
        ("decimal", "({0} * 0.5)", "int"),
        ("decimal", "CAST({0} AS DECIMAL(12,2))", "int"),
        ("digits", "CAST({0} AS CHAR)", "int"),
        ("shown", "SQRT({0})", "int"),
    ),
    *_forms(
        ["decimal"],
        ("decimal", "ROUND({0}, 1)", "*"),
        ("decimal", "TRUNCATE({0}, 1)", "*"),
        ("decimal", "({0} + {1})", "* int"),
        ("int", "FLOOR({0})", "*"),
        ("int", "CEILING({0})", "*"),
    ),
    *_forms(["unsigned", "year", "bit"], ("int", "CAST({0} AS SIGNED)", "*")),
    *_forms(
        TEXTS,
        ("*", "CONCAT({0}, {1})", "* *"),
        ("*", "CONCAT_WS('-', {0}, {1})", "* *"),
        ("*", "UPPER({0})", "*"),
        ("*", "LOWER({0})", "*"),
        ("*", "LEFT({0}, {1})", "* int"),
        ("*", "SUBSTRING({0}, 2)", "*"),
        ("*", "REVERSE({0})", "*"),
        ("*", "LPAD({0}, 3, 'b')", "*"),
        ("int", "CHAR_LENGTH({0})", "*"),
        ("int", "STRCMP({0}, {1})", "* *"),
    ),
    *_forms(
        ["exact"],
        ("*", "REPLACE({0}, 'a', 'c')", "*"),
        ("*", "TRIM(LEADING 'a' FROM {0})", "*"),
        ("int", "LOCATE('b', {0})", "*"),
        ("int", "({0} REGEXP '^a')", "*"),
    ),
    *_forms(["exact", "binary"], ("int", "LENGTH({0})", "*"), ("shown", "HEX({0})", "*")),
    *_forms(["digits"], ("double", "({0} + 0)", "*")),
    *_forms(
        ["date", "datetime"],
        ("*", "({0} + INTERVAL {1} DAY)", "* int"),
        ("*", "DATE_SUB({0}, INTERVAL 1 MONTH)", "*"),
        ("date", "DATE({0})", "*"),
        ("date", "LAST_DAY({0})", "*"),
        ("unsigned", "YEAR({0})", "*"),
        ("int", "MONTH({0})", "*"),
        ("int", "DAYOFWEEK({0})", "*"),
        ("int", "DATEDIFF({0}, {1})", "* *"),
        ("int", "TIMESTAMPDIFF(DAY, {0}, {1})", "* *"),
        ("shown", "DATE_FORMAT({0}, '%Y/%m %H')", "*"),
    ),
    *_forms(["time", "datetime"], ("int", "HOUR({0})", "*")),
    *_forms(["enum"], ("double", "({0} + 0e0)", "*"), ("shown", "CONCAT({0}, '!')", "*")),
    *_forms(["set"], ("int", "(FIND_IN_SET('y', {0}) > 0)", "*")),
    *_forms(
        ["json"],
        ("int", "JSON_LENGTH({0})", "*"),
        ("int", "JSON_CONTAINS_PATH({0}, 'one', '$.b')", "*"),
        ("int", "CAST({0}->>'$.a' AS SIGNED)", "*"),
        ("shown", "JSON_EXTRACT({0}, '$.b')", "*"),
    ),
]

WINDOW_AGGREGATES = [
    *_forms(["int"], ("int", "COUNT(*)", ""), ("int", "COUNT({0})", "*")),
    *_forms(["int", "unsigned", "decimal"], ("decimal", "SUM({0})", "*")),
    *_forms(["double"], ("double", "SUM({0})", "*")),
    *_forms(NUMBERS, ("shown", "AVG({0})", "*")),
    *_forms(PLAIN, ("*", "MIN({0})", "*"), ("*", "MAX({0})", "*")),
]

AGGREGATES = [
    *WINDOW_AGGREGATES * 3,
    *_forms(SORTABLE, ("int", "COUNT({0})", "*"), ("int", "COUNT(DISTINCT {0})", "*")),
    *_forms(
        ["int", "decimal"],
        ("decimal", "SUM(DISTINCT {0})", "*"),
        ("shown", "AVG(DISTINCT {0})", "*"),
        ("int", "COUNT(DISTINCT {0}, {1})", "* int"),
        *(
            ("shown", name + "({0})", "*")
            for name in ("STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP")
        ),
    ),
    *_forms(
        ["int"],
        *(("unsigned", name + "({0})", "*") for name in ("BIT_AND", "BIT_OR", "BIT_XOR")),
        # The order of a JSON aggregate is not determined, but its size is.
        ("int", "JSON_LENGTH(JSON_ARRAYAGG({0}))", "*"),
        ("int", "JSON_LENGTH(JSON_OBJECTAGG(IFNULL({0}, 9), 1))", "*"),
    ),
    # Both servers cut the text at group_concat_max_len, which the start of it does not show.
    *_forms(
        ["int", "exact", "date"],
        ("shown", "LEFT(GROUP_CONCAT({0} ORDER BY {0}), 60)", "*"),
        ("shown", "GROUP_CONCAT(DISTINCT {0} ORDER BY {0} DESC SEPARATOR '|')", "*"),
    ),
]

# A literal of these families has the family's type. Others would be read as plain strings.
TYPED_LITERALS = {"date": "DATE", "datetime": "DATETIME", "time": "TIME"}
PATTERNS = ["a%", "A%", "%b", "_", "a_", "%", "b%", "%a%", "ab", ""]
