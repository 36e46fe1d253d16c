"""Predictions of several classes, and the measures of them."""
