"""Makes one budgeted, logged read."""
