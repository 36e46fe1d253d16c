"""A table's cells, and their strict conversion to numbers, dates and categories."""
