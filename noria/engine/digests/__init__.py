"""Statistics of statements. A *digest* stands for all those that differ only in their values.

Each process counts a statement in its template's `Digest`. `Digests.collect` moves what is new from
there to the summary, which on the writer also takes the workers' figures.
"""
