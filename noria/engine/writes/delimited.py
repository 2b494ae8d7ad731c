"""Reading the rows of a delimited file by MySQL's rules, as its text arrives."""

import re
from collections.abc import Container, Iterator

from noria.errors import writes as errors
from noria.sql.commands.load_data import FileFormat

MAX_ROW_LENGTH = 64 << 20

_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
_BREAK = re.compile("[\r\n]")

Fields = list[str | None]


class DelimitedReader:
    """Where lines end with a line feed, a carriage return before it belongs to the ending.

    In one of the `binary` fields it is data, unless a skipped header ends with one too.
    """

    def __init__(self, format: FileFormat, binary: Container[int] = ()) -> None:
        self._format, self._binary = format, binary
        self._quote = format.quote
        self._escape = "" if format.escape == format.quote else format.escape
        self._drops_return = format.line_end == "\n"
        quote, escape = re.escape(self._quote), re.escape(self._escape)
        line_end = r"\r?\n" if self._drops_return else re.escape(format.line_end)
        end = rf"{line_end}|{re.escape(format.field_end)}|\Z"
        escaped = f"{escape}.|" if escape else ""
        starts = re.escape(format.field_end[0] + format.line_end[0]) + r"\r" + escape
        self._bare = re.compile(rf"((?:[^{starts}]++|{escaped}(?!{end}).)*+)({end})", re.DOTALL)
        self._quoted = re.compile(
            rf"{quote}((?:[^{quote}{escape}]++|{escaped}{quote}{quote}|{quote}(?!{end}))*+)"
            rf"{quote}({end})"
            if quote
            else "",
            re.DOTALL,
        )
        self._in_bare = re.compile(f"{escape}(.)" if escape else "(?!)", re.DOTALL)
        self._in_quoted = re.compile(f"{self._in_bare.pattern}|{quote}({quote})", re.DOTALL)

    def rows(self, chunks: Iterator[str], skipped: int = 0) -> Iterator[tuple[int, Fields]]:
        """Each with the line that it starts on. A line of nothing but separators has no fields.

        The first `skipped` rows need no prefix.
        """
        text, position, finished, number, line = "", 0, False, 1, 1
        line_break = "\n" if "\n" in self._format.line_end else self._format.line_end
        while position < len(text) or not finished:
            if finished and number == 1:
                self._check_line_ends(text)
            row = self._row(text, position, finished, number > skipped)
            end = len(text) if row is None else row[1]
            if end - position > MAX_ROW_LENGTH and self._is_too_long(text[position:end]):
                raise errors.LINE_TOO_LONG(line, MAX_ROW_LENGTH)
            if row is not None:
                if number <= skipped:
                    self._check_header(text[position:end])
                if row[0] is not None:
                    number += 1
                    yield line, row[0]
                line += text.count(line_break, position, end)
                position = end
            elif finished:
                raise errors.UNCLOSED_QUOTE(line)
            else:
                text, finished = _extend(text[position:], chunks)
                position = 0

    def _is_too_long(self, line: str) -> bool:
        return len(line.removesuffix(self._format.line_end)) > MAX_ROW_LENGTH

    def _check_line_ends(self, text: str) -> None:
        """A file whose lines end some other way would be read as one row."""
        line_end = self._format.line_end
        if line_end in ("\n", "\r\n") and line_end not in text and _BREAK.search(text.rstrip()):
            raise errors.OTHER_LINE_ENDS(line_end)

    def _check_header(self, line: str) -> None:
        """Lines that end some other way would be skipped along with it."""
        if self._format.line_end in ("\n", "\r\n") and "\r" in line.rstrip().replace("\r\n", ""):
            raise errors.OTHER_LINE_ENDS(self._format.line_end)
        if line.endswith("\r\n"):
            self._binary = ()

    def _row(
        self, text: str, start: int, finished: bool, prefixed: bool
    ) -> tuple[Fields | None, int] | None:
        """The fields and where the next row starts, or None if more text is needed."""
        format = self._format
        end = text.find(format.line_end, start)
        if end < 0:
            if not finished:
                return None
            end = len(text)
        following = end + len(format.line_end)
        if prefixed and format.line_start:
            start = text.find(format.line_start, start, end)
            if start < 0:
                return None, following
            start += len(format.line_start)
        line = text[start:end]
        if (self._quote and (self._quote in line or "NULL" in line)) or (
            self._escape and self._escape in line
        ):
            return self._escaped_row(text, start, finished)
        fields: Fields = [*line.split(format.field_end)]
        if self._drops_return and len(fields) - 1 not in self._binary and line.endswith("\r"):
            fields = [*line[:-1].split(format.field_end)]
        return fields if any(fields) else [], following

    def _escaped_row(self, text: str, position: int, finished: bool) -> tuple[Fields, int] | None:
        fields: Fields = []
        while True:
            quoted = self._quote and text.startswith(self._quote, position)
            match = (self._quoted if quoted else self._bare).match(text, position)
            if match is None or not (match[2] or finished):
                return None
            value, position = match[1], match.end()
            if self._escape and value == self._escape + "N":
                fields.append(None)
            elif quoted:
                fields.append(self._in_quoted.sub(self._unescape, value))
            elif self._quote and value == "NULL":
                fields.append(None)
            else:
                if match[2] == "\r\n" and self._drops_return and len(fields) in self._binary:
                    value += "\r"
                fields.append(self._in_bare.sub(self._unescape, value))
            if match[2] != self._format.field_end:
                return fields, position

    @staticmethod
    def _unescape(match: re.Match[str]) -> str:
        character = match[match.lastindex or 0]
        return _ESCAPED.get(character, character)


def _extend(text: str, chunks: Iterator[str]) -> tuple[str, bool]:
    """At least double the text, so that a long row is not parsed over and over."""
    pieces, added = [text], 0
    for chunk in chunks:
        pieces.append(chunk)
        added += len(chunk)
        if added > len(text):
            return "".join(pieces), False
    return "".join(pieces), True
