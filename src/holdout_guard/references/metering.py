"""Tells which runners can be started with no trace in the log."""

import re

from holdout_guard.content.text import decode_text
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.tree import Tree

_METERED = r"HOLDOUT_GUARD_READ\b|\bholdout_guard\s*\.\s*read\b|\bfrom holdout_guard import\b[\w\s,(]{0,80}\bread\b"


def is_unmetered(path: str, content: bytes) -> bool:
    """Says whether a program has code, and neither counts its own read nor asks whether one is being counted."""
    from holdout_guard.references.languages.comments import code_lines

    code = "\n".join(line for _, line in code_lines(path, decode_text(content)))
    return bool(code.strip()) and not re.search(_METERED, code)


def unmetered_runners(held_out: HeldOutSet, tree: Tree) -> list[str]:
    """Returns the runners that leave no trace. Those of an encrypted set have no plaintext to open outside a read."""
    if held_out.recipients:
        return []
    runners = tree.blobs(tree.select(held_out.runners).items())
    return sorted(blob.path for blob in runners if is_unmetered(blob.path, blob.read()))
