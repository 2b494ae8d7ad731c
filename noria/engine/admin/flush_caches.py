"""FLUSH CACHES: empty every view. The views themselves stay."""

from dataclasses import dataclass

from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command, RequiredPrivilege


@dataclass(frozen=True, slots=True)
class FlushCaches(Command):
    pass


@parses("FLUSH CACHES")
def _parse(parser: Parser) -> Command:
    return FlushCaches()


@run_command.register
def _run(command: FlushCaches, session: SessionState) -> Result:
    session.shared.accounts.check(session.account, RequiredPrivilege("RELOAD", "", ""))
    session.shared.graph.flush()
    return Done()
