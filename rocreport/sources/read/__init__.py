"""One reader for each way to store a table. Each gives the wanted columns as they are written."""
