"""JSON documents, paths into them, and edits of them."""
