"""System variables: their table, their domains, and where their values are kept."""
