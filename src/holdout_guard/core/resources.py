"""Finds the hooks, templates and presets that ship with the package."""

import os


def resource_path(name: str) -> str:
    """Returns where a shipped file is. `name` is relative to the project's root, as in `hooks/shim`."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    root = os.path.join(package, "data")
    if not os.path.isdir(root):  # An editable install has no copy beside the code.
        root = os.path.dirname(os.path.dirname(package))
    return os.path.join(root, *name.split("/"))


def resource_text(name: str) -> str:
    with open(resource_path(name), encoding="utf-8") as file:
        return file.read()
