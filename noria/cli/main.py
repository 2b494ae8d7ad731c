"""Chooses a subcommand. Each is a module with `configure(parser)` and `run(options)`."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from noria.cli import bench, demo, graph, restore, serve
from noria.cli.options import Refusal
from noria.errors import SqlError

SUBCOMMANDS = {"serve": serve, "restore": restore, "graph": graph, "demo": demo, "bench": bench}
INTERRUPTED_STATUS = 130


class CommandLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = CommandLineParser(
        prog="noria", description="A MySQL-compatible database as fast as a cache."
    )
    parser.add_argument("--version", action="version", version=f"noria {version('noria')}")
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name, module in SUBCOMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.configure(subparsers.add_parser(name, help=summary, description=summary))
    options = parser.parse_args(arguments)
    try:
        SUBCOMMANDS[options.subcommand].run(options)
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS
    except SqlError as error:
        print(f"noria: {error.message}", file=sys.stderr)
    except (Refusal, OSError) as error:
        print(f"noria: {error}", file=sys.stderr)
    else:
        return 0
    return 1
