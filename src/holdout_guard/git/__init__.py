"""Runs git. Other packages call the named operations here, and never spell a git command."""
