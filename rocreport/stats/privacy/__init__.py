"""The cut-offs at which scores can be shown without singling out rows."""
