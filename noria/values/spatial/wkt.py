"""Geometries as well-known text, such as `LINESTRING(0 0,1 1)`. Bad text raises ValueError."""

import re

from noria.values import types
from noria.values.rendering import text_renderer
from noria.values.spatial.geometries import (
    MAX_NESTING,
    PART_SHAPES,
    Geometry,
    GeometryKind,
    make_geometry,
)

_TOKEN = re.compile(r"[A-Z]+|[-+.\d][-+.\dE]*|\S", re.ASCII)
_number = text_renderer(types.DOUBLE)


def to_wkt(geometry: Geometry) -> str:
    return geometry.shape.name + (_body(geometry) if geometry.parts else " EMPTY")


def _body(geometry: Geometry) -> str:
    match geometry.shape:
        case GeometryKind.POINT:
            return f"({_coordinates(geometry)})"
        case GeometryKind.LINESTRING:
            write = _coordinates
        case GeometryKind.GEOMETRYCOLLECTION:
            write = to_wkt
        case _:
            write = _body
    return f"({','.join(map(write, geometry.parts))})"


def _coordinates(geometry: Geometry) -> str:
    return " ".join([str(_number(coordinate)) for coordinate in geometry.parts])


def from_wkt(text: str) -> Geometry:
    reader = _WktReader(text)
    geometry = reader.geometry(0)
    reader.expect("")
    return geometry


class _WktReader:
    def __init__(self, text: str) -> None:
        self._tokens = (match[0] for match in _TOKEN.finditer(text.upper()))
        self._next = next(self._tokens, "")

    def geometry(self, depth: int) -> Geometry:
        shape = GeometryKind.__members__.get(self._take())
        if shape is None or depth > MAX_NESTING:
            raise ValueError("not WKT")
        if shape is GeometryKind.GEOMETRYCOLLECTION and self._accept("EMPTY"):
            return Geometry(shape, ())
        return self._body(shape, depth)

    def _body(self, shape: GeometryKind, depth: int) -> Geometry:
        self.expect("(")
        if shape is GeometryKind.POINT:
            geometry = self._point()
        else:
            parts = [] if self._next == ")" else [self._part(shape, depth)]
            while self._accept(","):
                parts.append(self._part(shape, depth))
            geometry = make_geometry(shape, tuple(parts))
        self.expect(")")
        return geometry

    def _part(self, whole: GeometryKind, depth: int) -> Geometry:
        if whole is GeometryKind.GEOMETRYCOLLECTION:
            return self.geometry(depth + 1)
        if whole is GeometryKind.LINESTRING or (
            whole is GeometryKind.MULTIPOINT and self._next != "("
        ):
            return self._point()
        return self._body(PART_SHAPES[whole], depth)

    def _point(self) -> Geometry:
        return make_geometry(GeometryKind.POINT, (float(self._take()), float(self._take())))

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise ValueError(f"expected {token!r}")

    def _accept(self, token: str) -> bool:
        return self._next == token and self._take() == token

    def _take(self) -> str:
        token, self._next = self._next, next(self._tokens, "")
        return token
