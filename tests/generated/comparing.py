"""Runs a scenario on Noria, in this process, and on MySQL."""

import logging
import math
import re
import traceback
import unicodedata
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from unittest.mock import patch
from uuid import uuid4

import pymysql
from pymysql.constants import FIELD_TYPE

from noria.engine.database import Database
from noria.engine.results import Done
from noria.errors import SqlError
from noria.values.rendering import text_renderer
from tests.generated.mysql_bugs import opening_handlers
from tests.generated.scenarios import EVICT, UPKEEP, Step
from tests.inline import Inline

_OPTIMIZATIONS = """
    condition_fanout_filter derived_condition_pushdown derived_merge index_condition_pushdown
    hash_set_operations index_merge materialization semijoin skip_scan use_index_extensions
"""
_SETTINGS = "SET time_zone = '+00:00', max_execution_time = 10000"
_TIMED_OUT = 3024
_DOUBLES = FIELD_TYPE.DOUBLE, FIELD_TYPE.FLOAT
_WRITE = re.compile("INSERT|REPLACE|UPDATE|DELETE")
# Errors that one row of a write can cause, and that the next may not.
_ERRORS_OF_A_ROW = {1048, 1062, 1264, 1265, 1292, 1365, 1366, 1406, 1451, 1452, 1690, 3140, 3819}
_ALIASED_TABLE = re.compile(r"\bt\d+ x\d+\b")
_ROUTES = {"miss": "first-cached", "hit": "maintained"}


@dataclass(frozen=True)
class Failure:
    kind: object
    """An error number, or the place where an exception was raised."""
    message: str


@dataclass(frozen=True)
class Written:
    affected: int
    insert_id: int


@dataclass(frozen=True)
class Difference:
    step: Step
    position: int
    got: object
    expected: object
    route: str | None

    @property
    def kind(self):
        if isinstance(self.got, Failure):
            return f"error {self.got.kind}"
        if isinstance(self.expected, Failure):
            return f"no error {self.expected.kind}"
        return "wrong rows" if self.step.query else "wrong write"


class Double(str):
    """A double, as the text that is sent."""


class Oracle:
    """Gives rows as the text that is sent."""

    def __init__(self, server):
        self._server, self._cursors = server, []
        self._database = f"generated_{uuid4().hex}"

    def reset(self):
        self.close()
        self._server.run(f"CREATE DATABASE {self._database}")
        conversions = dict.fromkeys(_DOUBLES, Double)
        options = {"conv": conversions, "init_command": _SETTINGS}
        self._cursors = [self._server.connect(self._database, **options).cursor() for _ in range(2)]

    def run(self, step):
        outcome = self._outcome(step, step.text())
        if step.text().startswith("CREATE TABLE"):
            self._outcome(step, opening_handlers(step.text().split()[2]))
        return outcome

    def run_unoptimized(self, read):
        """By a plainer plan, with no index and no rewrite."""
        cursor = self._cursors[read.session]
        switches = ",".join(f"{name}=off" for name in _OPTIMIZATIONS.split())
        cursor.execute(f"SET optimizer_switch = '{switches}'")
        outcome = self._outcome(read, _ALIASED_TABLE.sub(r"\g<0> USE INDEX ()", read.text()))
        cursor.execute("SET optimizer_switch = DEFAULT")
        return outcome

    def close(self):
        while self._cursors:
            self._cursors.pop().connection.close()
        self._server.run(f"DROP DATABASE IF EXISTS {self._database}")

    def _outcome(self, step, text):
        cursor = self._cursors[step.session]
        try:
            affected = cursor.execute(text)
        except pymysql.Error as error:
            if not cursor.connection.open:
                raise
            return Failure(*error.args)
        return list(cursor.fetchall()) if step.query else Written(affected, cursor.lastrowid)


class _Reraise(logging.Handler):
    """A node that crashes is reset and logged, which no result would show."""

    def emit(self, record):
        if record.exc_info:
            raise record.exc_info[1]


