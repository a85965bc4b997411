"""Writes the CODEOWNERS lines that give guarded paths to their owners."""

from collections.abc import Sequence

from holdout_guard.content.text import appended
from holdout_guard.core.errors import Refused
from holdout_guard.core.paths import is_glob
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.owners.codeowners import LOCATIONS, CodeOwners, pattern_for
from holdout_guard.owners.guarded import Guard, guard_of, guards, ownership_fault

_HEADING = "# Guarded by holdout-guard. The last line that matches a path wins, so keep these at the end."


def owned(
    policy: Policy, live: Sequence[HeldOutSet], tree: Tree, path: str | None, raw: bytes, new_files: Sequence[str]
) -> bytes:
    """The CODEOWNERS at `path`, with lines added only for what it gets wrong."""
    path = path or LOCATIONS[0]
    codeowners = CodeOwners(path, raw)
    all_guards = guards(policy, live, tree, codeowners)
    if all_guards and codeowners.fault:
        raise Refused(f"{path} {codeowners.fault}, so GitHub reads none of it: save it as UTF-8, under 3 MB")
    all_guards = [guard if guard.set else guard._replace(paths=(*guard.paths, *new_files)) for guard in all_guards]
    files = {file: guard_of(file, all_guards) or guard for guard in all_guards for file in guard.files(tree)}
    lines: list[str] = []

    def wrong() -> list[str]:
        now = CodeOwners(path, appended(raw, lines))
        return [file for file, guard in files.items() if ownership_fault(now, file, guard)]

    # A line for a folder also covers files that are added later, so those go first.
    faulty = wrong()
    for guard in all_guards:
        if any(map(guard.covers, faulty)):
            lines += [_line(_broad(pattern, tree), guard) for pattern in guard.patterns if "[" not in pattern]
    lines += [_line(pattern_for(file), files[file]) for file in wrong()]
    return appended(raw, [*([""] if raw.strip() else []), _HEADING, *dict.fromkeys(lines)]) if lines else raw


def _broad(pattern: str, tree: Tree) -> str:
    if not is_glob(pattern):
        return pattern_for(f"{pattern}/" if not pattern.endswith("/") and tree.under(pattern) else pattern)
    glob = "*".join(pattern_for(part)[1:] for part in pattern.split("*"))
    return f"/{glob}*" if glob.endswith("/*") else f"/{glob}"  # in CODEOWNERS, a last `*` stops at subfolders


def _line(pattern: str, guard: Guard) -> str:
    return f"{pattern} {' '.join(guard.owners)}"
