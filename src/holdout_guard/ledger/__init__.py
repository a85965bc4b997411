"""Writes logs and freezes, and gathers a log's entries from branches and the journal."""