class Subject:
    """A fresh Noria with two sessions."""

    def __init__(self, scenario):
        self._cleanup = ExitStack()
        for name, value in scenario.limits.items():
            self._cleanup.enter_context(patch(name, value))
        logger, handler = logging.getLogger("noria"), _Reraise()
        logger.addHandler(handler)
        self._cleanup.callback(logger.removeHandler, handler)
        database = self._cleanup.enter_context(closing(Database(None, scenario.memory)))
        self._clients = [Inline(database), Inline(database)]
        self._prepared = {}

    def run(self, step):
        try:
            result = self._result(step)
            if isinstance(result, Done):
                return Written(result.affected, result.insert_id)
            return _rendered(result)
        except SqlError as error:
            return Failure(error.code, error.message)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = f"{type(error).__name__} in {frames[-1].name}"
            return Failure(place, "".join([repr(error), "\n", *traceback.format_list(frames[-4:])]))

    def route(self, read):
        """How the read that has just run was served."""
        return _ROUTES.get(self._clients[read.session].session.frame.served, "uncached")

    def close(self):
        self._cleanup.close()

    def _result(self, step):
        client = self._clients[step.session]
        if step.sql == UPKEEP:
            client.keep_up()
            return Done()
        if not step.is_prepared:
            return client.session.execute(step.text().encode())
        arguments = []
        text = step.text(arguments=arguments)
        if (client, text) not in self._prepared:
            self._prepared[client, text] = client.session.prepare(text.encode())
        return client.session.run(self._prepared[client, text], arguments)


def _rendered(result):
    renderers = [text_renderer(column.type) for column in result.columns]
    pairs = (zip(renderers, row, strict=True) for row in result.rows)
    return [[None if value is None else show(value) for show, value in row] for row in pairs]


def differences(scenario, oracle, tally=None):
    """The first difference of each query, up to a write that differs."""
    tally = Counter() if tally is None else tally
    found, dropped, texts = [], set(), set()
    oracle.reset()
    with closing(Subject(scenario)) as subject:
        for position, step in enumerate(scenario.steps):
            if step.query in dropped:
                continue
            got = subject.run(step)
            if step.sql in (EVICT, UPKEEP) and not isinstance(got, Failure):
                continue
            expected = oracle.run(step)
            if isinstance(expected, Failure) and expected.kind == _TIMED_OUT:
                tally["unanswered"] += 1
                dropped.add(step.query)
                continue
            route = subject.route(step) if step.query else None
            _count(step, expected, route, texts, tally)
            if _agree(step, got, expected):
                continue
            # Where MySQL's plans disagree, it has no one answer, and either will do.
            if step.query and _agree(step, got, oracle.run_unoptimized(step)):
                tally["plans disagree"] += 1
                continue
            found.append(Difference(step, position, got, expected, route))
            if not step.query or step.query.is_check:
                break
            dropped.add(step.query)
    return found


def _count(step, expected, route, texts, tally):
    """A read that is repeated counts once as a statement. The checks after writes do not count."""
    text = step.text()
    if step.query and not step.query.is_check:
        tally.update({"runs of reads": 1, route: 1, "reads with rows": bool(expected)})
        if text in texts:
            return
        texts.add(text)
        tally["reads"] += 1
    elif _WRITE.match(text):
        tally["writes"] += 1
    else:
        return
    tally["errors"] += isinstance(expected, Failure)


def _agree(step, got, expected):
    if isinstance(got, Failure) and isinstance(expected, Failure):
        codes = {got.kind, expected.kind}
        return len(codes) == 1 or (step.is_row_order_open and codes <= _ERRORS_OF_A_ROW)
    if not isinstance(got, list) or not isinstance(expected, list):
        return got == expected
    if len(got) != len(expected) or any(len(row) != len(expected[0]) for row in got):
        return False
    inexact = expected if step.query.sums_doubles else []
    doubles = {i for row in inexact for i, value in enumerate(row) if isinstance(value, Double)}
    sides = [
        [
            [_plain(v, i in doubles, step.query.is_spelling_open) for i, v in enumerate(row)]
            for row in rows
        ]
        for rows in (got, expected)
    ]
    if not step.query.is_ordered:
        for rows in sides:
            rows.sort(key=lambda row: [_rank(value) for value in row])
    return all(all(map(_is_same, *pair)) for pair in zip(*sides, strict=True))


def _plain(value, is_double, is_spelling_open):
    if value is None:
        return None
    if is_double:
        return float(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if is_spelling_open:
        return unicodedata.normalize("NFD", value).replace("\N{COMBINING ACUTE ACCENT}", "").lower()
    return value


def _rank(value):
    return value is not None, round(value, 5) if isinstance(value, float) else value or ""


def _is_same(got, expected):
    if isinstance(got, float) and isinstance(expected, float):
        return math.isclose(got, expected, rel_tol=1e-9, abs_tol=1e-7)
    return got == expected
