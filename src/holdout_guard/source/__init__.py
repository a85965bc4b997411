"""Reads source code for `references` and `flow` alike: Python, notebooks and imports, within a budget of time."""
