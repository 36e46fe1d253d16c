"""Results, tables, sentences, prose and math, in no output format."""
