"""Parses the body of a trigger or a routine, and resolves its variables, labels and cursors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from noria.errors import ErrorKind
from noria.errors import programs as errors
from noria.errors.queries import TOO_COMPLEX
from noria.sql.commands import diagnostics, schema_elements, sessions, transactions, variables
from noria.sql.commands import program_syntax as syntax
from noria.sql.commands.caches import Subscribe
from noria.sql.commands.load_data import LoadData
from noria.sql.commands.program_syntax import ConditionKey, Step
from noria.sql.commands.schema_syntax import ColumnDefinition
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import CASE_VALUE, Scope
from noria.sql.parsing.statements import parse_statement
from noria.sql.parsing.syntax import SelectSyntax
from noria.sql.statements import Command

MAX_VARIABLES = 4096
DYNAMIC_SQL = sessions.Prepare, sessions.Execute, sessions.Deallocate

_Part = TypeVar("_Part", syntax.Sql, syntax.Expression)
_NOT_IN_PROGRAMS = {
    sessions.Use: "USE",
    transactions.LockTables: "LOCK",
    transactions.UnlockTables: "UNLOCK",
    LoadData: "LOAD DATA",
    Subscribe: "SUBSCRIBE",
}
_IMPLICIT_COMMITS = "CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "GRANT", "REVOKE"
_GIVE_ROWS = (
    *("SHOW", "EXPLAIN", "DESCRIBE", "DESC"),
    *("ANALYZE", "CHECK", "CHECKSUM", "OPTIMIZE", "REPAIR"),
)
_OTHER_KINDS_OF_SET = ("TRANSACTION", "PASSWORD", "ROLE", "DEFAULT", "GLOBAL", "SESSION", "LOCAL")


@dataclass(frozen=True, slots=True)
class _Names:
    """What can be named at some place in the body, besides variables. Keys are in lower case."""

    conditions: Mapping[str, ConditionKey] = field(default_factory=dict)
    cursors: Mapping[str, syntax.Sql] = field(default_factory=dict)
    labels: Mapping[str, tuple[int, bool]] = field(default_factory=dict)
    """With the label's number, and whether it is a loop's."""


class BodyParser:
    """`kind` is PROCEDURE, FUNCTION or TRIGGER. `timing` is a trigger's BEFORE or AFTER."""

    def __init__(
        self, parser: Parser, kind: str, parameters: Sequence[str] = (), timing: str = ""
    ) -> None:
        self._parser, self._kind = parser, kind
        self._fields = tuple(dict.fromkeys(self._row_fields())) if timing else ()
        names = [*parameters, *map(".".join, self._fields)]
        read_only = [
            slot for slot, (row, _) in enumerate(self._fields) if row == "OLD" or timing == "AFTER"
        ]
        slots = {name.lower(): slot for slot, name in enumerate(names)}
        self._scope = Scope(slots, frozenset(read_only))
        self._first_declared = len(names)
        self._declared: list[ColumnDefinition | None] = []
        self._names = _Names()
        self._labels = 0
        self._system_variables: set[str] = set()
        self._parts: list[syntax.Sql | syntax.Expression] = []
        self.has_return = False

    def parse(self) -> syntax.Body:
        scope, outside = self._scope, self._parser.source.scope
        start, step = self._parser.position, self._statement()
        self._parser.source.scope = outside
        named = frozenset([*self._system_variables, *self._parser.system_variables_since(start)])
        return syntax.Body(step, scope, self._fields, tuple(self._declared), named, (*self._parts,))

    def _row_fields(self) -> list[syntax.RowField]:
        tokens = [token.text for token in self._parser.tokens_ahead()]
        return [
            syntax.RowField(row.upper(), column.lower())
            for before, row, dot, column in zip(["", *tokens], tokens, tokens[1:], tokens[2:])  # noqa: B905
            if dot == "." != before and row.upper() in ("NEW", "OLD")
        ]

    def _statement(self) -> Step:
        parser = self._parser
        parser.source.scope = self._scope
        label = None
        if parser.at_name and parser.peek(1) == ":":
            label = parser.name()
            parser.expect(":")
        if label is not None or parser.at("BEGIN", "LOOP", "WHILE", "REPEAT"):
            return self._labelled(label)
        start = parser.position
        match word := parser.accept(*_STATEMENTS):
            case "IF" | "CASE":
                return self._branch(word)
            case "LEAVE" | "ITERATE":
                name = parser.name()
                number, is_loop = self._names.labels.get(name.lower(), (0, False))
                if not number or (word == "ITERATE" and not is_loop):
                    raise errors.NO_SUCH_LABEL(word, name)
                return syntax.Jump(number, repeats=word == "ITERATE")
            case "RETURN":
                if self._kind != "FUNCTION":
                    raise errors.RETURN_OUTSIDE_FUNCTION()
                self.has_return = True
                return syntax.Return(self._expression())
            case "OPEN":
                return syntax.OpenCursor(self._cursor())
            case "CLOSE":
                return syntax.CloseCursor(self._cursor())
            case "FETCH":
                parser.accept("NEXT FROM", "FROM")
                cursor = self._cursor()
                parser.expect("INTO")
                return syntax.FetchCursor(cursor, parser.separated(parser.local_variable))
            case "SIGNAL" | "RESIGNAL":
                command = diagnostics.signal(parser, self._names.conditions)
                return syntax.Sql(parser.text_since(start), self._scope, command)
            case "SET" if not parser.at(*_OTHER_KINDS_OF_SET) or parser.at_local_variable:
                steps = parser.separated(self._assignment)
                return steps[0] if len(steps) == 1 else syntax.Compound(steps)
        parser.position = start
        return self._sql()

    def _statements(self, *endings: str) -> tuple[Step, ...]:
        steps: list[Step] = []
        while not (steps and self._parser.at(*endings)):
            steps.append(self._statement())
            self._parser.expect_semicolon()
        return tuple(steps)

    def _expression(self) -> syntax.Expression:
        return self._noted(syntax.Expression(self._parser.expression_text(), self._scope))

    def _test(self, comparison: str = "") -> syntax.Expression:
        """A condition, as an expression that gives 1 or 0."""
        text = f"({comparison}({self._parser.expression_text()})) IS TRUE"
        return self._noted(syntax.Expression(text, self._scope))

    def _noted(self, part: _Part) -> _Part:
        self._parts.append(part)
        return part

    def _sql(self) -> syntax.Sql:
        parser, start = self._parser, self._parser.position
        if parser.at("DECLARE"):
            raise parser.error("DECLARE must come first in a BEGIN ... END")
        word, is_temporary = parser.keyword, parser.at("CREATE TEMPORARY", "DROP TEMPORARY")
        parsed = parse_statement(parser)
        if name := _NOT_IN_PROGRAMS.get(type(parsed)):
            raise errors.NOT_IN_PROGRAMS(name)
        if self._kind != "PROCEDURE":
            if isinstance(parsed, DYNAMIC_SQL):
                raise errors.NOT_IN_FUNCTIONS("Dynamic SQL")
            if word == "FLUSH":
                raise errors.NOT_IN_FUNCTIONS(word)
            commits = word in _IMPLICIT_COMMITS and not is_temporary
            if commits or isinstance(parsed, transactions.Begin | transactions.End):
                raise errors.COMMIT_IN_FUNCTION()
            if word in _GIVE_ROWS or (isinstance(parsed, SelectSyntax) and not parsed.into):
                raise errors.RESULT_SET_IN_FUNCTION(self._kind.lower())
        if isinstance(parsed, variables.Set):
            self._note_settings(parsed)
        # A prepared statement outlives the variables, and so cannot see them.
        scope = None if isinstance(parsed, DYNAMIC_SQL) else self._scope
        command = parsed if isinstance(parsed, Command) else None
        return self._noted(syntax.Sql(parser.text_since(start), scope, command))

    def _note_settings(self, command: variables.Set) -> None:
        for setting in command.settings:
            if isinstance(setting, variables.SetSystemVariable):
                if setting.name == "autocommit" and self._kind != "PROCEDURE":
                    raise errors.AUTOCOMMIT_IN_FUNCTION()
                self._system_variables.add(setting.name)

    def _assignment(self) -> Step:
        parser, start = self._parser, self._parser.position
        target = parser.user_variable() if parser.at("@") else parser.accept_local_variable()
        if target is None:
            command = variables.Set((variables.setting(parser, "SESSION"),))
            self._note_settings(command)
            return syntax.Sql("SET " + parser.text_since(start), self._scope, command)
        if isinstance(target, int) and target in self._scope.read_only:
            row = self._fields[target].row
            raise errors.ROW_IS_READ_ONLY(row, "after " if row == "NEW" else "")
        parser.expect("=", ":=")
        return syntax.Assign((target,), self._expression())

    def _cursor(self) -> syntax.Sql:
        if (name := self._parser.name()).lower() not in self._names.cursors:
            raise errors.NO_SUCH_CURSOR(name)
        return self._names.cursors[name.lower()]

    def _branch(self, word: str) -> Step:
        parser, scope, subject = self._parser, self._scope, None
        again = "ELSEIF" if word == "IF" else "WHEN"
        if word == "CASE" and not parser.accept("WHEN"):
            value = self._expression()
            subject = self._declare(CASE_VALUE, None), value
            parser.expect("WHEN")
        choices: list[tuple[syntax.Expression, Step]] = []
        while not choices or parser.accept(again):
            test = self._test("" if subject is None else f"`{CASE_VALUE}` = ")
            parser.expect("THEN")
            choices.append((test, syntax.Compound(self._statements(again, "ELSE", "END"))))
        otherwise = syntax.Compound(()) if word == "IF" else None
        if parser.accept("ELSE"):
            otherwise = syntax.Compound(self._statements("END"))
        parser.expect(f"END {word}")
        self._scope = scope
        return syntax.Branch(tuple(choices), otherwise, subject)

    def _labelled(self, label: str | None) -> Step:
        parser, names, scope = self._parser, self._names, self._scope
        word = parser.expect("BEGIN", "LOOP", "WHILE", "REPEAT")
        number = self._labels = self._labels + 1
        if label is not None:
            if label.lower() in names.labels:
                raise errors.LABEL_REDEFINED(label)
            labels = {**names.labels, label.lower(): (number, word != "BEGIN")}
            self._names = replace(names, labels=labels)
        step = self._block(number) if word == "BEGIN" else self._loop(number, word)
        if label is not None and parser.at_name and (end := parser.name()).lower() != label.lower():
            raise errors.LABEL_MISMATCH(end)
        self._names, self._scope = names, scope
        return step

    def _loop(self, label: int, word: str) -> Step:
        parser, only_while = self._parser, None
        if word == "WHILE":
            only_while = self._test()
            parser.expect("DO")
        body = syntax.Compound(self._statements("UNTIL" if word == "REPEAT" else "END"))
        until = self._test() if parser.accept("UNTIL") else None
        parser.expect(f"END {word}")
        return syntax.Loop(label, body, only_while, until)

    def _block(self, label: int) -> Step:
        parser = self._parser
        declarations, cursors = [], list[syntax.Sql]()
        handlers: dict[ConditionKey, syntax.Handler] = {}
        declared: set[tuple[int, str]] = set()

        def new_name(duplicate: ErrorKind) -> str:
            if (key := (duplicate.code, (name := parser.name()).lower())) in declared:
                raise duplicate(name)
            declared.add(key)
            return name

        while parser.accept("DECLARE"):
            parser.source.scope = self._scope
            if action := parser.accept("CONTINUE HANDLER FOR", "EXIT HANDLER FOR"):
                self._handler(action.startswith("EXIT"), handlers)
            elif parser.peek(1) == "CURSOR":
                if handlers:
                    raise errors.CURSOR_AFTER_HANDLER()
                cursors.append(self._declare_cursor(new_name(errors.DUPLICATE_CURSOR)))
            elif cursors or handlers:
                raise errors.VARIABLE_AFTER_CURSOR()
            elif parser.peek(1) == "CONDITION":
                name = new_name(errors.DUPLICATE_CONDITION).lower()
                parser.expect("CONDITION FOR")
                conditions = {**self._names.conditions, name: self._condition({})}
                self._names = replace(self._names, conditions=conditions)
            else:
                names = parser.separated(lambda: new_name(errors.DUPLICATE_VARIABLE))
                type = schema_elements.data_type(parser, names[0])
                value = self._expression() if parser.accept("DEFAULT") else None
                slots = tuple(self._declare(name, replace(type, name=name)) for name in names)
                declarations.append(syntax.Assign(slots, value))
            parser.expect_semicolon()
        steps = () if parser.at("END") else self._statements("END")
        parser.expect("END")
        return syntax.Compound(steps, label, tuple(declarations), tuple(cursors), handlers)

    def _declare(self, name: str, definition: ColumnDefinition | None) -> int:
        slot = self._first_declared + len(self._declared)
        if slot >= MAX_VARIABLES:
            raise TOO_COMPLEX(MAX_VARIABLES, "variables")
        self._declared.append(definition)
        self._scope = Scope({**self._scope.slots, name.lower(): slot}, self._scope.read_only)
        return slot

    def _declare_cursor(self, name: str) -> syntax.Sql:
        parser = self._parser
        parser.expect("CURSOR FOR")
        start = parser.position
        if parser.parse_select_statement(parser.parse_common_tables()).into:
            raise errors.CURSOR_WITH_INTO()
        cursor = self._noted(syntax.Sql(parser.text_since(start), self._scope))
        self._names = replace(self._names, cursors={**self._names.cursors, name.lower(): cursor})
        return cursor

    def _condition(self, conditions: Mapping[str, ConditionKey]) -> ConditionKey:
        if not self._parser.at_literal(int):
            return diagnostics.condition(self._parser, conditions)
        if not (code := self._parser.number()):
            raise errors.WRONG_CONDITION_VALUE(code)
        return code

    def _handler(self, exits: bool, handlers: dict[ConditionKey, syntax.Handler]) -> None:
        parser, names = self._parser, self._names
        keys = parser.separated(
            lambda: (
                parser.accept("SQLEXCEPTION", "SQLWARNING", "NOT FOUND")
                or self._condition(names.conditions)
            )
        )
        self._names = replace(names, labels={})  # a handler cannot jump into the block's own flow
        handler = syntax.Handler(exits, self._statement())
        self._names = names
        for key in keys:
            if key in handlers:
                raise errors.DUPLICATE_HANDLER()
            handlers[key] = handler


_STATEMENTS = (
    *("IF", "CASE", "LEAVE", "ITERATE", "RETURN", "OPEN", "CLOSE", "FETCH"),
    *("SIGNAL", "RESIGNAL", "SET"),
)
