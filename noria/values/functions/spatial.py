"""The functions that make geometries, take them apart, and measure distances on a sphere."""

from collections.abc import Callable
from functools import partial
from math import asin, cos, radians, sin, sqrt
from typing import Any, TypeVar

from noria.errors import NOT_SUPPORTED, WRONG_ARGUMENTS
from noria.errors import spatial as errors
from noria.values import types
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Takes,
    function,
    rewritten,
    specialized,
)
from noria.values.functions.results import LONG_BLOB, LONG_TEXT
from noria.values.spatial.geometries import (
    PART_SHAPES,
    Geometry,
    GeometryKind,
    from_value,
    from_wkb,
    make_geometry,
    to_value,
    to_wkb,
)
from noria.values.spatial.reference_systems import find_system
from noria.values.spatial.wkt import from_wkt, to_wkt
from noria.values.types import SqlType

T = TypeVar("T")
_GEOMETRY, _POINT = types.geometry(), types.geometry("point")
_TYPES_BY_STEM = {
    **dict.fromkeys(("GEOM", "GEOMETRY"), "geometry"),
    **dict.fromkeys(("LINE", "LINESTRING"), "linestring"),
    **dict.fromkeys(("POLY", "POLYGON"), "polygon"),
    **dict.fromkeys(("MPOINT", "MULTIPOINT"), "multipoint"),
    **dict.fromkeys(("MLINE", "MULTILINESTRING"), "multilinestring"),
    **dict.fromkeys(("MPOLY", "MULTIPOLYGON"), "multipolygon"),
    **dict.fromkeys(("GEOMCOLL", "GEOMCOLLECTION", "GEOMETRYCOLLECTION"), "geomcollection"),
    "POINT": "point",
}
_NOT_BUILT = """MBRContains MBRCoveredBy MBRCovers MBRDisjoint MBREquals MBRIntersects MBROverlaps
    MBRTouches MBRWithin ST_Area ST_AsGeoJSON ST_Buffer ST_Buffer_Strategy ST_Centroid ST_Collect
    ST_Contains ST_ConvexHull ST_Crosses ST_Difference ST_Dimension ST_Disjoint ST_Distance
    ST_EndPoint ST_Envelope ST_Equals ST_ExteriorRing ST_FrechetDistance ST_GeoHash ST_GeometryN
    ST_GeomFromGeoJSON ST_HausdorffDistance ST_InteriorRingN ST_Intersection ST_Intersects
    ST_IsClosed ST_IsEmpty ST_IsSimple ST_IsValid ST_LatFromGeoHash ST_Length
    ST_LineInterpolatePoint ST_LineInterpolatePoints ST_LongFromGeoHash ST_MakeEnvelope
    ST_NumGeometries ST_NumInteriorRing ST_NumInteriorRings ST_NumPoints ST_Overlaps
    ST_PointAtDistance ST_PointFromGeoHash ST_PointN ST_Simplify ST_StartPoint ST_SwapXY
    ST_SymDifference ST_Touches ST_Transform ST_Union ST_Validate ST_Within"""


def _valid(name: str, make: Callable[..., T], *arguments: Any) -> T:
    try:
        return make(*arguments)
    except ValueError:
        raise errors.INVALID_GEOMETRY(name) from None


def _require(name: str, geometry: Geometry, type_name: str) -> None:
    if not geometry.shape.is_a(type_name):
        raise errors.UNEXPECTED_GEOMETRY(name, geometry.shape.name)


def _check_degrees(name: str, geometry: Geometry) -> None:
    for longitude, latitude in geometry.points():
        if abs(longitude) > 180:
            raise errors.LONGITUDE_OUT_OF_RANGE(name, longitude)
        if abs(latitude) > 90:
            raise errors.LATITUDE_OUT_OF_RANGE(name, latitude)


def _in_system(name: str, geometry: Geometry, srid: int) -> bytes:
    if find_system(srid).is_geographic:
        _check_degrees(name, geometry)
    return to_value(geometry, srid)


def _reordered(name: str, geometry: Geometry, srid: int, options: str) -> Geometry:
    """From the stored order of axes to the written one, or back."""
    option, _, order = map(str.strip, options.lower().partition("="))
    if option not in ("", "axis-order"):
        raise errors.UNKNOWN_SPATIAL_OPTION(name, option)
    if option and order not in ("lat-long", "long-lat", "srid-defined"):
        raise errors.WRONG_AXIS_ORDER(name, order)
    is_transposed = find_system(srid).is_geographic and order != "long-lat"
    return geometry.transposed() if is_transposed else geometry


