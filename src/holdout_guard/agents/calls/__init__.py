"""Judges a coding agent's tool call. `dialects.py` turns it into actions, and `verdict.py` judges those."""
