"""Guessing a spec for a table or for arrays: for `init`, `build TABLE` and `evaluate`."""
