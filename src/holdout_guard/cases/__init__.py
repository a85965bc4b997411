"""Finds a set's cases, and copies of them."""
