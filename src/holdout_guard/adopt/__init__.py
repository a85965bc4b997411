"""Putting the guard into repositories."""
