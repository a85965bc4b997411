"""Scanners: they read files and say what is in them."""
