"""What a report says of the data that a job read."""
