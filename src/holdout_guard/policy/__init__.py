"""Reads, validates and compares `.holdout-guard.yaml`."""

from typing import Any

PolicyFields = dict[str, Any]  # a mapping of the file, once it is validated
LINE = "__line__"  # Under this key, each validated mapping holds the number of the line where it starts.
