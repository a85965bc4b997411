"""Reads logs and freezes, and adds them up."""
