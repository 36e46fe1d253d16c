"""Vega-Lite that a spec's author wrote, and the changes that `figures` makes to a chart."""
