"""The theme, and the layers that several kinds draw."""
