"""A follower with workers.

The writer applies the upstream's log, and tells the readers how fresh the copy is. A reader routes
its sessions as a follower on its own does, and sends their writes straight upstream. The writer
runs only the statements that concern the whole server.
"""
