"""Digests, checksums and compression."""

import hashlib
import os
import zlib
from contextlib import suppress

from noria.errors import functions as errors
from noria.errors.values import VALUE_OUT_OF_RANGE
from noria.values import types
from noria.values.evaluation import warn
from noria.values.functions.registry import Takes, function
from noria.values.functions.results import LONG_BLOB
from noria.values.lengths import MAX_LENGTH

BYTES = (Takes.BINARY,)


@function("MD5", takes=BYTES, returns=types.varchar(32))
def md5(data: bytes) -> str:
    """The MD5 digest, in hexadecimal."""
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


@function("SHA1", "SHA", takes=BYTES, returns=types.varchar(40))
def sha1(data: bytes) -> str:
    """The SHA-1 digest, in hexadecimal."""
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


@function("SHA2", takes=(Takes.BINARY, Takes.INTEGER), returns=types.varchar(128))
def sha2(data: bytes, bits: int) -> str | None:
    """The SHA-2 digest of 224, 256 (also 0), 384 or 512 bits, in hexadecimal."""
    if bits not in (0, 224, 256, 384, 512):
        warn(errors.WRONG_PARAMETERS("sha2"))
        return None
    return hashlib.new(f"sha{bits or 256}", data).hexdigest()


@function("CRC32", takes=BYTES, returns=types.UNSIGNED_BIGINT)
def crc32(data: bytes) -> int:
    """The CRC-32 checksum."""
    return zlib.crc32(data)


@function("RANDOM_BYTES", takes=(Takes.INTEGER,), returns=types.varbinary(1024), volatile=True)
def random_bytes(count: int) -> bytes:
    """From 1 to 1024 unpredictable bytes."""
    if not 1 <= count <= 1024:
        raise VALUE_OUT_OF_RANGE("length", "random_bytes")
    return os.urandom(count)


@function("COMPRESS", takes=BYTES, returns=LONG_BLOB)
def compress(data: bytes) -> bytes:
    """The length in four bytes, then the data compressed with zlib."""
    if not data:
        return data
    packed = len(data).to_bytes(4, "little") + zlib.compress(data)
    # A CHAR column would drop a space at the end.
    return packed + b"." if packed.endswith(b" ") else packed


@function("UNCOMPRESSED_LENGTH", takes=BYTES, returns=types.BIGINT)
def uncompressed_length(packed: bytes) -> int:
    """The length of what COMPRESS was given."""
    if 0 < len(packed) <= 4:
        warn(errors.CORRUPT_COMPRESSED())
        return 0
    return int.from_bytes(packed[:4], "little") % (1 << 30)


@function("UNCOMPRESS", takes=BYTES, returns=LONG_BLOB)
def uncompress(packed: bytes) -> bytes | None:
    """What COMPRESS was given, or NULL if the bytes did not come from it."""
    if not packed:
        return packed
    length, stream = uncompressed_length(packed), zlib.decompressobj()
    if length > MAX_LENGTH:
        warn(errors.UNCOMPRESSED_TOO_LONG(MAX_LENGTH))
    elif length:
        with suppress(zlib.error):
            data = stream.decompress(packed[4:], length)
            if stream.eof:
                return data
        warn(errors.CORRUPT_COMPRESSED())
    return None
