"""A table as the readers of a report may see it: on a grid of cut-offs, and without small groups."""
