"""Follows rows through Python and notebooks, to see what is trained, chosen and scored on them."""
