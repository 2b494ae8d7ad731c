"""Dates and times: reading, writing and adding to them."""
