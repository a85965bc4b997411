"""Git hooks and a CI check that keep a held-out evaluation set honest."""

__version__ = "0.1.0"
