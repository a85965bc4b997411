"""Keeps a set out of reach, hidden or encrypted, and opens it for a read."""
