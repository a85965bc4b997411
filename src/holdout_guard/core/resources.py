"""Finds the hooks, templates and presets that ship with the package."""

import os


def resource_path(name: str) -> str:
    """`name` is relative to the project's root, as in `hooks/shim`."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    checkout = os.path.dirname(os.path.dirname(package))
    # An editable install has no copy beside the code.
    root = os.path.join(package, "data")
    return os.path.join(root if os.path.isdir(root) else checkout, *name.split("/"))


def resource_text(name: str) -> str:
    with open(resource_path(name), encoding="utf-8") as file:
        return file.read()
