"""Choosing cut-offs, and what they cost."""
