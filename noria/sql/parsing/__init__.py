"""From a statement's text to its syntax: sqlglot's trees for queries, dataclasses for the rest.

    literals.py   cuts the literals out of the bytes, and leaves a `?` for each   (`Source`)
    lexer.py      cuts what is left into tokens
    statements.py chooses, by the opening words, the function that parses the statement

Those functions read one `Parser`. It is built up in layers, each a subclass of the one before:
sqlglot's parser, `base`, `calls`, `expressions`, `tables`, `parser`.
"""
