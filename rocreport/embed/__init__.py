"""Thin adapters for MkDocs and Sphinx."""
