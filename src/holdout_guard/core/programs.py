"""Finds other programs on PATH alone. Windows would try the current folder first, and so run a repository's file."""

import os


def find_program(name: str) -> str | None:
    """Returns the program's path, or None. A relative entry of PATH is skipped, as it depends on the current folder."""
    file = f"{name}.exe" if os.name == "nt" else name
    paths = (os.path.join(folder, file) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)
