"""Rewrites of a logical plan, one to a module. `optimize` applies them in order."""
