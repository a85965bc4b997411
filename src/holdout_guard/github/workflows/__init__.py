"""The workflows that run the check: writing them, judging them, and where they install this tool from."""
