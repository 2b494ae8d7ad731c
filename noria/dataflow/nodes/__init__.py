"""The kinds of node, one to a module. Each says how a delta passes through it."""
