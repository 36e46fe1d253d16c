"""A job's result: frames, tables, sentences and notes, in no output format."""
