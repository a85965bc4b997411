"""Judges a coding agent's tool call.

`dialects.py` turns the call into actions, through `file_tools.py` or `shell.py`, and `judge.py` allows or denies
those. This runs before every call, so a module is imported only when a call needs it.
"""
