"""Says how far a set can be trusted: its standing, its contamination, and what history shows."""
