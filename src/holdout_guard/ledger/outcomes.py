"""Keeps how each case came out in a read, for `compare`. This stays in the git directory, and is never shown."""

import json
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import read_file, replace_file
from holdout_guard.git.repository import Repository


def _path(repository: Repository, read: str) -> str:
    """A typed line may have any text for its id."""
    name = read if re.fullmatch("[0-9a-f]{12}", read) else sha256(ascii(read).encode()).hexdigest()
    return repository.private_path("outcomes", f"{name}.json")


def keep(repository: Repository, read: str, outcomes: Sequence[Any] | Mapping[Any, Any]) -> None:
    """Ids are hashed, since a test's id may be made of its case's text."""
    if isinstance(outcomes, Mapping):
        stored: object = {sha256(ascii(str(id)).encode()).hexdigest()[:16]: int(v) for id, v in outcomes.items()}
    else:
        stored = list(map(int, outcomes))
    replace_file(_path(repository, read), json.dumps({"version": 1, "outcomes": stored}).encode())


def kept(repository: Repository, read: str) -> list[int] | dict[str, int] | None:
    if (raw := read_file(path := _path(repository, read))) is None:
        return None
    try:
        outcomes: list[int] | dict[str, int] = json.loads(raw)["outcomes"]
        if set(outcomes.values() if isinstance(outcomes, dict) else outcomes) <= {0, 1}:
            return outcomes
    except (ValueError, KeyError, TypeError):
        pass
    raise FormatError(path, None, "is damaged, so this read cannot be compared")
