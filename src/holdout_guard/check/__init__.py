"""Judges a change by the rules."""
