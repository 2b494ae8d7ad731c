-- Geometries of every type are stored, and come back as text, as WKB and as MySQL's own bytes.
CREATE TABLE shapes (id INT PRIMARY KEY, shape GEOMETRY);
INSERT INTO shapes VALUES
  (1, POINT(1.5, -2)),
  (2, ST_GeomFromText(' linestring ( 0 0, +1. .5 ) ')),
  (3, ST_PolyFromText('POLYGON((0 0,4 0,4 4,0 0),(1 1,2 1,2 2,1 1))')),
  (4, ST_GeomFromText('MULTIPOINT(0 0,1e20 1.5e-7)')),
  (5, MULTILINESTRING(LINESTRING(POINT(0, 0), POINT(1, 1)))),
  (6, ST_GeomFromText('MULTIPOLYGON(((0 0,4 0,4 4,0 0)))')),
  (7, ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 1),GEOMETRYCOLLECTION EMPTY)')),
  (8, ST_GeomFromWKB(x'00000000013FF00000000000004000000000000000')),
  (9, NULL);
SELECT id, ST_GeometryType(shape), ST_AsText(ST_GeomFromWKB(ST_AsBinary(shape))) FROM shapes;
--> 1 | POINT | POINT(1.5 -2)
--> 2 | LINESTRING | LINESTRING(0 0,1 0.5)
--> 3 | POLYGON | POLYGON((0 0,4 0,4 4,0 0),(1 1,2 1,2 2,1 1))
--> 4 | MULTIPOINT | MULTIPOINT((0 0),(1e20 0.00000015))
--> 5 | MULTILINESTRING | MULTILINESTRING((0 0,1 1))
--> 6 | MULTIPOLYGON | MULTIPOLYGON(((0 0,4 0,4 4,0 0)))
--> 7 | GEOMCOLLECTION | GEOMETRYCOLLECTION(POINT(1 1),GEOMETRYCOLLECTION EMPTY)
--> 8 | POINT | POINT(1 2)
--> 9 | NULL | NULL
SELECT shape, ST_AsBinary(shape), ST_X(shape), ST_Y(shape), ST_SRID(shape) FROM shapes WHERE id = 1;
--> 0x000000000101000000000000000000f83f00000000000000c0 | 0x0101000000000000000000f83f00000000000000c0 | 1.5 | -2 | 0
SELECT id FROM shapes WHERE shape = POINT(1, 2);
--> 8

-- A geographic system writes latitude first, and stores longitude first.
CREATE TABLE towns (id INT PRIMARY KEY, spot POINT NOT NULL SRID 4326, SPATIAL KEY (spot));
INSERT INTO towns VALUES (1, ST_GeomFromText('POINT(10 20)', 4326)), (2, ST_SRID(POINT(10, 20), 4326)),
  (3, ST_GeomFromText('POINT(30 40)', 4326, 'axis-order=long-lat'));
SELECT HEX(spot), ST_AsText(spot), ST_X(spot), ST_Longitude(spot), ST_AsText(ST_Y(spot, 5)) FROM towns;
--> E6100000010100000000000000000034400000000000002440 | POINT(10 20) | 10 | 20 | POINT(10 5)
--> E6100000010100000000000000000024400000000000003440 | POINT(20 10) | 20 | 10 | POINT(20 5)
--> E610000001010000000000000000003E400000000000004440 | POINT(40 30) | 40 | 30 | POINT(40 5)
SELECT id, ROUND(ST_Distance_Sphere(spot, ST_SRID(POINT(0, 0), 4326)), 3) FROM towns;
--> 1 | 2476174.82
--> 2 | 2476174.82
--> 3 | 5386204.868
SELECT ROUND(ST_Distance_Sphere(POINT(0, 0), MULTIPOINT(POINT(50, 50), POINT(10, 20))), 3);
--> 2476165.969

-- What is not a geometry of the column's type is refused, even with IGNORE.
INSERT IGNORE INTO shapes VALUES (10, 'abc');
--> error 1416
INSERT INTO shapes VALUES (10, 5);
--> error 1416
INSERT INTO shapes VALUES (10, CONCAT(POINT(1, 1), x'00'));
--> error 1416
INSERT INTO shapes VALUES (10, x'000000000102000000FFFFFFFF');
--> error 1416
INSERT INTO towns VALUES (4, ST_GeomFromText('LINESTRING(0 0,1 1)', 4326));
--> error 1416
INSERT INTO towns VALUES (4, POINT(1, 1));
--> error 3643
INSERT IGNORE INTO towns (id) VALUES (4);
--> error 1364
ALTER TABLE shapes MODIFY shape POINT;
--> error 1416
ALTER TABLE shapes ADD centre POINT NOT NULL;
--> error 1138
SELECT ST_GeomFromText('POINT(1)');
--> error 3037
SELECT ST_GeomFromText('LINESTRING(0 0)');
--> error 3037
SELECT ST_GeomFromText('POLYGON((0 0,1 1,2 0,0 1))');
--> error 3037
SELECT ST_PointFromText('LINESTRING(0 0,1 1)');
--> error 3516
SELECT ST_GeomFromText('POINT(100 20)', 4326);
--> error 3617
SELECT ST_GeomFromText('POINT(10 200)', 4326);
--> error 3616
SELECT ST_GeomFromText('POINT(1 2)', 7);
--> error 3548
SELECT ST_X(shape) FROM shapes WHERE id = 2;
--> error 3516
SELECT ST_Latitude(POINT(1, 2));
--> error 3726
SELECT ST_Distance_Sphere(spot, POINT(0, 0)) FROM towns;
--> error 3033
SELECT ST_Area(shape) FROM shapes;
--> error 1235
-- In a JSON document it is GeoJSON, which has the longitude first.
SELECT JSON_ARRAY(ST_GeomFromText('POINT(1 2)', 4326));
--> [{"type": "Point", "coordinates": [2.0, 1.0]}]
SELECT CAST(ST_GeomFromText('GEOMETRYCOLLECTION(LINESTRING(0 0,1 2.5))') AS JSON);
--> {"type": "GeometryCollection", "geometries": [{"type": "LineString", "coordinates": [[0.0, 0.0], [1.0, 2.5]]}]}
