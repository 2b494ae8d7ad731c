"""The spatial reference systems that Noria knows, by their EPSG numbers."""

from typing import NamedTuple

from noria.errors import spatial as errors


class ReferenceSystem(NamedTuple):
    id: int
    is_geographic: bool = False
    """Its coordinates are degrees. They are written latitude first, and stored longitude first."""
    radius: float | None = None
    """The mean radius in metres that distances on a sphere take. A projection has none."""


def _geographic(id: int, semi_major_axis: float, inverse_flattening: float) -> ReferenceSystem:
    semi_minor_axis = semi_major_axis * (1 - 1 / inverse_flattening)
    return ReferenceSystem(id, True, (2 * semi_major_axis + semi_minor_axis) / 3)


_WGS_84, _GRS_80 = (6378137, 298.257223563), (6378137, 298.257222101)
_SYSTEMS = {
    system.id: system
    for system in (
        ReferenceSystem(0, radius=6370986),
        ReferenceSystem(3857),
        _geographic(4258, *_GRS_80),
        _geographic(4269, *_GRS_80),
        _geographic(4326, *_WGS_84),
    )
}


def find_system(srid: int) -> ReferenceSystem:
    if not 0 <= srid < 1 << 32:
        raise errors.SRID_OUT_OF_RANGE(srid)
    if srid not in _SYSTEMS:
        raise errors.UNKNOWN_SRID(srid, ", ".join(map(str, _SYSTEMS)))
    return _SYSTEMS[srid]
