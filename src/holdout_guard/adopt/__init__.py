"""Brings repositories under guard."""
