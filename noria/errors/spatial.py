"""The errors of geometries. Most take the function's name first."""

from noria.errors import ErrorKind

NOT_A_GEOMETRY = ErrorKind(
    1416, "22003", "Cannot get geometry object from data you send to the GEOMETRY field '{}'"
)
SRID_OUT_OF_RANGE = ErrorKind(1690, "22003", "SRID value {} is out of range")
DIFFERENT_SRIDS = ErrorKind(
    3033,
    "HY000",
    "Binary geometry function {} given two geometries of different srids: {} and {}, "
    "which should have been identical.",
)
INVALID_GEOMETRY = ErrorKind(3037, "22023", "Invalid GIS data provided to function {}.")
UNEXPECTED_GEOMETRY = ErrorKind(
    3516, "22S01", "Function {} was given a geometry of unexpected type {}."
)
UNKNOWN_SRID = ErrorKind(
    3548, "SR001", "There's no spatial reference system with SRID {}. Noria has {}."
)
UNKNOWN_SPATIAL_OPTION = ErrorKind(3558, "22023", "Function {} has no option '{}'.")
WRONG_AXIS_ORDER = ErrorKind(3559, "22023", "Function {} has no axis-order '{}'.")
LONGITUDE_OUT_OF_RANGE = ErrorKind(
    3616, "22S02", "In function {}, longitude {:f} is out of range. It must be within [-180, 180]."
)
LATITUDE_OUT_OF_RANGE = ErrorKind(
    3617, "22S03", "In function {}, latitude {:f} is out of range. It must be within [-90, 90]."
)
WRONG_SRID_FOR_COLUMN = ErrorKind(
    3643,
    "HY000",
    "The SRID of the geometry does not match the SRID of the column '{}'. "
    "The SRID of the geometry is {}, but the SRID of the column is {}.",
)
DISTANCE_OF_SHAPES = ErrorKind(3704, "22S00", "Function {} takes only points and multipoints.")
DISTANCE_IN_PROJECTION = ErrorKind(
    3705, "22S00", "Function {} has not been implemented for projected spatial reference systems."
)
WRONG_RADIUS = ErrorKind(
    3706, "22003", "Invalid radius provided to function {}: Radius must be greater than zero."
)
NOT_GEOGRAPHIC = ErrorKind(
    3726,
    "22S00",
    "Function {} is only defined for geographic spatial reference systems, "
    "but one of its arguments is in SRID {}, which is not geographic.",
)
