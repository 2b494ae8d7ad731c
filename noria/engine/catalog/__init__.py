"""The databases, tables, views and accounts that exist, and those that existed."""
