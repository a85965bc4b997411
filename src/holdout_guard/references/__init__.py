"""Finds code and configuration that reach a set."""
