"""Reads what eval harnesses write, without importing them. `source.py` finds the file and picks its reader."""
