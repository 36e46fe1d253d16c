"""Where numbers come from: tables and class distributions."""
