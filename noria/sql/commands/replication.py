"""What a follower asks of the Noria that it follows."""

from dataclasses import dataclass

from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class ReplicateCheckpoint(Command):
    pass


@dataclass(frozen=True, slots=True)
class ReplicatePosition(Command):
    reusable = True


@dataclass(frozen=True, slots=True)
class ReplicateAfter(Command):
    point: tuple[int, ...]
    """A commit, its time in microseconds, and its position in the log."""


@dataclass(frozen=True, slots=True)
class ReplicateIndex(Command):
    table_id: int
    slots: tuple[int, ...]


@parses("REPLICATE")
def _replicate(parser: Parser) -> Command:
    match parser.expect("CHECKPOINT", "POSITION", "AFTER", "INDEX"):
        case "CHECKPOINT":
            return ReplicateCheckpoint()
        case "POSITION":
            return ReplicatePosition()
        case "AFTER":
            return ReplicateAfter(parser.separated(parser.number))
    return ReplicateIndex(parser.number(), parser.parenthesized(parser.number))
