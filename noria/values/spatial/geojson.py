"""Geometries as GeoJSON, which is what one becomes inside a JSON document."""

from typing import Any

from noria.values.spatial.geometries import Geometry, GeometryKind

_NAMES = (
    *("Point", "LineString", "Polygon"),
    *("MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"),
)


def to_geojson(geometry: Geometry) -> dict[str, Any]:
    name = _NAMES[geometry.shape - 1]
    if geometry.shape is GeometryKind.GEOMETRYCOLLECTION:
        return {"type": name, "geometries": list(map(to_geojson, geometry.parts))}
    return {"type": name, "coordinates": _coordinates(geometry)}


def _coordinates(geometry: Geometry) -> list[Any]:
    if geometry.shape is GeometryKind.POINT:
        return list(geometry.parts)
    return list(map(_coordinates, geometry.parts))
