"""Run the side-by-side benchmarks. They need Linux, two cores and an otherwise idle machine."""

import argparse
import ast
import os
import shutil
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from time import perf_counter
from types import ModuleType

from bench.harness import report, servers
from bench.harness.rounds import Effort

NAMES = (
    "applications",
    "pages",
    "redis",
    "sysbench",
    "orders",
    "embedded",
    "transactions",
    "slow_disk",
    "workers",
    "sharding",
    "generator",
    "features",
    "cliffs",
    "loading",
    "migration",
    "graphs",
    "keyed_state",
    "sharing",
    "memory",
    "pressure",
    "skew",
    "lag",
    "growth",
)
"""Each is a module with `run(effort) -> Section` and, if it needs any, `PROGRAMS` and
Debian's `PACKAGES`."""


def main() -> int:
    options = _parse_arguments()
    effort = Effort(options.quick, options.all)
    servers.move_to(servers.CLIENT_CORE)
    failed = []
    for name in options.names or NAMES:
        print(f"## {name}\n", flush=True)
        try:
            _run(name, import_module(f"bench.{name}"), effort, options.write)
        except Exception:
            # The benchmarks are independent, and a whole run is too long to lose to one of them.
            traceback.print_exc()
            failed.append(name)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


def _run(name: str, module: ModuleType, effort: Effort, write: bool) -> None:
    if missing := first_missing(module):
        print(f"Skipped: {missing} is not installed.\n")
        return
    start = perf_counter()
    section = module.run(effort)
    print(f"{section.markdown()}\n\n({perf_counter() - start:.0f} s)\n", flush=True)
    if write:
        flag = " --all" if effort.all_setups and name == "pages" else ""
        report.write(name, section, f"python -m bench {name}{flag}")


def first_missing(module: ModuleType) -> str | None:
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    for program in getattr(module, "PROGRAMS", ()):
        if not shutil.which(program, path=path):
            return str(program)
    for package in getattr(module, "PACKAGES", ()):
        command = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        if subprocess.run(command, capture_output=True).stdout != b"installed":
            return f"Debian's package {package}"
    return None


def _summary(name: str) -> str | None:
    """Read without importing the module, whose baseline may not be installed."""
    return ast.get_docstring(ast.parse(Path(__file__).with_name(f"{name}.py").read_text()))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="\n".join(f"{name:14}{_summary(name)}" for name in NAMES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all of those below")
    parser.add_argument("--all", action="store_true", help="add MariaDB's other set-ups to pages")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--quick", action="store_true", help="tiny runs that only show it works")
    either.add_argument("--write", action="store_true", help="update docs/performance.md")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(NAMES)}")
    return options


if __name__ == "__main__":
    sys.exit(main())
