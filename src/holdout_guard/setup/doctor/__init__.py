"""Says whether the guard is really on."""
