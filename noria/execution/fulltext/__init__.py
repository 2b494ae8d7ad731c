"""Full-text search: the language of AGAINST, and how an index answers it."""
