"""Results to a page, to frames for embedding, and to files."""
