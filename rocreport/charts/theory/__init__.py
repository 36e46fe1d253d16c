"""Charts of class distributions and their decision regions."""
