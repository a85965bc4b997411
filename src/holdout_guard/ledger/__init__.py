"""Appends to logs, and gathers their entries from branches and the journal."""
