"""Finds the changes that make a read's commit something other than what was scored."""

import os
from collections.abc import Sequence

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.paths import ResultPaths, is_junk_file
from holdout_guard.ledger.ledger import Ledger

_CODE = PROGRAMS - {"markup"} | {"yaml", "toml"}  # Pages and JSON are more often what an earlier run wrote.


def uncommitted_code(ledger: Ledger, changed: Sequence[str], words: Sequence[str], result: str | None) -> list[str]:
    """Any edit of a tracked file counts. A new file counts if it is code or settings, or if `words` name it."""
    policy, sets = ledger.policy, ledger.policy.sets.values()
    named = [os.path.realpath(result).removeprefix(os.path.join(ledger.repository.root, ""))] if result else []
    listed = (path for one in sets for path in (*one.results, *one.quoted_in, *one.paths))
    outputs = ResultPaths([*policy.records, *listed, *(path.replace(os.sep, "/") for path in named)])

    def was_scored(path: str) -> bool:
        is_tracked = ledger.reader.tree.entry(path) or ledger.repository.head_tree.entry(path)
        return bool(is_tracked) or language_of(path) in _CODE or any(os.path.basename(path) in word for word in words)

    return [path for path in changed if path not in outputs and not is_junk_file(path) and was_scored(path)]
