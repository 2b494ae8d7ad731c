"""Writes docs/functions.md: `python -m noria.values.function_reference > docs/functions.md`."""

import ast
from collections.abc import Iterator
from pathlib import Path

from noria.values import functions
from noria.values.aggregation.windows import WINDOW_FUNCTIONS
from noria.values.functions.registry import FUNCTIONS, MANY

_SECTIONS = {
    "Strings": ("strings", "searching"),
    "Regular expressions": ("regexp",),
    "Numbers": ("numbers",),
    "Dates and times": ("clocks", "dates", "date_arithmetic"),
    "JSON": ("json", "json_changes"),
    "Geometries": ("spatial",),
    "Encodings and digests": ("encodings", "hashing", "encryption"),
    "Addresses and UUIDs": ("identifiers",),
    "Locks and others": ("session", "miscellaneous"),
}
_INTRODUCTION = """\
# Functions

These behave as in MySQL 8.4, except as [the last section](#differences-from-mysql) says. A NULL
argument gives NULL unless the description says otherwise. Noria also has the operators, `CAST`,
`CASE`, `IF`, `IFNULL`, `COALESCE`, `NULLIF`, `GREATEST`, `LEAST` and the aggregates.

This page is generated: `python -m noria.values.function_reference > docs/functions.md`.
"""
_DIFFERENCES = """\
## Differences from MySQL

| Subject | In Noria |
|---|---|
| Not built | Other spatial functions; XML and replication functions, `LOAD_FILE`, \
`BENCHMARK`, `JSON_SCHEMA_VALID` and `JSON_STORAGE_FREE`. |
| Formats of dates | One of over 4,096 characters fails with error 1210. |
| `block_encryption_mode` | The `cfb1` modes give error 1235 when they are used. |
| Time zones | Named zones need no tables. `SYSTEM` is UTC. |
| Regular expressions | The engine is Python's `regex`, not ICU. A call that runs for 0.75 s \
fails with error 3699. |
| `WEIGHT_STRING` | Under `big5_chinese_ci` it sorts as `ORDER BY` does, and not by strokes. |
"""


def described(module: str) -> Iterator[tuple[list[str], str]]:
    """The SQL names and the docstring of each public function that a module registers."""
    source = Path(functions.__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            calls = [each for each in node.decorator_list if isinstance(each, ast.Call)]
            names = [ast.literal_eval(name) for each in calls for name in each.args]
            if names:
                yield names, ast.get_docstring(node) or ""


def _row(names: list[str], arity: tuple[int, int], description: str) -> str:
    least, most = arity
    count = least if least == most else f"{least} or more" if most == MANY else f"{least} to {most}"
    return f"| {', '.join(f'`{name}`' for name in names)} | {count} | {description} |"


def _written_arity(name: str) -> tuple[int, int]:
    least, most = FUNCTIONS[name].arity
    return (least - 1, most - 1) if functions.needs(name) else (least, most)


def _section(title: str, rows: list[str]) -> str:
    heading = [f"## {title}", "", "| Function | Arguments | Result |", "|---|---|---|"]
    return "\n".join([*heading, *sorted(rows), ""])


def page() -> str:
    sections = [_INTRODUCTION]
    for title, modules in _SECTIONS.items():
        entries = [entry for module in modules for entry in described(module)]
        rows = [_row(names, _written_arity(names[0]), text) for names, text in entries]
        sections.append(_section(title, rows))
    rows = [_row([name], arity, text) for name, (arity, text) in WINDOW_FUNCTIONS.items()]
    sections.append(_section("Window functions", rows))
    sections.append("Aggregates other than `GROUP_CONCAT` take `OVER` too, with ROWS or RANGE.\n")
    return "\n".join([*sections, _DIFFERENCES])


if __name__ == "__main__":
    print(page(), end="")
