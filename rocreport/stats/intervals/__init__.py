"""The one place where a measure becomes an estimate, and two become a difference."""
