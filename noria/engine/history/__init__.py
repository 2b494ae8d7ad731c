"""Statements over the change log: SUBSCRIBE, and PURGE BINARY LOGS."""
