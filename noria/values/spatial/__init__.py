"""Geometries: their stored form, their text, and the systems that their coordinates are in."""
