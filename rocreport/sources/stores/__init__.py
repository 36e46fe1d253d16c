"""How a table is held: in memory, or as counts from streamed files or from a lazy frame."""
