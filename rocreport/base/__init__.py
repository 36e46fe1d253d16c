"""Errors, limits, names, numbers as text and safe writing: what every layer uses."""
