"""What a spec can say about a source."""