def _own_name(site: CallSite) -> tuple[str]:
    """As a call's option, for functions that share one implementation."""
    return (site.name.lower(),)


def _reader(read: Callable[[Any], Geometry], call: Call) -> Callable[..., bytes]:
    name = str(call.options[0])
    type_name = _TYPES_BY_STEM[name.upper().removeprefix("ST_").partition("FROM")[0]]

    def geometry_from(source: Any, srid: int = 0, options: str = "") -> bytes:
        geometry = _valid(name, read, source)
        _require(name, geometry, type_name)
        return _in_system(name, _reordered(name, geometry, srid, options), srid)

    return geometry_from


@specialized(
    "ST_GEOMFROMTEXT", "ST_GEOMETRYFROMTEXT", "ST_POINTFROMTEXT", "ST_LINEFROMTEXT",
    "ST_LINESTRINGFROMTEXT", "ST_POLYFROMTEXT", "ST_POLYGONFROMTEXT", "ST_MPOINTFROMTEXT",
    "ST_MULTIPOINTFROMTEXT", "ST_MLINEFROMTEXT", "ST_MULTILINESTRINGFROMTEXT", "ST_MPOLYFROMTEXT",
    "ST_MULTIPOLYGONFROMTEXT", "ST_GEOMCOLLFROMTEXT", "ST_GEOMETRYCOLLECTIONFROMTEXT",
    takes=(Takes.TEXT, Takes.INTEGER, Takes.TEXT), arity=(1, 3), returns=_GEOMETRY,
    options=_own_name,
)  # fmt: skip
def from_text(call: Call) -> Callable[..., bytes]:
    """The geometry that WKT describes. An SRID and an `axis-order=` option may follow."""
    return _reader(from_wkt, call)


@specialized(
    "ST_GEOMFROMWKB", "ST_GEOMETRYFROMWKB", "ST_POINTFROMWKB", "ST_LINEFROMWKB",
    "ST_LINESTRINGFROMWKB", "ST_POLYFROMWKB", "ST_POLYGONFROMWKB", "ST_MPOINTFROMWKB",
    "ST_MULTIPOINTFROMWKB", "ST_MLINEFROMWKB", "ST_MULTILINESTRINGFROMWKB", "ST_MPOLYFROMWKB",
    "ST_MULTIPOLYGONFROMWKB", "ST_GEOMCOLLFROMWKB", "ST_GEOMETRYCOLLECTIONFROMWKB",
    takes=(Takes.BINARY, Takes.INTEGER, Takes.TEXT), arity=(1, 3), returns=_GEOMETRY,
    options=_own_name,
)  # fmt: skip
def from_binary(call: Call) -> Callable[..., bytes]:
    """The geometry that WKB describes. An SRID and an `axis-order=` option may follow."""
    return _reader(from_wkb, call)


@function("ST_ASTEXT", "ST_ASWKT", takes=(Takes.BINARY, Takes.TEXT), returns=LONG_TEXT)
def as_text(value: bytes, options: str = "") -> str:
    """The geometry as WKT."""
    return to_wkt(_reordered("st_astext", *_valid("st_astext", from_value, value), options))


@function("ST_ASBINARY", "ST_ASWKB", takes=(Takes.BINARY, Takes.TEXT), returns=LONG_BLOB)
def as_binary(value: bytes, options: str = "") -> bytes:
    """The geometry as WKB."""
    return to_wkb(_reordered("st_asbinary", *_valid("st_asbinary", from_value, value), options))


@function("POINT", takes=(Takes.DOUBLE,), returns=_POINT)
def point(x: float, y: float) -> bytes:
    """The point with these coordinates, in SRID 0."""
    return to_value(Geometry(GeometryKind.POINT, (x, y)))


