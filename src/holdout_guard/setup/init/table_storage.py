"""Has git keep the parts of a table as it keeps the table: ignored, encrypted by a filter, or in LFS."""

import os
from collections.abc import Mapping, Sequence

from holdout_guard.content.text import appended
from holdout_guard.core.errors import Refused
from holdout_guard.core.paths import folder_of, join
from holdout_guard.git.index import Index
from holdout_guard.git.patterns import portable_attribute_pattern
from holdout_guard.setup.init.plan import Plan


def keep_like(plan: Plan, table: str, parts: Sequence[str]) -> str | None:
    """Stages the rules that the parts lack, before those are written. Returns the file of rules, if one changed."""
    place = plan.repository.path(table)
    is_linked = os.path.realpath(place) != place  # Git holds only the link.
    if is_linked or plan.repository.index.would_ignore([table]):
        return _ignore(plan, table, parts)
    return _copy_attributes(plan, table, parts)


def _ignore(plan: Plan, table: str, parts: Sequence[str]) -> str | None:
    index = plan.repository.index
    changed = _add_rules(plan, ".gitignore", {part: [] for part in parts if not index.would_ignore([part])})
    if len(index.would_ignore(parts)) < len(parts):
        raise Refused(f"git does not hold {table}, and a `!` rule would let it take the parts: remove that rule")
    return changed


def _copy_attributes(plan: Plan, table: str, parts: Sequence[str]) -> str | None:
    index = plan.repository.index
    changed = _add_rules(plan, ".gitattributes", _missing_attributes(index, table, parts))
    if _missing_attributes(index, table, parts):
        raise Refused(f"the parts cannot be given the attributes of {table}: see .git/info/attributes")
    return changed


def _missing_attributes(index: Index, table: str, parts: Sequence[str]) -> dict[str, list[str]]:
    wanted = index.attributes(table)
    missing = {}
    for part in parts:
        present = index.attributes(part)
        if lacking := [attribute for attribute in wanted if attribute not in present]:
            missing[part] = lacking
    return missing


def _add_rules(plan: Plan, file_name: str, rules: Mapping[str, Sequence[str]]) -> str | None:
    """Appends a line for each part to the nearest file of that name, which has the last word. Returns its path.

    `rules` has the words that follow each part's pattern. The parts lie in one folder.
    """
    if not rules:
        return None
    disk = plan.repository.disk
    folder = folder_of(next(iter(rules)))
    while folder and disk.size(join(folder, file_name)) is None:
        folder = folder_of(folder)
    path = join(folder, file_name)
    lines = []
    for part, words in rules.items():
        pattern = portable_attribute_pattern(part.removeprefix(f"{folder}/"))
        lines.append(" ".join([pattern, *words]))
    plan.write_now(path, appended(disk.read(path) or b"", lines))
    plan.stage(path)
    return path
