"""The findings that several kinds share."""