@specialized(
    "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMCOLLECTION",
    "GEOMETRYCOLLECTION",
    takes=(Takes.BINARY,), arity=(0, MANY),
    returns=lambda site: types.geometry(_TYPES_BY_STEM[site.name]),
)  # fmt: skip
def from_parts(call: Call) -> Callable[..., bytes]:
    """The geometry that is made of these points, lines or polygons, in SRID 0."""
    name = call.type.name
    shape = GeometryKind(types.GEOMETRY_TYPES.index(name))

    def make(*values: bytes) -> bytes:
        parts = tuple([_valid(name, from_value, value)[0] for value in values])
        if any(part.shape is not PART_SHAPES.get(shape, part.shape) for part in parts):
            raise WRONG_ARGUMENTS(name)
        return to_value(_valid(name, make_geometry, shape, parts))

    return make


@function("ST_GEOMETRYTYPE", takes=(Takes.BINARY,), returns=types.varchar(15))
def geometry_type(value: bytes) -> str:
    """POINT, LINESTRING, GEOMCOLLECTION and so on."""
    return types.GEOMETRY_TYPES[_valid("st_geometrytype", from_value, value)[0].shape].upper()


def _property_type(own: SqlType, site: CallSite) -> SqlType:
    return _GEOMETRY if site.arguments[1:] else own


@function(
    "ST_SRID",
    takes=(Takes.BINARY, Takes.INTEGER),
    returns=partial(_property_type, types.UNSIGNED_BIGINT),
)
def srid(value: bytes, new: int | None = None) -> int | bytes:
    """The geometry's SRID; or with a second argument, the same stored coordinates in that SRID."""
    geometry, own = _valid("st_srid", from_value, value)
    return own if new is None else _in_system("st_srid", geometry, new)


@specialized(
    "ST_X", "ST_Y", "ST_LONGITUDE", "ST_LATITUDE",
    takes=(Takes.BINARY, Takes.DOUBLE), arity=(1, 2),
    returns=partial(_property_type, types.DOUBLE), options=_own_name,
)  # fmt: skip
def coordinate(call: Call) -> Callable[..., float | bytes]:
    """That coordinate of a point; or with a second argument, the point with it changed."""
    name = str(call.options[0])

    def get_or_set(value: bytes, new: float | None = None) -> float | bytes:
        geometry, srid = _valid(name, from_value, value)
        _require(name, geometry, "point")
        is_geographic, parts = find_system(srid).is_geographic, list(geometry.parts)
        if name in ("st_x", "st_y"):
            axis = (name == "st_y") != is_geographic
        elif is_geographic:
            axis = name == "st_latitude"
        else:
            raise errors.NOT_GEOGRAPHIC(name, srid)
        if new is None:
            return float(parts[axis])
        parts[axis] = new
        return _in_system(name, Geometry(GeometryKind.POINT, tuple(parts)), srid)

    return get_or_set


@function(
    "ST_DISTANCE_SPHERE", takes=(Takes.BINARY, Takes.BINARY, Takes.DOUBLE), returns=types.DOUBLE
)
def distance_sphere(first: bytes, second: bytes, radius: float | None = None) -> float:
    """The metres between two points on the Earth, or on a sphere of the given radius."""
    name = "st_distance_sphere"
    (start, srid), (end, other_srid) = (_valid(name, from_value, each) for each in (first, second))
    if srid != other_srid:
        raise errors.DIFFERENT_SRIDS(name, srid, other_srid)
    if (earth := find_system(srid).radius) is None:
        raise errors.DISTANCE_IN_PROJECTION(name)
    if radius is not None and radius <= 0:
        raise errors.WRONG_RADIUS(name)
    for geometry in start, end:
        if geometry.shape not in (GeometryKind.POINT, GeometryKind.MULTIPOINT):
            raise errors.DISTANCE_OF_SHAPES(name)
        _check_degrees(name, geometry)
    if start.shape is end.shape is GeometryKind.MULTIPOINT:
        raise NOT_SUPPORTED("ST_Distance_Sphere between two multipoints")
    angle = min(_angle(*map(radians, a + b)) for a in start.points() for b in end.points())
    return angle * (radius or earth)


def _angle(x: float, y: float, other_x: float, other_y: float) -> float:
    """By the haversine formula."""
    haversine = sin((other_y - y) / 2) ** 2 + cos(y) * cos(other_y) * sin((other_x - x) / 2) ** 2
    return 2 * asin(min(sqrt(haversine), 1.0))


@rewritten(*_NOT_BUILT.upper().split(), arity=(0, MANY))
def _not_built(site: CallSite) -> Expr:
    raise NOT_SUPPORTED(f"the spatial function {site.name}")
