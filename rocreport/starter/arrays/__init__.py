"""A spec from the arguments of `evaluate` and `measure`."""
