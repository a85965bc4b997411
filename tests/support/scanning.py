"""Runs the scanner behind `reference` on a repository made of the given files."""

import json
from unittest import mock

from sandbox import new_repo

from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet, Policy, Waiver
from holdout_guard.git.repository import Repository
from holdout_guard.references.prefilter import ReferencePrefilter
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


def wrong_verdicts(folder, files, the_set, **cases):
    """Returns each program whose verdict is not the one under which it is listed, with the one that it got.

    A program is Python, or a file's kind with its text. The prefilter must change no verdict.
    """
    programs = {}
    for verdict, listed in cases.items():
        for number, program in enumerate(listed):
            kind, text = (".py", program) if isinstance(program, str) else program
            programs[file_name(kind, f"p{len(programs)}x{number}")] = text, None if verdict == "innocent" else verdict
    repo = commit(folder, files | {path: text for path, (text, _) in programs.items()})
    found = verdicts(repo, the_set)
    with mock.patch.object(ReferencePrefilter, "occur_in", lambda *_: True):
        unfiltered = verdicts(repo, the_set)
    with Repository(str(repo.path)) as repository:
        needles = ReferenceScanner(repository.head_tree, Policy([the_set]), the_set)._prefilter.for_search()
    wrong = {}
    for path, (text, expected) in programs.items():
        if found.get(path) != expected or unfiltered.get(path) != expected:
            wrong[text] = found.get(path), unfiltered.get(path)
        elif expected and not any(needle in text.lower().encode() for needle in needles):
            wrong[text] = "a search would pass it over"
    return wrong
