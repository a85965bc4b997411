"""The files that users write and that we store."""
