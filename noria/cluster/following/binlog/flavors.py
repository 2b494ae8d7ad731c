"""Where MariaDB and MySQL differ: their GTIDs, their settings, and how they start a stream."""

import secrets
import struct
from abc import ABC, abstractmethod
from typing import ClassVar, Self
from uuid import UUID

from mysql_mimic.types import Commands
from pymysqlreplication.gtid import Gtid, GtidSet  # type: ignore[import-untyped]

from noria.cluster.following.link import UpstreamLink
from noria.values.rendering import sql_literal

_HEARTBEAT_NANOSECONDS = 10**9
_FIRST_EVENT = 4
_THROUGH_GTID = 4
_SNAPSHOT = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
_SETTINGS = {"log_bin": "ON", "binlog_format": "ROW", "binlog_row_image": "FULL"}


class Position(ABC):
    """The transactions that a server has applied. Its text is what the server would print."""

    VARIABLE: ClassVar[str]
    SETTINGS: ClassVar[dict[str, str]]
    """What the server's variables must be, of those that it has."""
    RIGHTS: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __init__(self, text: str) -> None: ...

    @abstractmethod
    def add(self, event: bytes) -> None:
        """Count the transaction that this GTID event opens."""

    @abstractmethod
    def covers(self, other: Self) -> bool: ...

    @classmethod
    @abstractmethod
    def open_snapshot(cls, link: UpstreamLink) -> Self:
        """Begin a transaction that sees exactly the position returned."""

    @abstractmethod
    def _ask(self, link: UpstreamLink, server_id: int) -> None: ...

    def start_stream(self, link: UpstreamLink) -> None:
        link.rows(
            "SET @master_binlog_checksum = @@global.binlog_checksum, "
            f"@master_heartbeat_period = {_HEARTBEAT_NANOSECONDS}"
        )
        # A server drops the stream of a replica whose id another one takes.
        self._ask(link, 1 << 31 | secrets.randbits(31))


class MariadbPosition(Position):
    VARIABLE = "gtid_binlog_pos"
    SETTINGS: ClassVar = _SETTINGS | {"log_bin_compress": "OFF"}
    RIGHTS = ("REPLICATION SLAVE", "BINLOG MONITOR")
    _EVENT = struct.Struct("<6xI10xQI")

    def __init__(self, text: str) -> None:
        triples = [map(int, gtid.split("-")) for gtid in text.split(",") if gtid]
        self._last = {domain: (server, number) for domain, server, number in triples}

    def __str__(self) -> str:
        return ",".join(f"{domain}-{server}-{n}" for domain, (server, n) in self._last.items())

    def add(self, event: bytes) -> None:
        server, number, domain = self._EVENT.unpack_from(event)
        self._last[domain] = server, number

    def covers(self, other: Self) -> bool:
        for domain, theirs in other._last.items():
            mine = self._last.get(domain, (0, 0))
            if mine != theirs and mine[1] <= theirs[1]:
                return False
        return True

    @classmethod
    def open_snapshot(cls, link: UpstreamLink) -> Self:
        link.rows(_SNAPSHOT)
        status = link.pairs("SHOW STATUS LIKE 'binlog_snapshot%'")
        file, offset = status["binlog_snapshot_file"], int(status["binlog_snapshot_position"])
        return cls(link.texts(f"SELECT BINLOG_GTID_POS({sql_literal(file)}, {offset})")[0][0])

    def _ask(self, link: UpstreamLink, server_id: int) -> None:
        link.rows(
            "SET @mariadb_slave_capability = 4, @slave_gtid_strict_mode = 1, "
            f"@slave_connect_state = '{self}'"
        )
        link.command(Commands.COM_BINLOG_DUMP, struct.pack("<IHI", _FIRST_EVENT, 0, server_id))


class MysqlPosition(Position):
    VARIABLE = "gtid_executed"
    SETTINGS: ClassVar = _SETTINGS | {
        "gtid_mode": "ON",
        "log_replica_updates": "ON",
        "binlog_row_value_options": "",
        "binlog_transaction_compression": "OFF",
    }
    RIGHTS = ("REPLICATION SLAVE", "REPLICATION CLIENT", "RELOAD")
    _EVENT = struct.Struct("<21x16sQ")

    def __init__(self, text: str) -> None:
        self._set = GtidSet(text)

    def __str__(self) -> str:
        return str(self._set)

    def add(self, event: bytes) -> None:
        server, number = self._EVENT.unpack_from(event)
        self._set.merge_gtid(Gtid(None, str(UUID(bytes=server)), [(number, number + 1)]))

    def covers(self, other: Self) -> bool:
        return all(gtid in self._set for gtid in other._set.gtids)

    @classmethod
    def open_snapshot(cls, link: UpstreamLink) -> Self:
        # MySQL does not say where a snapshot stands, so writes are held for these three statements.
        link.rows("SET lock_wait_timeout = 5")
        link.rows("FLUSH TABLES WITH READ LOCK")
        link.rows(_SNAPSHOT)
        position = cls(link.texts(f"SELECT @@global.{cls.VARIABLE}")[0][0])
        link.rows("UNLOCK TABLES")
        return position

    def _ask(self, link: UpstreamLink, server_id: int) -> None:
        known = self._set.encoded()
        request = struct.pack("<HIIQI", _THROUGH_GTID, server_id, 0, _FIRST_EVENT, len(known))
        link.command(Commands.COM_BINLOG_DUMP_GTID, request + known)


FLAVORS: dict[str, type[Position]] = {"MariaDB": MariadbPosition, "MySQL": MysqlPosition}
