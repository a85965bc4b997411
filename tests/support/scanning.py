"""Runs the scanner behind `reference` on a repository made of the given files."""

import json

from sandbox import new_repo

from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet, Policy, Waiver
from holdout_guard.git.repository import Repository
from holdout_guard.references.scanner import ReferenceScanner


def notebook(*sources, kind="code", outputs=()):
    cells = [{"cell_type": kind, "outputs": list(outputs), "source": text.splitlines(True)} for text in sources]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


def held_out(paths=("evals/holdout/",), **keys):
    return HeldOutSet("support", PathSet(paths), "evals/holdout/READS.log", "evals/holdout/FREEZE.json", **keys)


def commit(folder, files):
    repo = new_repo(folder / "repo")
    for name, content in files.items():
        repo.write(name, content)
    repo.git("add", "-Af")
    repo.save()
    return repo


def scan(repo, the_set):
    """Without the remarks that a file was read as tokens."""
    return [found for found in scan_all(repo, the_set) if not getattr(found, "is_partly_read", False)]


def scan_all(repo, the_set):
    with Repository(str(repo.path)) as repository:
        tree = repository.head_tree
        return list(ReferenceScanner(tree, Policy([the_set]), the_set).scan(tree.under("")))


def flagged(repo, the_set):
    return {found.path for found in scan(repo, the_set)}


def file_name(kind, label):
    """A kind that has no `#` for the label is a suffix."""
    return kind.replace("#", label) if "#" in kind else f"app/{label}{kind}"


def waived(paths):
    return tuple(Waiver(PathSet([path]), "needed") for path in paths)


def verdicts(repo, the_set):
    """For each file with a finding, "error" or, if it has only those, "warning"."""
    results = sorted(scan(repo, the_set), key=lambda found: not found.hint)
    return {found.path: "warning" if found.hint else "error" for found in results}
