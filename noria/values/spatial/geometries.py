"""Geometries, and their bytes. A SQL value is, as in MySQL, a 4-byte SRID and little-endian WKB.

What is not a valid geometry raises ValueError.
"""

import enum
import struct
from collections.abc import Callable, Iterator
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

from noria.errors import spatial as errors
from noria.values.types import GEOMETRY_TYPES, SqlType, Value

MAX_NESTING = 64
"""Of collections in collections."""

Point: TypeAlias = tuple[float, float]


class GeometryKind(enum.IntEnum):
    """By the numbers of WKB, and the names of WKT."""

    POINT = 1
    LINESTRING = 2
    POLYGON = 3
    MULTIPOINT = 4
    MULTILINESTRING = 5
    MULTIPOLYGON = 6
    GEOMETRYCOLLECTION = 7

    def is_a(self, type_name: str) -> bool:
        """Whether it belongs to this SQL type."""
        if type_name == "geomcollection":
            return self >= GeometryKind.MULTIPOINT
        return type_name in ("geometry", GEOMETRY_TYPES[self])


PART_SHAPES = {
    GeometryKind.LINESTRING: GeometryKind.POINT,
    GeometryKind.POLYGON: GeometryKind.LINESTRING,
    GeometryKind.MULTIPOINT: GeometryKind.POINT,
    GeometryKind.MULTILINESTRING: GeometryKind.LINESTRING,
    GeometryKind.MULTIPOLYGON: GeometryKind.POLYGON,
}


class Geometry(NamedTuple):
    shape: GeometryKind
    parts: tuple[Any, ...]
    """A point's two coordinates. Those of any other shape are geometries."""

    def points(self) -> Iterator[Point]:
        if self.shape is GeometryKind.POINT:
            return iter([(self.parts[0], self.parts[1])])
        return chain.from_iterable(part.points() for part in self.parts)

    def transposed(self) -> "Geometry":
        if self.shape is GeometryKind.POINT:
            return Geometry(self.shape, self.parts[::-1])
        return Geometry(self.shape, tuple([part.transposed() for part in self.parts]))


def make_geometry(shape: GeometryKind, parts: tuple[Any, ...]) -> Geometry:
    match shape:
        case GeometryKind.POINT:
            is_valid = all(map(isfinite, parts))
        case GeometryKind.GEOMETRYCOLLECTION:
            is_valid = True
        case _ if not parts or any(part.shape is not PART_SHAPES[shape] for part in parts):
            is_valid = False
        case GeometryKind.POLYGON:
            is_valid = all(len(ring) >= 4 and ring[0] == ring[-1] for _, ring in parts)
        case _:
            is_valid = shape is not GeometryKind.LINESTRING or len(parts) >= 2
    if not is_valid:
        raise ValueError(f"not a {shape.name}")
    return Geometry(shape, parts)


def to_wkb(geometry: Geometry) -> bytes:
    return struct.pack("<BI", 1, geometry.shape) + _body(geometry)


def _body(geometry: Geometry) -> bytes:
    shape, parts = geometry
    if shape is GeometryKind.POINT:
        return struct.pack("<2d", *parts)
    write: Callable[[Geometry], bytes] = to_wkb if shape >= GeometryKind.MULTIPOINT else _body
    return struct.pack("<I", len(parts)) + b"".join(map(write, parts))


class _WkbReader:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, 0

    def geometry(self, depth: int) -> Geometry:
        (order,) = self._unpack("B")
        if order > 1 or depth > MAX_NESTING:
            raise ValueError("not WKB")
        order = "><"[order]
        return self._body(GeometryKind(*self._unpack(order + "I")), order, depth)

    def _body(self, shape: GeometryKind, order: str, depth: int) -> Geometry:
        if shape is GeometryKind.POINT:
            return make_geometry(shape, self._unpack(order + "2d"))
        count = range(*self._unpack(order + "I"))
        if shape >= GeometryKind.MULTIPOINT:
            return make_geometry(shape, tuple(self.geometry(depth + 1) for _ in count))
        return make_geometry(
            shape, tuple(self._body(PART_SHAPES[shape], order, depth) for _ in count)
        )

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        try:
            values = struct.unpack_from(layout, self.data, self.position)
        except struct.error:
            raise ValueError("the WKB ends early") from None
        self.position += struct.calcsize(layout)
        return values


def from_wkb(data: bytes) -> Geometry:
    reader = _WkbReader(data)
    geometry = reader.geometry(0)
    if reader.position != len(data):
        raise ValueError("bytes follow the WKB")
    return geometry


def to_value(geometry: Geometry, srid: int = 0) -> bytes:
    return srid.to_bytes(4, "little") + to_wkb(geometry)


def from_value(value: bytes) -> tuple[Geometry, int]:
    """With its SRID."""
    if value[4:5] != b"\1":
        raise ValueError("not little-endian WKB")
    return from_wkb(value[4:]), int.from_bytes(value[:4], "little")


def stored_geometry(value: Value, type: SqlType, column: str) -> Value:
    """No SQL mode lets a column take what is not of its type."""
    if value is None:
        return None
    # A dump writes the bytes as a string, which is read as text if it happens to be UTF-8.
    data = value.encode(errors="replace") if isinstance(value, str) else value
    try:
        geometry, srid = from_value(data if isinstance(data, bytes) else b"")
    except ValueError:
        raise errors.NOT_A_GEOMETRY(column) from None
    if not geometry.shape.is_a(type.name):
        raise errors.NOT_A_GEOMETRY(column)
    if type.srid not in (None, srid):
        raise errors.WRONG_SRID_FOR_COLUMN(column, srid, type.srid)
    return data
