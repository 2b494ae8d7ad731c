"""Keys that are costly to compute are each kept by one process, their *owner*, which others ask.

The processes are *peers*: the readers of one server, or the followers of one upstream. Each can
compute every key itself, so an owner is only ever a shortcut.
"""
