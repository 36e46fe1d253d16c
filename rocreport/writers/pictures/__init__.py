"""Charts as SVG, PNG, PDF and TIFF."""
