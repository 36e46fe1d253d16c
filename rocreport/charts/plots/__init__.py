"""The charts that several kinds draw, each from a frame."""
