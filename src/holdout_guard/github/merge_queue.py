"""Which pull request each commit of a merge group came from."""

import re
from collections.abc import Mapping

from holdout_guard.core.errors import CannotCheck
from holdout_guard.git.repository import Repository
from holdout_guard.github.project import Project, Pull, number_in_subject

QUEUE = "gh-readonly-queue/"


def _entry(ref: str) -> tuple[str, int] | None:
    """The branch that a queue's ref leads to, and its pull request."""
    named = re.search(rf"/{QUEUE}(.+)/pr-(\d{{1,9}})-[0-9a-f]+$", f"/{ref}")
    return (named[1], int(named[2])) if named else None


def queued_for(ref: str) -> str | None:
    return entry[0] if (entry := _entry(ref)) else None


class MergeGroup:
    """The event names only the last pull request. The entries before it are found from names that anyone can write."""

    def __init__(self, repository: Repository, project: Project, ref: str, start: str, base: str) -> None:
        """`start` is where the queue leaves its branch, and `base` is where the last entry begins."""
        self._repository, self._project, self._ref = repository, project, ref
        self.earlier = list(repository.commits.graph([base], [start], first_parent=True))
        refs = repository.refs(f"refs/remotes/origin/{QUEUE}")
        self._tips: Mapping[str, int] = {tip: entry[1] for name, tip in refs.items() if (entry := _entry(name))}

    def pull_of(self, commit: str) -> Pull | None:
        if (entry := _entry(self._ref)) is None:
            raise CannotCheck("the merge group does not say which pull request it holds")
        branch, number = entry
        if commit not in self.earlier:
            return self._project.pull(number)
        tips = (self._tips[later] for later in self.earlier[self.earlier.index(commit) :] if later in self._tips)
        named = next(tips, None) or number_in_subject(self._repository.commits.subject(commit))
        pull = self._project.pull(named or number)
        is_waiting = not pull.is_merged or pull.merge_commit in self.earlier
        return pull if pull.lands_on == branch and is_waiting else None
