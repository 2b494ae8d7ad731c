"""The database's CPU for a page of WordPress and of MediaWiki, against MariaDB."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple

from bench.harness import servers
from bench.harness.php import Php
from bench.harness.report import NONE, Section, at_least, duration, table, times
from bench.harness.rounds import Effort
from bench.sites import mediawiki, wordpress
from tests.servers import Server

SITES = wordpress, mediawiki
PROGRAMS = ["mariadbd", "php", "dpkg-query"]
PACKAGES = [*wordpress.PACKAGES, *mediawiki.PACKAGES, "php-mysql"]
PAGES, WRITE_EVERY, WRITE = 300, 20, "write"


class Cost(NamedTuple):
    """Each server's processor seconds for one kind of work."""

    kind: str
    noria: float
    mariadb: float


def run(effort: Effort) -> Section:
    totals, kinds = [], []
    for site in SITES:
        installation, first, warm = _measure(site, effort)
        totals += [
            [f"{site.NAME}, a page when warm", *_cells(warm), at_least(_ratio(warm), 2)],
            [f"{site.NAME}, a page in the first round", *_cells(first), NONE],
            [f"{site.NAME}, installing and filling", *_cells([installation]), NONE],
        ]
        for kind in *site.READS, WRITE:
            late, early = ([cost for cost in each if cost.kind == kind] for each in (warm, first))
            share = f"{len(late) / len(warm):.0%}"
            kinds.append([f"{site.NAME}, {kind}", share, *_cells(late), *_cells(early)])
    method = f"""Debian's WordPress ({wordpress.SIZE:,} posts) and MediaWiki ({mediawiki.SIZE}
        articles) run unpatched under PHP's built-in server, with no cache added. Each is installed
        on a new Noria and a new MariaDB, and both get the same anonymous visits, one at a time and
        by turns. Popular pages are visited most, and one visit in {WRITE_EVERY} writes a comment
        or an edit. There are two rounds of {PAGES} visits, drawn separately, so the warm one still
        meets pages that nobody has read. Every page's status and text are checked. The figures are
        the database server's mean CPU time, background work included, and leave out PHP's."""
    columns = "Noria", "MariaDB", "Ratio"
    by_kind = ["CPU for a page", "Share", "Noria, warm", *columns[1:], "Noria, first round"]
    tables = table(["CPU", *columns, "Target"], totals), table([*by_kind, *columns[1:]], kinds)
    return Section(method, tables)


def _measure(site: ModuleType, effort: Effort) -> tuple[Cost, list[Cost], list[Cost]]:
    size, copies, installing = effort.pick(site.SIZE, site.QUICK_SIZE), [], []
    with ExitStack() as stack:
        enter = stack.enter_context
        for start in servers.noria, servers.mariadb:
            server, php = enter(start()), Php(Path(enter(TemporaryDirectory())))
            before = servers.cpu_seconds(server)
            enter(php.serving(site.install(php, server, size)))
            installing.append(servers.cpu_seconds(server) - before)
            copies.append((server, php))
        first, warm = (_round(site, size, copies, Random(seed), effort) for seed in (1, 2))
    return Cost("installation", *installing), first, warm


def _round(
    site: ModuleType,
    size: int,
    copies: Sequence[tuple[Server, Php]],
    random: Random,
    effort: Effort,
) -> list[Cost]:
    kinds = random.choices(list(site.READS), list(site.READS.values()), k=PAGES)
    kinds[WRITE_EVERY - 1 :: WRITE_EVERY] = [WRITE] * (PAGES // WRITE_EVERY)
    kinds = effort.pick(kinds, [*site.READS, WRITE])
    # A visit is charged until the next one starts, because some of its work follows the reply.
    clocks: list[list[float]] = [[] for _ in copies]
    for kind in kinds:
        seed = random.random()
        for clock, (server, php) in zip(clocks, copies, strict=True):
            clock.append(servers.cpu_seconds(server))
            if kind == WRITE:
                site.write(php, Random(seed), size)
            else:
                php.fetch(*site.read(kind, Random(seed), size))
    for clock, (server, _) in zip(clocks, copies, strict=True):
        clock.append(servers.cpu_seconds(server))
    spent = ([end - start for start, end in pairwise(clock)] for clock in clocks)
    return list(map(Cost, kinds, *spent))


def _ratio(costs: Sequence[Cost]) -> float:
    return sum(cost.mariadb for cost in costs) / sum(cost.noria for cost in costs)


def _cells(costs: Sequence[Cost]) -> list[str]:
    ours, theirs = mean(cost.noria for cost in costs), mean(cost.mariadb for cost in costs)
    return [duration(ours), duration(theirs), times(_ratio(costs))]
