"""Prints `docs/variables.md`."""

from noria.engine.variables.domains import SQL_MODES
from noria.engine.variables.table import VARIABLES, Variable, VariableEffect

_PAGE = """\
# Variables

<!-- Generated: python -m noria.engine.variables.reference > docs/variables.md -->

```sql
SET time_zone = '+02:00', @limit = 10;
SELECT @@time_zone, @@global.time_zone, @limit;
SHOW VARIABLES LIKE 'character%';
```

`SET` checks every value before it changes any. A number out of range becomes the nearest one in
range, with a warning. `DEFAULT` is the global value. `SET GLOBAL` needs the `SUPER` privilege,
applies to sessions that start later, and lasts until the server stops. A session takes its
character sets from the client, whatever the global values are. A variable that is not on this page
gives error 1193.

## Variables that take effect

{obeyed}

`noria_as_of` takes a time in the session's zone. It cannot be pointed at the past inside a
transaction.

## SQL modes

| Mode | Effect |
|---|---|
{modes}

## Read-only variables

{read_only}

## Variables with one value

`SET` accepts the value below, which describes what Noria does, and refuses others with error 1235.

{fixed}

## Variables with no effect

These tune machinery that Noria does not have. They are accepted and read back, because clients and
dumps set them. Idle connections stay open, unique keys are always checked, each commit is synced,
and every table is transactional.

{hints}
"""


def reference_page() -> str:
    return _PAGE.format(
        obeyed=_table(VariableEffect.OBEYED),
        read_only=_table(VariableEffect.READ_ONLY),
        fixed=_table(VariableEffect.FIXED),
        hints=", ".join(f"`{variable.name}`" for variable in _with(VariableEffect.HINT)) + ".",
        modes="\n".join(f"| `{mode}` | {effect} |" for mode, effect in SQL_MODES.items()),
    )


def _with(effect: VariableEffect) -> list[Variable]:
    return [variable for variable in VARIABLES.values() if variable.effect is effect]


def _table(effect: VariableEffect) -> str:
    rows = [
        ["Variable", "Scope", "Default" if effect is VariableEffect.OBEYED else "Value", "Meaning"]
    ]
    rows.append(["---"] * 4)
    rows += [[f"`{v.name}`", v.scope.value, _value(v), v.meaning] for v in _with(effect)]
    width = 3 if effect is VariableEffect.FIXED else 4
    return "\n".join(f"| {' | '.join(row[:width])} |" for row in rows)


def _value(variable: Variable) -> str:
    if variable.effect is VariableEffect.READ_ONLY and variable.meaning:
        return "varies"
    return f"`{'NULL' if variable.default is None else repr(variable.default)}`"


if __name__ == "__main__":
    print(reference_page(), end="")
