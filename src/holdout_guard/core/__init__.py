"""Types and helpers that every other package shares.

They are named tuples and plain classes, because importing `dataclasses` would add a tenth to the commit hook's time.
"""
