"""The first contact with an upstream, and the follower that suits it.

The copy has a folder of its own in the data directory, so that it can be replaced whole, and so
that data which is already there is never touched.
"""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mysql_adapter.scheduling import Fiber
from noria.cluster.following import replaying
from noria.cluster.following.addresses import Address
from noria.cluster.following.binlog import requirements
from noria.cluster.following.binlog.flavors import FLAVORS
from noria.cluster.following.binlog.follower import BinlogFollower
from noria.cluster.following.follower import Follower
from noria.cluster.following.link import UpstreamLink, Wait
from noria.errors import SqlError
from noria.errors.following import UNFIT_UPSTREAM, UPSTREAM_LOST
from noria.sql.names import quote_name
from noria.storage import directory

T = TypeVar("T")

COPY_FOLDER = "copy"
_SOURCE_FILE = "FOLLOWS"
_NORIA = "Noria"
_DATABASE = " database "


async def open_follower(
    data: Path, memory: int, addresses: Sequence[Address], max_lag: float, outdated: bool
) -> Follower:
    """With `outdated`, the copy is first replaced by a new checkpoint."""
    path = data / COPY_FOLDER
    source = await _blocking(lambda wait: _prepare(path, addresses, wait, outdated))
    kind, _, database = source.partition(_DATABASE)
    if kind == _NORIA:
        return replaying.NoriaFollower(path, memory, addresses, max_lag)
    addresses = [replace(address, database=database) for address in addresses]
    return BinlogFollower(path, memory, addresses, max_lag, FLAVORS[kind])


def _prepare(path: Path, addresses: Sequence[Address], wait: Wait, outdated: bool) -> str:
    """Gives what is followed. Only a copy that exists can start with no upstream in reach."""
    file = path / _SOURCE_FILE
    followed = file.read_text("utf-8") if file.exists() else None
    for address in addresses:
        try:
            with closing(UpstreamLink(address, wait)) as link:
                source = _identify(link)
                _require_same_source(followed, source, address, path)
                if followed != source or outdated:
                    _start_copy(link, source, path)
                return source
        except SqlError as error:
            if error.code != UPSTREAM_LOST.code or (address is addresses[-1] and followed is None):
                raise
    assert followed is not None
    if followed != _NORIA:
        named = followed.partition(_DATABASE)[0] + _DATABASE + addresses[0].database
        _require_same_source(followed, named, addresses[0], path)
    return followed


def _identify(link: UpstreamLink) -> str:
    [(version, comment)] = link.texts("SELECT @@version, @@version_comment")
    if comment == _NORIA:
        replaying.check_upstream(link)
        return _NORIA
    if not link.address.database:
        raise UNFIT_UPSTREAM(link.address, "end its address with /DATABASE, the one to copy")
    kind = "MariaDB" if "MariaDB" in version else "MySQL"
    requirements.check_upstream(link, FLAVORS[kind])
    # A server that ignores the case of names has its own spelling of each.
    link.rows(f"USE {quote_name(link.address.database)}")
    return kind + _DATABASE + link.texts("SELECT DATABASE()")[0][0]


def _require_same_source(followed: str | None, source: str, address: Address, path: Path) -> None:
    if followed is not None and followed.lower() != source.lower():
        raise UNFIT_UPSTREAM(address, f"{path} is a copy of {followed}; choose another --data-dir")


def _start_copy(link: UpstreamLink, source: str, path: Path) -> None:
    incoming, discarded = path.with_suffix(".new"), path.with_suffix(".old")
    if path.exists() and not (path / _SOURCE_FILE).exists():
        raise UNFIT_UPSTREAM(link.address, f"{path} is in the way; choose another --data-dir")
    for leftover in (incoming, discarded):
        shutil.rmtree(leftover, ignore_errors=True)
    directory.create(incoming)
    if source == _NORIA:
        replaying.fetch_checkpoint(link, incoming)
    (incoming / _SOURCE_FILE).write_text(source, "utf-8")
    if path.exists():
        path.rename(discarded)
    incoming.rename(path)
    shutil.rmtree(discarded, ignore_errors=True)


async def _blocking(work: Callable[[Wait], T]) -> T:
    loop = asyncio.get_running_loop()
    outcome: asyncio.Future[T] = loop.create_future()

    def run() -> None:
        try:
            outcome.set_result(work(fiber.wait))
        except Exception as error:
            outcome.set_exception(error)

    fiber = Fiber(loop, nullcontext(), run)
    fiber.wake()
    try:
        return await outcome
    finally:
        fiber.cancel()
