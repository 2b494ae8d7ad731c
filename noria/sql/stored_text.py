"""The text that the catalog keeps for views, checks, defaults and generated columns.

It is always read in the default SQL mode. It is the user's own text, edited at the places that its
tokens and its tree give. In a table's expressions, each column is in backticks and unqualified.
"""

import re
from collections.abc import Iterable, Mapping

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from noria.errors import NOT_SUPPORTED
from noria.sql.names import quote_name
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_expression

Edits = Mapping[tuple[int, int], str]
"""New text, by the span of the source that it replaces."""

_SPACE = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`)|(?:\s|/\*.*?\*/)+""", re.DOTALL | re.ASCII
)
"""A quoted text, which is kept, or a run of spaces and hints. Lists of literals have spaces too."""


def stored_expression(parser: Parser, above: int = 0) -> str:
    """Parses an expression of a table. SHOW CREATE TABLE will print it on one line."""
    start = parser.position
    edits = _column_edits(parser.parse_expression(above), {})
    text = in_default_mode(parser.source, parser.tokens_since(start), edits)
    return _SPACE.sub(lambda match: match[1] or " ", text)


def columns_in(text: str) -> set[str]:
    """In lower case."""
    columns = parse_expression(Source.of_text(text)).find_all(exp.Column)
    return {column.args["parts"][-1].lower() for column in columns}


def with_columns_renamed(text: str, new_names: Mapping[str, str]) -> str:
    """`new_names` is keyed by the old ones, in lower case."""
    if not new_names:
        return text
    source = Source.of_text(text)
    return _edited(source, 0, len(source.text), _column_edits(parse_expression(source), new_names))


def _column_edits(tree: exp.Expr, new_names: Mapping[str, str]) -> Edits:
    names = {node.meta["span"]: node.args["parts"][-1] for node in tree.find_all(exp.Column)}
    return {span: quote_name(new_names.get(name.lower(), name)) for span, name in names.items()}


def in_default_mode(source: Source, tokens: list[Token], edits: Edits) -> str:
    """The text of these tokens, edited, and respelled so that the default mode reads it alike."""
    respelled = {}
    for token in tokens:
        if source.text.startswith("||", token.start) and "PIPES_AS_CONCAT" in source.sql_mode:
            raise NOT_SUPPORTED("|| as concatenation in a definition; write CONCAT()")
        if source.text[token.start] == '"':
            respelled[token.start, token.end + 1] = quote_name(token.text)
    return _edited(source, tokens[0].start, tokens[-1].end + 1, {**respelled, **edits})


def _edited(source: Source, start: int, end: int, edits: Edits) -> str:
    pieces: list[str | int] = []
    # Of two edits that start together, the longer holds the other.
    for first, last in sorted(edits, key=lambda span: (span[0], -span[1])):
        if first >= start:
            pieces += *source.pieces(start, first), edits[first, last]
            start = last
    return "".join(_spelled(source, [*pieces, *source.pieces(start, end)]))


def _spelled(source: Source, pieces: list[str | int]) -> Iterable[str]:
    backslash = "\\" if source.reader.splitter.escapes else "\\\\"
    for piece in pieces:
        text = source.spell([piece], errors="strict")
        yield text if isinstance(piece, str) else text.replace("\\", backslash)
