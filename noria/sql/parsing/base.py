"""The first layer over sqlglot's parser: keywords, names, literals, lists and errors.

sqlglot reads many dialects and forgives much, so we keep its trees and override each method that
would accept what MySQL refuses. Methods named `_parse_...` that are not defined here are its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import sqlglot.parser
from sqlglot import Dialect, exp
from sqlglot.tokenizer_core import Token

from noria.errors import SqlError
from noria.errors.programs import UNDECLARED_VARIABLE
from noria.sql.names import TableName
from noria.sql.parsing.keywords import RESERVED
from noria.sql.parsing.lexer import END, NAMES, tokenize
from noria.sql.parsing.source import Literal, Source
from noria.values.coercion.casts import BitBytes, HexBytes
from noria.values.types import Value

T = TypeVar("T")
STRINGS = (str, bytes)
"""After SET NAMES binary a string is bytes, also where it is a name or an option."""
_DIALECT = Dialect()


def _load_sqlglot_parser() -> Any:
    """A private copy, from its Python source: the compiled class cannot be subclassed."""
    path = Path(sqlglot.parser.__file__).with_name("parser.py")
    spec = spec_from_file_location(f"{__name__}.sqlglot_parser", path)
    assert spec is not None and spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Parser


if TYPE_CHECKING:
    from sqlglot.parser import Parser as SqlglotParser
else:
    SqlglotParser = _load_sqlglot_parser()


class BaseParser(SqlglotParser, ABC):
    """A phrase is one or more keywords in upper case, as in `accept("IF NOT EXISTS")`."""

    keyword: str
    """That of the next token. `lexer.tokenize` says what it can be."""

    def __init__(self, source: Source) -> None:
        super().__init__(dialect=_DIALECT)
        self.source = source
        self._tokens, self._keywords = tokenize(source)
        self._advance(0)

    @abstractmethod
    def parse_expression(self, above: int = 0) -> exp.Expr:
        """Takes only the operators whose precedence is higher than `above`."""

    # Moving through the tokens

    def _advance(self, times: int = 1) -> None:
        index = self._index = self._index + times
        self._prev, self._curr = self._tokens[index - 1], self._tokens[index]
        self.keyword = self._keywords[index]

    def advance(self) -> Token:
        """Takes the next token, whatever it is."""
        if self.at_end:
            raise self.error("the statement ends too soon")
        self._advance()
        return self._prev

    @property
    def position(self) -> int:
        """The number of tokens taken. Assign an earlier one to go back."""
        return self._index

    @position.setter
    def position(self, position: int) -> None:
        self._retreat(position)

    @property
    def at_end(self) -> bool:
        return self.keyword == END

    def peek(self, ahead: int) -> str:
        """The keyword of a later token, or with -1 that of the one just taken."""
        return self._keywords[self._index + ahead]

    def at(self, *phrases: str) -> str | None:
        """The first of the phrases that comes next."""
        keyword, index = self.keyword, self._index
        for phrase in phrases:
            if phrase == keyword:
                return phrase
            if " " in phrase and phrase.startswith(keyword):
                words = phrase.split()
                if self._keywords[index : index + len(words)] == words:
                    return phrase
        return None

    def accept(self, *phrases: str) -> str | None:
        """Takes the first of the phrases that comes next, and returns it."""
        if phrase := self.at(*phrases):
            self._advance(phrase.count(" ") + 1)
        return phrase

    def expect(self, *phrases: str, what: str = "") -> str:
        """`what` describes the phrases in an error, if they are too many to list."""
        if phrase := self.accept(*phrases):
            return phrase
        # The error is at the first word that fits no phrase.
        rests = [phrase.split() for phrase in phrases]
        while begun := [words[1:] for words in rests if words[0] == self.keyword]:
            rests = begun
            self._advance()
        raise self.error("expected " + (what or " or ".join(map(" ".join, rests))))

    def expect_end(self) -> None:
        """Of the whole text, so that a second statement is an error too."""
        if self._curr:
            self.accept(END)
            raise self.error("unexpected text")

    def expect_semicolon(self) -> None:
        """Between the statements of a stored program. The end of the text will not do."""
        if not (self._curr and self.accept(END)):
            raise self.error("expected ;")

    def tokens_ahead(self) -> list[Token]:
        return self._tokens[self._index :]

    # What has been taken

    def semicolons_taken(self) -> int:
        return self._keywords[: self._index].count(END)

    def system_variables_since(self, position: int) -> list[str]:
        """Their names, without `@@` or a scope."""
        taken = range(position, self._index)
        return [
            self._tokens[at].text.rpartition(".")[2] for at in taken if self._keywords[at] == "@@"
        ]

    def tokens_since(self, position: int) -> list[Token]:
        return self._tokens[position : self._index]

    def span_since(self, position: int) -> tuple[int, int]:
        """Where those tokens start and end in the source."""
        return self._tokens[position].start, self._prev.end + 1

    def text_since(self, position: int) -> str:
        return self.source.original(*self.span_since(position), errors="strict")

    def expression_text(self) -> str:
        """Parses an expression, and gives it as it was written, to be bound when it is run."""
        start = self._index
        self.parse_expression()
        return self.text_since(start)

    # Errors

    def error(self, cause: str) -> SqlError:
        """A syntax error at the next token: `raise parser.error("expected a name")`."""
        return self.source.error(cause, self._curr.start)

    def raise_error(self, message: str, *_: Any, **__: Any) -> NoReturn:
        raise self.error(message.replace("Expecting", "expected"))

    def expression(self, instance: T, *_: Any, **__: Any) -> T:
        """sqlglot would give each new node its comments and validate it, which takes time."""
        return instance

    # Names

    @property
    def at_name(self) -> bool:
        return self._curr.token_type in NAMES

    def name(self) -> str:
        """In a query, where a reserved word must be quoted to be a name."""
        if self._curr.token_type not in NAMES:
            raise self.error("expected a name")
        self._advance()
        return self._prev.text

    def dotted_name(self, most_parts: int) -> tuple[str, ...]:
        """It stops before a closing `.*`."""
        parts = [self.name()]
        while self.keyword == "." and len(parts) < most_parts and self.peek(1) != "*":
            self._advance()
            parts.append(self.name())
        return tuple(parts)

    def _parse_id_var(self, *_: Any, **__: Any) -> exp.Identifier:
        return exp.Identifier(this=self.name())

    def identifier(self) -> str:
        """In a command, where any word is a name: other versions reserve other words."""
        return self.advance().text if self.keyword in RESERVED else self.name()

    def table_name(self) -> TableName:
        name = self.identifier()
        return TableName(name, self.identifier()) if self.accept(".") else TableName(None, name)

    def name_or_string(self) -> str:
        """As character sets, users and engines may be written."""
        return self.string() if self.keyword == "?" else self.identifier()

    def user_variable(self) -> str:
        self.expect("@", what="a user variable")
        return self._prev.text.lower()

    def accept_local_variable(self) -> int | None:
        """Takes a stored program's variable, or a trigger's NEW.x or OLD.x, and gives its slot."""
        if self.source.scope is None or not self.at_name:
            return None
        start = self._index
        if (slot := self.source.scope.slots.get(".".join(self.dotted_name(2)).lower())) is None:
            self.position = start
        return slot

    @property
    def at_local_variable(self) -> bool:
        start, slot = self._index, self.accept_local_variable()
        self.position = start
        return slot is not None

    def local_variable(self) -> int:
        if self.peek(1) == "." or (slot := self.accept_local_variable()) is None:
            raise UNDECLARED_VARIABLE(self.name())
        return slot

    def variable(self) -> str | int:
        """The name of a user variable, or the slot of a local one."""
        return self.local_variable() if self.at_name else self.user_variable()

    # Literals

    def peek_literal(self, ahead: int = 0) -> Literal | None:
        return self.source.literals.get(self._tokens[self._index + ahead].start)

    def at_literal(self, *types: type) -> bool:
        literal = self.peek_literal()
        return literal is not None and literal.value_type in types

    def literal(self, *types: type) -> Literal:
        """Takes a literal. If types are given, its value must have one of them."""
        literal = self.peek_literal()
        if literal is None or (types and literal.value_type not in types):
            raise self.error("expected a string" if str in types else "expected a whole number")
        self._advance()
        return literal

    def accept_list(self, kind: type) -> Literal | None:
        """Takes the `(?)` that stands for the whole list after IN (a tuple) or VALUES (a list)."""
        literal = self.peek_literal(1)
        if literal is None or literal.value_type is not kind:
            return None
        self._advance(3)
        return literal

    def value(self, *types: type) -> Value:
        """Takes a literal that is part of the syntax, and so cannot be a parameter."""
        return self.literal(*types).pin()

    def string(self) -> str:
        return self.literal(*STRINGS).pin_text()

    def string_or_bits(self) -> str:
        """A separator or an ENUM's member, which may also be written as 0x2c or b'101100'."""
        return self.literal(*STRINGS, HexBytes, BitBytes).pin_text()

    def number(self) -> int:
        """A whole number with no sign."""
        return int(self.value(int))

    # Lists

    def separated(self, item: Callable[[], T]) -> tuple[T, ...]:
        """One or more items, with commas between."""
        items = [item()]
        while self.keyword == ",":
            self._advance()
            items.append(item())
        return tuple(items)

    def parenthesized(self, item: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = self.separated(item)
        self.expect(")")
        return items
