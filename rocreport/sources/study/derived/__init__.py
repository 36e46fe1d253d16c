"""Scores that are fitted from other columns."""
