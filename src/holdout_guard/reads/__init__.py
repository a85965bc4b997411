"""Writing the record: freezes, reads and their results."""
