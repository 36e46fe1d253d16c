"""A job that runs at several horizons or values of a parameter, and becomes one section."""
