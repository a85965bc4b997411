"""Searches corpora on disk, of any size, for a set's cases."""
