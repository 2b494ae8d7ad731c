"""A program that embeds Noria can use sqlglot too. Each test needs an interpreter of its own."""

import subprocess
import sys

import pytest

# With extension modules out of sight, sqlglot is imported as it is without sqlglotc.
HIDE_THE_COMPILED_MODULES = """
import sys
from importlib.machinery import FileFinder, SourceFileLoader

def source_only(path):
    if "sqlglot" not in path.split("/"):
        raise ImportError
    return FileFinder(path, (SourceFileLoader, [".py"]))

sys.path_hooks.insert(0, source_only)
import sqlglot.parser
assert sqlglot.parser.__file__.endswith(".py")
"""
USE_NORIA = """
import noria
with noria.connect(":memory:") as connection:
    assert connection.execute("SELECT IF(1 < 2, 3, 4)").fetchone()[0] == 3
"""
USE_SQLGLOT = """
import sqlglot
query = "SELECT IFNULL(a, 1) + 2 FROM t WHERE c < 3 LIMIT 10"
assert sqlglot.transpile(query, read="mysql", write="postgres") == [
    "SELECT COALESCE(a, 1) + 2 FROM t WHERE c < 3 LIMIT 10"
]
"""


@pytest.mark.parametrize(
    "steps",
    [
        (USE_NORIA, USE_SQLGLOT),
        (USE_SQLGLOT, USE_NORIA, USE_SQLGLOT),
        (HIDE_THE_COMPILED_MODULES, USE_NORIA, USE_SQLGLOT),
    ],
    ids=["noria first", "sqlglot first", "not compiled"],
)
def test_both_work_in_one_process(steps):
    subprocess.run([sys.executable, "-c", "".join(steps)], check=True)
