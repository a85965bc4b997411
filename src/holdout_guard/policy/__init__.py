"""Reads, validates and compares `.holdout-guard.yaml`."""

LINE = "__line__"  # Under this key, each validated mapping holds the number of the line where it starts.
