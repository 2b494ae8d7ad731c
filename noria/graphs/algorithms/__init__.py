"""The built-in algorithms. Each uses only what any vertex program can."""
