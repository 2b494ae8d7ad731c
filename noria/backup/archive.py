"""The files of a backup: their names, contents and checksums. docs/backup.md gives the format."""

import re
import zlib
from collections.abc import Iterator
from hashlib import sha256
from typing import Annotated, TypeAlias, TypeVar

from msgspec import DecodeError, Meta, Struct, msgpack

from noria.backup.location import Location
from noria.errors import SqlError
from noria.errors import backup as errors
from noria.storage.log import Point

FORMAT = "noria backup 2"
CLAIM = "BACKUP"
CHECKPOINTS, LOG, PIECES = FOLDERS = "checkpoints", "log", "pieces"

_FAMILY = b"noria backup "
_EARLIER_FORMATS = (b"noria backup 1",)
_DIGEST_BYTES = 32
_NUMBER = re.compile(r"[0-9]{20}")
_DIGEST = re.compile(r"[0-9a-f]{64}")

Digest: TypeAlias = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
FileName: TypeAlias = Annotated[str, Meta(pattern=r"^(tables/)?\w[\w.-]*\Z")]
"""A path that cannot leave the data directory."""

T = TypeVar("T")


class Claim(Struct):
    history: str


class Segment(Struct):
    """The records of the commits after one point and through another."""

    history: str
    since: int
    """The commit after which segments follow each other, with no gap, up to this one."""
    after: Point
    last: Point
    records: list[bytes]


class CheckpointManifest(Struct):
    history: str
    point: Point
    taken: float
    log_from: int
    """No segment that starts before this commit is needed to go on from the checkpoint."""
    files: dict[FileName, list[Digest]]


class Archive:
    """A segment is named by its first commit alone, so two servers cannot both extend the log."""

    def __init__(self, location: Location) -> None:
        self.location, self.url = location, location.url
        self.bytes_written = 0

    def claim(self) -> Claim | None:
        try:
            return self._unseal(CLAIM, self.location.read(CLAIM), Claim)
        except FileNotFoundError:
            return None

    def checkpoints(self) -> list[int]:
        return list(self._numbers(CHECKPOINTS, 0))

    def checkpoint(self, commit: int) -> CheckpointManifest:
        name = numbered(CHECKPOINTS, commit)
        return self._unseal(name, self._read(name), CheckpointManifest)

    def segments(self, start: int = 0) -> Iterator[int]:
        """The first commit of each, in order."""
        return self._numbers(LOG, start)

    def segment(self, first: int) -> Segment:
        name = numbered(LOG, first)
        return self._unseal(name, self._read(name), Segment)

    def pieces(self) -> set[str]:
        return set(filter(_DIGEST.fullmatch, self.location.names(PIECES)))

    def piece(self, digest: str) -> bytes:
        content = self._read(name := f"{PIECES}/{digest}")
        if sha256(content).hexdigest() != digest:
            raise self.damage(name, "its checksum is wrong")
        return content

    def add_claim(self, claim: Claim) -> None:
        self._create(CLAIM, _seal(claim))

    def add_checkpoint(self, checkpoint: CheckpointManifest) -> None:
        self._create(numbered(CHECKPOINTS, checkpoint.point.commit), _seal(checkpoint))

    def add_segment(self, segment: Segment) -> None:
        self._create(numbered(LOG, segment.after.commit + 1), _seal(segment))

    def add_piece(self, content: bytes, present: set[str]) -> str:
        """Store a piece of a file unless it is `present`, and give its digest."""
        digest = sha256(content).hexdigest()
        if digest not in present:
            self._create(f"{PIECES}/{digest}", content)
            present.add(digest)
        return digest

    def damage(self, name: str, cause: str) -> SqlError:
        return errors.DAMAGED(f"{self.url}/{name}", cause)

    def _numbers(self, folder: str, start: int) -> Iterator[int]:
        names = self.location.names(folder, f"{start - 1:020}" if start else "")
        return map(int, filter(_NUMBER.fullmatch, names))

    def _create(self, name: str, content: bytes) -> None:
        self.location.create(name, content)
        self.bytes_written += len(content)

    def _read(self, name: str) -> bytes:
        try:
            return self.location.read(name)
        except FileNotFoundError:
            raise self.damage(name, "it is missing") from None

    def _unseal(self, name: str, content: bytes, kind: type[T]) -> T:
        line, _, rest = content.partition(b"\n")
        if not line.startswith(_FAMILY):
            raise self.damage(name, "it does not start as a backup's file does")
        if line != FORMAT.encode() and line not in _EARLIER_FORMATS:
            found = line[:40].decode(errors="replace")
            raise errors.UNKNOWN_FORMAT(f"{self.url}/{name}", found, FORMAT)
        body = rest[_DIGEST_BYTES:]
        if sha256(body).digest() != rest[:_DIGEST_BYTES]:
            raise self.damage(name, "its checksum is wrong")
        try:
            return msgpack.decode(zlib.decompress(body), type=kind)
        except (zlib.error, DecodeError) as error:
            raise self.damage(name, str(error)) from None


def numbered(folder: str, commit: int) -> str:
    return f"{folder}/{commit:020}"


def _seal(value: Struct) -> bytes:
    body = zlib.compress(msgpack.encode(value), 1)
    return b"%s\n%s%s" % (FORMAT.encode(), sha256(body).digest(), body)
