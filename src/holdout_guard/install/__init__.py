"""Sets up one clone's hooks and merge driver."""
