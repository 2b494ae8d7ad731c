"""Converting values: for a cast, for a comparison, and to fit a column."""
