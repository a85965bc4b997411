"""Has git keep the parts of a table as it keeps the table: ignored, encrypted by a filter, or in LFS."""

import os
from collections.abc import Sequence

from holdout_guard.content.text import appended
from holdout_guard.core.errors import Refused
from holdout_guard.core.paths import folder_of, join
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.ledger.attributes import attribute_pattern


def keep_like(repository: Repository, transaction: Transaction, table: str, parts: Sequence[str]) -> list[str]:
    """Call it before the parts are written. Returns lines for the user."""
    index = repository.index
    is_linked = os.path.realpath(repository.path(table)) != repository.path(table)  # Git holds only the link.
    if is_linked or index.would_ignore([table]):
        rules = {part: "" for part in parts if not index.would_ignore([part])}
        changed = _add_rules(repository, transaction, ".gitignore", rules)
        if len(index.would_ignore(parts)) < len(parts):
            raise Refused(f"git does not hold {table}, and a `!` rule would let it take the parts: remove that rule")
        return [f"  Git ignores both, as it does not hold the table. Staged {path} for that." for path in changed]

    def missing(part: str) -> str:
        return "".join(f" {word}" for word in index.attributes(table) if word not in index.attributes(part))

    changed = _add_rules(repository, transaction, ".gitattributes", {p: missing(p) for p in parts if missing(p)})
    if any(map(missing, parts)):
        raise Refused(f"the parts cannot be given the attributes of {table}: see .git/info/attributes")
    return [f"  Git stores both as it stores the table. Staged {path} for that." for path in changed]


def _add_rules(repository: Repository, transaction: Transaction, name: str, rules: dict[str, str]) -> list[str]:
    """Appends to the nearest file of that name, which has the last word. The parts lie in one folder."""
    if not rules:
        return []
    folder = folder_of(next(iter(rules)))
    while folder and repository.disk.size(join(folder, name)) is None:
        folder = folder_of(folder)
    path = join(folder, name)
    lines = [attribute_pattern(part.removeprefix(f"{folder}/")) + rule for part, rule in rules.items()]
    transaction.write(repository.disk.writable_path(path), appended(repository.disk.read(path) or b"", lines))
    repository.index.stage([path])
    return [path]
