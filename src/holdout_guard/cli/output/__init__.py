"""Formats reports for people and for programs."""
