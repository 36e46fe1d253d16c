"""A validated spec to results."""
