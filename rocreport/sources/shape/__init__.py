"""The rows that a source keeps, and their shape: joins, `where`, long tables and totals."""
