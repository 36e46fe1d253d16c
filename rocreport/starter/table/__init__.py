"""A spec from a table and flags, for `init` and `build TABLE`."""
