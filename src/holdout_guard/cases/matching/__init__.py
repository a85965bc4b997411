"""The part of the search for copies that needs NumPy. The commit hook loads it only if the prefilter asks."""
