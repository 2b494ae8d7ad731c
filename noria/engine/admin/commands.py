"""Importing this registers how each of this package's commands runs."""

from noria.engine.admin import assignments, checksums, grants, replication_status, sessions, show

__all__ = ["assignments", "checksums", "grants", "replication_status", "sessions", "show"]
