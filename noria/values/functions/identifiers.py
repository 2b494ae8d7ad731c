"""Network addresses and UUIDs."""

import itertools
import os
import re
import time
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TypeVar

from noria.errors.functions import WRONG_VALUE_FOR_FUNCTION
from noria.values import types
from noria.values.evaluation import warn
from noria.values.functions.registry import Takes, function

T = TypeVar("T")
TEXT, BYTES = (Takes.TEXT,), (Takes.BINARY,)

_DOTTED = re.compile(r"\d{1,3}(?:\.\d{1,3}){0,3}", re.ASCII)
_UUID = re.compile(
    r"(?i)[\da-f]{32}|(\{)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?(1)\})", re.ASCII
)
_COMPATIBLE, _MAPPED = bytes(12), bytes(10) + b"\xff\xff"
_short_ids = itertools.count((1 << 56) + (int(time.time()) << 24))


@function("INET_ATON", takes=TEXT, returns=types.UNSIGNED_BIGINT)
def inet_aton(address: str) -> int | None:
    """A dotted IPv4 address as a number."""
    return _or_warn(_ipv4_number(address), "string", f"'{address[:128]}'", "inet_aton")


def _or_warn(result: T | None, kind: str, argument: object, function: str) -> T | None:
    if result is None:
        warn(WRONG_VALUE_FOR_FUNCTION(kind, argument, function))
    return result


def _ipv4_number(address: str) -> int | None:
    if not _DOTTED.fullmatch(address):
        return None
    *leading, last = map(int, address.split("."))
    parts = [*leading, *[0] * (3 - len(leading)), last]
    return int.from_bytes(parts) if max(parts) < 256 else None


@function("INET_NTOA", takes=(Takes.INTEGER,), returns=types.varchar(15))
def inet_ntoa(number: int) -> str | None:
    """A number as a dotted IPv4 address."""
    address = str(IPv4Address(number)) if 0 <= number < 1 << 32 else None
    return _or_warn(address, "integer", number, "inet_ntoa")


@function("INET6_ATON", takes=TEXT, returns=types.varbinary(16))
def inet6_aton(address: str) -> bytes | None:
    """An IPv4 or IPv6 address as 4 or 16 bytes."""
    return _or_warn(_packed(address), "string", f"'{address[:128]}'", "inet6_aton")


def _packed(address: str) -> bytes | None:
    if address.count(".") == 3 and (number := _ipv4_number(address)) is not None:
        return number.to_bytes(4)
    try:
        return None if "%" in address or len(address) > 45 else ip_address(address).packed
    except ValueError:
        return None


@function("INET6_NTOA", takes=BYTES, returns=types.varchar(39))
def inet6_ntoa(packed: bytes) -> str | None:
    """4 or 16 bytes as an IPv4 or IPv6 address."""
    if len(packed) != 16:
        address = str(IPv4Address(packed)) if len(packed) == 4 else None
        return _or_warn(address, "string", f"0x{packed[:64].hex()}", "inet6_ntoa")
    if packed.startswith(_MAPPED):
        return f"::ffff:{IPv4Address(packed[12:])}"
    if packed.startswith(_COMPATIBLE) and any(packed[12:14]):
        return f"::{IPv4Address(packed[12:])}"
    return str(IPv6Address(packed))


@function("IS_IPV4", takes=TEXT, returns=types.BOOLEAN)
def is_ipv4(address: str) -> int:
    """Whether the text is an IPv4 address."""
    return int(len(_packed(address) or b"") == 4)


@function("IS_IPV6", takes=TEXT, returns=types.BOOLEAN)
def is_ipv6(address: str) -> int:
    """Whether the text is an IPv6 address."""
    return int(len(_packed(address) or b"") == 16)


@function("IS_IPV4_COMPAT", takes=BYTES, returns=types.BOOLEAN)
def is_ipv4_compat(packed: bytes) -> int:
    """Whether 16 bytes are an address of the form ::a.b.c.d."""
    return int(len(packed) == 16 and 1 < int.from_bytes(packed) < 1 << 32)


@function("IS_IPV4_MAPPED", takes=BYTES, returns=types.BOOLEAN)
def is_ipv4_mapped(packed: bytes) -> int:
    """Whether 16 bytes are an address of the form ::ffff:a.b.c.d."""
    return int(len(packed) == 16 and packed.startswith(_MAPPED))


@cache
def _node() -> int:
    """Random, with the bit that says so: a UUID should not reveal a network card's address."""
    return int.from_bytes(os.urandom(6)) | 1 << 40


@function("UUID", returns=types.varchar(36), volatile=True)
def new_uuid() -> str:
    """A new UUID of version 1."""
    import uuid  # slow to import

    return str(uuid.uuid1(_node(), _node() >> 26))


@function("UUID_SHORT", returns=types.UNSIGNED_BIGINT, volatile=True)
def uuid_short() -> int:
    """A new 64-bit number, counted up from the time at which the server started."""
    return next(_short_ids)


@function("IS_UUID", takes=TEXT, returns=types.BOOLEAN)
def is_uuid(text: str) -> int:
    """Whether the text is a UUID."""
    return int(bool(_UUID.fullmatch(text)))


@function(
    "UUID_TO_BIN", takes=(Takes.TEXT, Takes.INTEGER), returns=types.varbinary(16), accepts_null=True
)
def uuid_to_bin(text: str | None, swap: int | None = 0) -> bytes | None:
    """A UUID as 16 bytes. A true second argument puts the high bits of its time first."""
    if text is None:
        return None
    if not is_uuid(text):
        raise WRONG_VALUE_FOR_FUNCTION("string", text[:128], "uuid_to_bin")
    data = bytes.fromhex(text.strip("{}").replace("-", ""))
    return data[6:8] + data[4:6] + data[:4] + data[8:] if swap else data


@function(
    "BIN_TO_UUID", takes=(Takes.BINARY, Takes.INTEGER), returns=types.varchar(36), accepts_null=True
)
def bin_to_uuid(data: bytes | None, swap: int | None = 0) -> str | None:
    """The reverse of UUID_TO_BIN."""
    if data is None:
        return None
    if len(data) != 16:
        raise WRONG_VALUE_FOR_FUNCTION("string", data[:64].hex(), "bin_to_uuid")
    digits = (data[4:8] + data[2:4] + data[:2] + data[8:] if swap else data).hex()
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
