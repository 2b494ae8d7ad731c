"""Text: character sets, collations and their sort keys, and patterns."""
