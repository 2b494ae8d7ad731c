"""SQL as a tree, which can be written with new literals, or more simply.

A fragment is a string, a list of fragments, or one of the classes here.
"""

import re
from dataclasses import dataclass

from noria.values.rendering import sql_literal


@dataclass(eq=False)
class Literal:
    """A place where each read puts one of the values, or an IN list of up to `most`."""

    values: list
    most: int = 1

    def draw(self, random):
        return random.choices(self.values, k=random.randint(1, self.most))


@dataclass(eq=False)
class Reducible:
    """Shrinking may put one of `simpler` in its place: the result stays determined."""

    current: object
    simpler: list


def optional(*parts):
    return Reducible(list(parts), [""])


def joined(separator, fragments):
    return [part for fragment in fragments for part in (separator, fragment)][1:]


def listed(fragments):
    """Separated by commas. Shrinking may drop any but the first."""
    first, *rest = fragments
    return [first, *(optional(", ", fragment) for fragment in rest)]


def fill(pattern, *fragments):
    """Like `str.format` with numbered fields."""
    pieces = re.split(r"\{(\d)\}", pattern)
    return [fragments[int(piece)] if i % 2 else piece for i, piece in enumerate(pieces)]


def substituted(fragment, old, new):
    match fragment:
        case str():
            return fragment.replace(old, new)
        case list():
            return [substituted(part, old, new) for part in fragment]
        case Reducible(current, simpler):
            return Reducible(*substituted([current, simpler], old, new))
    return fragment


def walk(fragment):
    """The literals and reducible parts, outermost first, each once."""
    seen, pending = set(), [fragment]
    while pending:
        match pending.pop():
            case list(parts):
                pending += reversed(parts)
            case Literal() | Reducible() as part if part not in seen:
                seen.add(part)
                yield part
                if isinstance(part, Reducible):
                    pending.append(part.current)


def render(fragment, literals, arguments=None):
    """With a list for `arguments`, literals are written as `?` and appended to it."""
    pieces, pending = [], [fragment]
    while pending:
        match pending.pop():
            case str(text):
                pieces.append(text)
            case list(parts):
                pending += reversed(parts)
            case Reducible(current):
                pending.append(current)
            case literal if arguments is None:
                pieces.append(", ".join(map(sql_literal, literals[literal])))
            case literal:
                arguments += literals[literal]
                pieces.append(", ".join("?" * len(literals[literal])))
    return "".join(pieces)
