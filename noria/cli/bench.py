"""Put a Zipfian load on Noria or any MySQL server, or compare two of them."""

import json
import os
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from noria.cli.options import Refusal
from noria.load.addresses import URL_FORM, Address, parse_address
from noria.load.failure import LoadError
from noria.load.traffic import Traffic

# Every subcommand imports this module, so the generator's libraries load only when it runs.
if TYPE_CHECKING:
    from noria.load.comparison import Comparison
    from noria.load.site import Progress

PASSWORD_VARIABLE = "NORIA_BENCH_PASSWORD"
VERSUS_PASSWORD_VARIABLE = "NORIA_BENCH_VERSUS_PASSWORD"
SQL_STYLES = "natural", "denormalised"
MOST_KEYS, MOST_CONNECTIONS, MOST_ROUNDS = 10_000_000, 10_000, 1_000
MOST_SECONDS, MOST_RATE, MOST_SKEW = 3_600, 10_000_000, 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "workload",
        nargs="?",
        default="vote",
        help="vote, forum, or a Python file that defines WORKLOAD (default: %(default)s)",
    )
    add = parser.add_argument_group("targets").add_argument
    add(
        "--target",
        default="noria",
        help="noria (a temporary server on loopback; the default), embedded, embedded:DIRECTORY "
        f"or {URL_FORM}, whose password can be in {PASSWORD_VARIABLE} instead",
    )
    add("--sql", choices=SQL_STYLES, default="natural", help="its SQL (default: %(default)s)")
    add(
        "--versus",
        metavar="TARGET",
        help=f"a second target; its password can be in {VERSUS_PASSWORD_VARIABLE}",
    )
    add("--versus-sql", choices=SQL_STYLES, help="its SQL (default: natural)")

    add = parser.add_argument_group("traffic").add_argument
    add(
        "--skew",
        type=_number(float, 0, MOST_SKEW),
        default=Traffic.skew,
        help="the Zipf exponent; 0 is uniform (default: %(default)s)",
    )
    add(
        "--read-share",
        type=_number(float, 0, 1),
        metavar="SHARE",
        help="the share of pages that only read, from 0 to 1 (default: the workload's)",
    )
    add(
        "--keys",
        type=_number(int, 1, MOST_KEYS),
        metavar="N",
        help="how many articles or threads; the other tables scale with it",
    )
    add(
        "--connections",
        type=_number(int, 1, MOST_CONNECTIONS),
        default=Traffic.connections,
        metavar="N",
        help="to each server (default: %(default)s)",
    )
    add("--prepared", action="store_true", help="send prepared statements, not text")
    add(
        "--rate",
        type=_number(float, 1, MOST_RATE),
        help="pages a second in an open loop (default: a closed loop, as fast as possible)",
    )
    add("--seed", type=int, default=0, help="for the rows and the keys (default: %(default)s)")

    add = parser.add_argument_group("rounds and results").add_argument
    add(
        "--rounds",
        type=_number(int, 1, MOST_ROUNDS),
        default=5,
        metavar="N",
        help="on each target (default: %(default)s)",
    )
    add(
        "--seconds",
        type=_number(float, 0.01, MOST_SECONDS),
        default=2,
        help="the length of a round (default: %(default)s)",
    )
    add(
        "--warm-up",
        type=_number(float, 0, MOST_SECONDS),
        default=2,
        metavar="SECONDS",
        help="untimed load before the rounds (default: %(default)s)",
    )
    add("--no-check", action="store_true", help="do not check that the answers agree")
    add("--json", type=_output(".json"), metavar="FILE.json", help="write the figures here")
    add("--plot", type=_output(".svg"), metavar="FILE.svg", help="draw rates and latencies here")


def run(options: Namespace) -> None:
    # These must clean up as Ctrl-C does, or a server and a database would be left behind.
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        comparison = _compare(options)
    except LoadError as error:
        raise Refusal(" ".join(str(error).splitlines())) from None
    _report(comparison, options)
    if any(outcome.total.errors for outcome in comparison.outcomes):
        raise Refusal("some pages failed")


def _compare(options: Namespace) -> "Comparison":
    from noria.load.comparison import compare
    from noria.load.measurement import check_size
    from noria.load.site import install, open_target
    from noria.load.workloads import find_workload

    chosen = _targets(options)
    workload = find_workload(options.workload)
    if options.keys is not None:
        workload = workload.resized(options.keys)
    traffic = Traffic(
        options.skew, options.read_share, options.connections, options.prepared, options.rate
    )
    # Whatever can be refused is refused before the slow loading.
    workload.shares(traffic.read_share)
    check_size(traffic, options.seconds)
    with _progress_bar() as progress, ExitStack() as stack:
        progress("connecting", None)
        targets = [stack.enter_context(open_target(address)) for address, _ in chosen]
        sites = [
            install(target, workload, sql == "denormalised", options.seed, progress)
            for target, (_, sql) in zip(targets, chosen, strict=True)
        ]
        return compare(
            sites,
            traffic,
            seconds=options.seconds,
            rounds=options.rounds,
            warm_up=options.warm_up,
            check=not options.no_check,
            progress=progress,
        )


def _targets(options: Namespace) -> list[tuple[Address, str]]:
    chosen = [(_address("--target", options.target, PASSWORD_VARIABLE), options.sql)]
    if options.versus is not None:
        address = _address("--versus", options.versus, VERSUS_PASSWORD_VARIABLE)
        chosen.append((address, options.versus_sql or "natural"))
    elif options.versus_sql is not None:
        raise Refusal("--versus-sql needs a second target, given with --versus")
    return chosen


def _address(flag: str, text: str, password_variable: str) -> Address:
    try:
        return parse_address(text, os.environ.get(password_variable, ""))
    except LoadError as error:
        raise Refusal(f"{flag}: {error}") from None


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    # With no thread to redraw it, the bar takes nothing from a timed round.
    with Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda activity, done: bar.update(
            task, description=activity, completed=done or 0, refresh=True
        )


def _report(comparison: "Comparison", options: Namespace) -> None:
    from rich.console import Console

    from noria.load import plot, report

    print(report.heading(comparison))
    Console(highlight=False).print(report.table(comparison))
    for remark in report.remarks(comparison):
        print(remark)
    if options.json:
        options.json.write_text(json.dumps(report.document(comparison), indent=2) + "\n")
    if options.plot:
        options.plot.write_text(plot.plot(comparison), encoding="utf-8")


def _number(kind: type[int | float], least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise ArgumentTypeError(f"{text!r} is not {noun} from {least} to {most}")

    return parse


def _output(suffix: str) -> Callable[[str], Path]:
    def parse(text: str) -> Path:
        path = Path(text)
        if path.suffix != suffix or path.is_dir() or not path.parent.is_dir():
            raise ArgumentTypeError(f"{text!r} is not a {suffix} file in a directory that exists")
        return path

    return parse
