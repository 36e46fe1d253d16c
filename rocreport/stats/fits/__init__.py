"""Fits of the outcome on risks or markers: in bins, isotonic and logistic."""
