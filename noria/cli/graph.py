"""Draw a running server's dataflow as SVG."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing, suppress
from pathlib import Path

from noria.cli.options import DEFAULT_DATA_DIRECTORY, Refusal, port
from noria.embedded import credentials
from noria.engine.caches.nodes import VIEW, GraphRow
from noria.insight.drawing import MOST_NODES, draw
from noria.load.addresses import URL_FORM, ServerAddress, parse_address
from noria.load.failure import LoadError
from noria.load.server_target import ServerTarget
from noria.values.types import Row

PASSWORD_VARIABLE = "MYSQL_PWD"
DEFAULT_OUTPUT = Path("noria-graph.svg")


def configure(parser: ArgumentParser) -> None:
    server = parser.add_mutually_exclusive_group()
    server.add_argument(
        "url",
        nargs="?",
        metavar="URL",
        help=f"{URL_FORM}, of an account with PROCESS; the password may be in {PASSWORD_VARIABLE}",
    )
    server.add_argument(
        "--data-dir",
        type=Path,
        default=DEFAULT_DATA_DIRECTORY,
        metavar="DIR",
        help="connect to the server of this directory (default: %(default)s)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="SVG",
        help=f"default: standard output, or {DEFAULT_OUTPUT} if that is a terminal",
    )
    parser.add_argument(
        "--nodes",
        type=_count,
        default=MOST_NODES,
        metavar="N",
        help="draw the most read views that fit in this many (default: %(default)s)",
    )


def run(options: Namespace) -> None:
    address = _from_directory(options.data_dir) if options.url is None else _from_url(options.url)
    try:
        with closing(ServerTarget(address)) as server:
            picture = drawn(server.query("SHOW GRAPH"), options.nodes)
    except LoadError as error:
        raise Refusal(f"cannot get the graph from {error}") from None
    if options.output is None and not sys.stdout.isatty():
        sys.stdout.buffer.write(picture)
    else:
        output = options.output or DEFAULT_OUTPUT
        output.write_bytes(picture)
        print(f"Wrote {output}")


def drawn(rows: list[Row], most: int = MOST_NODES) -> bytes:
    """An SVG file, from the rows of SHOW GRAPH."""
    nodes = [GraphRow(*row) for row in rows]
    return draw(nodes, sum(node.mode == VIEW for node in nodes), most).encode()


def _from_url(url: str) -> ServerAddress:
    with suppress(LoadError):
        address = parse_address(url, os.environ.get(PASSWORD_VARIABLE, ""))
        if isinstance(address, ServerAddress):
            return address
    raise Refusal(f"expected {URL_FORM}, with the password percent-encoded and nothing after it")


def _from_directory(directory: Path) -> ServerAddress:
    path = directory / credentials.CLIENT_FILE
    if not path.exists():
        raise Refusal(f"{path} does not exist; give --data-dir of a running server, or a URL")
    fields = dict(re.findall(r"(?m)^(\w+) *= *(.*)$", os.fsdecode(path.read_bytes())))
    password = credentials.saved_password(directory)
    if password is None:
        password = os.environ.get(PASSWORD_VARIABLE, "")
    try:
        return ServerAddress(fields["host"], port(fields["port"]), fields["user"], password)
    except (KeyError, ArgumentTypeError):
        raise Refusal(f"{path} must have a host, a port and a user") from None


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise ArgumentTypeError(f"{text!r} is not a number of nodes, such as 500")
    return int(text)
