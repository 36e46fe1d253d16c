"""A table as a study: its outcome, scores, groups and design."""
