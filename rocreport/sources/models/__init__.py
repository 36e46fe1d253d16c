"""Sources that are distributions: stated in the spec, or fitted to a table, and samples of them."""
