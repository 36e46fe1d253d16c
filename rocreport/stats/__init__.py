"""Arrays in, numbers out. An undefined result is None, never NaN."""
