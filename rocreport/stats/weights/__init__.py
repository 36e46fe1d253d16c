"""Weights that allow for censoring, for missing labels or for a stated prevalence."""
