"""Where MariaDB and MySQL differ: their settings, their snapshots, and how they start a stream."""

import secrets
import struct
from abc import ABC, abstractmethod
from typing import NamedTuple

from mysql_mimic.types import Commands

from noria.cluster.following.binlog.positions import MariadbPosition, MysqlPosition, Position
from noria.cluster.following.link import UpstreamLink
from noria.values.rendering import sql_literal

_HEARTBEAT_NANOSECONDS = 200_000_000
_FIRST_EVENT = 4
_THROUGH_GTID = 4
_BEGIN = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
_SETTINGS = {
    "log_bin": "ON",
    "binlog_format": "ROW",
    "binlog_row_image": "FULL",
    # Noria has no other values for these, and they change what a query gives.
    "default_week_format": "0",
    "lc_time_names": "en_US",
    "sql_auto_is_null": "OFF",
}


class Bounds(NamedTuple):
    """A snapshot sees every transaction of `least`, and none outside `most`."""

    least: Position
    most: Position


class Flavor(ABC):
    position: type[Position]
    executed: str
    """The expression for the server's position."""
    purged: str
    """The expression for the transactions that no stream can send."""
    settings: dict[str, str]
    """What the server's variables must be, of those that it has."""
    rights: tuple[str, ...]

    @abstractmethod
    def begin(self, link: UpstreamLink) -> Bounds:
        """Begin a transaction with a snapshot, in one round trip. It takes no lock or right."""

    def begin_copying(self, link: UpstreamLink) -> Bounds:
        """The same, at whatever cost makes the bounds closest."""
        return self.begin(link)

    @abstractmethod
    def last_step(self, link: UpstreamLink) -> tuple[Position, Position]:
        """The server's position without one of its latest transactions, and with it."""

    @abstractmethod
    def _ask(self, link: UpstreamLink, after: Position, server_id: int) -> None: ...

    def position_of(self, link: UpstreamLink) -> Position:
        return self.position(link.texts(f"SELECT {self.executed}")[0][0])

    def start_stream(self, link: UpstreamLink, after: Position) -> None:
        # The stream is not read while a table is being copied.
        link.rows(
            "SET @master_binlog_checksum = @@global.binlog_checksum, "
            f"@master_heartbeat_period = {_HEARTBEAT_NANOSECONDS}, net_write_timeout = 3600"
        )
        # A server drops the stream of a replica whose id another one takes.
        self._ask(link, after, 1 << 31 | secrets.randbits(31))


class Mariadb(Flavor):
    position, executed, purged = MariadbPosition, "@@global.gtid_binlog_pos", "''"
    settings = _SETTINGS | {"log_bin_compress": "OFF"}
    rights = ("REPLICATION SLAVE", "BINLOG MONITOR")

    def begin(self, link: UpstreamLink) -> Bounds:
        """The position moves as a transaction is logged, an instant before it can be seen."""
        _, [(text,)] = link.pipeline(_BEGIN, f"SELECT {self.executed}")
        position = MariadbPosition(text)
        return Bounds(position, position)

    def begin_copying(self, link: UpstreamLink) -> Bounds:
        link.rows(_BEGIN)
        status = link.pairs("SHOW STATUS LIKE 'binlog_snapshot%'")
        file, offset = status["binlog_snapshot_file"], int(status["binlog_snapshot_position"])
        [(text,)] = link.texts(f"SELECT BINLOG_GTID_POS({sql_literal(file)}, {offset})")
        position = MariadbPosition(text)
        return Bounds(position, position)

    def last_step(self, link: UpstreamLink) -> tuple[Position, Position]:
        [(text, domain)] = link.texts(f"SELECT {self.executed}, @@global.gtid_domain_id")
        position = MariadbPosition(text)
        return position.without_last(int(domain)), position

    def _ask(self, link: UpstreamLink, after: Position, server_id: int) -> None:
        link.rows(
            "SET @mariadb_slave_capability = 4, @slave_gtid_strict_mode = 1, "
            f"@slave_connect_state = '{after}'"
        )
        link.command(Commands.COM_BINLOG_DUMP, struct.pack("<IHI", _FIRST_EVENT, 0, server_id))


class Mysql(Flavor):
    position, executed, purged = MysqlPosition, "@@global.gtid_executed", "@@global.gtid_purged"
    settings = _SETTINGS | {
        "gtid_mode": "ON",
        "log_replica_updates": "ON",
        "binlog_row_value_options": "",
        "binlog_transaction_compression": "OFF",
    }
    rights = ("REPLICATION SLAVE", "REPLICATION CLIENT")

    def begin(self, link: UpstreamLink) -> Bounds:
        """MySQL does not say where a snapshot stands. But a GTID is owned from before its
        transaction can be seen until after, and is then moved to the executed ones."""
        executed = f"SELECT {self.executed}"
        [(before,)], _, [(owned,)], [(after,)] = link.pipeline(
            executed, _BEGIN, "SELECT @@global.gtid_owned", executed
        )
        return Bounds(MysqlPosition(before), MysqlPosition(f"{after},{owned}"))

    def last_step(self, link: UpstreamLink) -> tuple[Position, Position]:
        [(text, purged, uuid)] = link.texts(f"SELECT {self.executed}, {self.purged}, @@server_uuid")
        position = MysqlPosition(text)
        return position.without_last(uuid, MysqlPosition(purged)), position

    def _ask(self, link: UpstreamLink, after: Position, server_id: int) -> None:
        assert isinstance(after, MysqlPosition)
        known = after.encoded()
        request = struct.pack("<HIIQI", _THROUGH_GTID, server_id, 0, _FIRST_EVENT, len(known))
        link.command(Commands.COM_BINLOG_DUMP_GTID, request + known)


FLAVORS: dict[str, Flavor] = {"MariaDB": Mariadb(), "MySQL": Mysql()}
