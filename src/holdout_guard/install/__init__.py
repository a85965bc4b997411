"""Sets up one clone's git hooks and merge driver. `clone.py` has the entry points."""
