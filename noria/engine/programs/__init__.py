"""Triggers, stored procedures and stored functions."""
