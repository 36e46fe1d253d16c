"""One file for each measure. A measure reads weighted counts, and knows nothing of intervals."""
