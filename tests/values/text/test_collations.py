import json
import subprocess
import sys
from hashlib import sha256
from itertools import pairwise
from random import Random

import pytest

from noria.errors import SqlError
from noria.values.text import patterns
from noria.values.text.collations import CHARSETS, COLLATIONS

COMMON = [f"utf8mb4_{name}_ci" for name in ("0900_ai", "general", "unicode", "unicode_520")]
# The other encodings of Unicode share their tables with utf8mb4.
DISTINCT = [
    collation
    for collation in COLLATIONS.values()
    if collation.charset not in ("binary", "ucs2", "utf16", "utf16le", "utf32", "utf8mb3")
]
SCRIPTS = [
    [chr(code) for code in range(*block)]
    for block in [
        *((0, 0x5C), (0x5D, 0x80), (0xA0, 0x250), (0x300, 0x30D), (0x370, 0x530), (0x590, 0x700)),
        *((0x1E00, 0x2200), (0x3000, 0x3100), (0x4E00, 0x5000), (0xAC00, 0xAD00)),
        (0x1F600, 0x1F610),
    ]
]


def words(collation, count):
    """Short, and from few letters at a time, so that many are equal or nearly so."""
    random, foreign = Random(collation.name), CHARSETS[collation.charset].foreign
    contractions = collation.weights.table.contractions if collation.weights else ()
    found = set()
    while len(found) < count:
        letters = random.choices(random.choice([*SCRIPTS, [*contractions, "c"]]), k=4)
        for _ in range(4):
            word = "".join(random.choices([*letters, *"aAh \t"], k=random.randint(0, 3)))
            found.add(foreign.sub("", word) if foreign else word)
    return sorted(sorted(found), key=collation.key)


def test_every_collation_compares_as_mysqls_does(mysql_server):
    with mysql_server.connect() as connection, connection.cursor() as cursor:
        for collation in DISTINCT:
            pairs = list(pairwise(words(collation, 150)))
            left, right = (
                f"CONVERT({name} USING {collation.charset}) COLLATE {collation.name}"
                for name in "ab"
            )
            cursor.execute(
                f"""SELECT STRCMP({left}, {right}), {left} LIKE {right} FROM JSON_TABLE(%s, '$[*]'
                COLUMNS (a VARCHAR(20) PATH '$[0]', b VARCHAR(20) PATH '$[1]')) AS pairs""",
                [json.dumps(pairs)],
            )
            for (a, b), expected in zip(pairs, cursor, strict=True):
                is_like = bool(patterns.matcher(b, "\\", collation.name)(a))
                got = -(collation.key(a) < collation.key(b)), is_like
                assert got == expected, (collation.name, a, b)


def test_stored_keys_do_not_change():
    digest = sha256()
    for collation in DISTINCT:
        foreign = CHARSETS[collation.charset].foreign
        text = "".join(["ch aa ", *(letter for script in SCRIPTS for letter in script[::29])])
        digest.update(collation.key(foreign.sub("", text) if foreign else text))
    assert digest.hexdigest()[:16] == "059a25e42ad778cf"


@pytest.mark.parametrize("name", COMMON)
@pytest.mark.parametrize(
    "filler",
    ["0", "0" * 300, "0" * 300 + "一" * 9, "一" * 300],
    ids=["short", "few", "some", "all"],
)
def test_like_gives_one_answer_however_long_and_foreign_the_text(name, filler):
    random, letters = Random(1), "eEéÉøoß’ sЖж😀😁\u212ak?？"
    for _ in range(400):
        text, word = ("".join(random.choices(letters, k=size)) for size in (6, 2))
        pattern = random.choice(["%{}{}%", "%{}_{}%", "%{}%{}"]).format(*word)
        matches = patterns.matcher(pattern, "\\", name)
        assert bool(matches(filler * 2 + text)) == bool(matches("00" + text)), (pattern, text)


@pytest.mark.parametrize(
    ("charset", "text"), [("gbk", "乗乣"), ("sjis", "表チ"), ("big5", "功亡"), ("cp932", "ソチ")]
)
def test_a_byte_inside_a_character_is_no_backslash_or_backtick(sql, charset, text):
    encoded = text.encode(CHARSETS[charset].codec)
    assert encoded[1::2] == b"\\`"
    sql(f"SET NAMES {charset}")
    statement = b"SELECT '%b' AS `%b`, '%b\\'' AS %b /* ' */" % (encoded[:2], *[encoded] * 3)
    result = sql.session.execute(statement)
    assert list(result.rows) == [(text[0], text + "'")]
    assert [column.name for column in result.columns] == [text, text]


def test_results_cannot_be_in_a_character_set_that_respells_ascii(sql):
    with pytest.raises(SqlError, match="can't be set"):
        sql("SET character_set_results = utf16")


def test_starting_reads_no_table():
    script = """import noria.cli.serve, noria.engine.database
import noria.values.text.text_tables as tables
noria.engine.database.Database(None)
assert tables.table.cache_info().currsize == 0"""
    subprocess.run([sys.executable, "-c", script], check=True)
