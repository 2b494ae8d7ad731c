"""SELECT: which views exist, and reading from them or from storage."""
