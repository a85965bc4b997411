"""What a held-out set is called: its paths, its files, and the names that tell it from other data."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.paths import PathSet, fixed_part, folder_of, is_glob
from holdout_guard.core.policy import AGE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.references.hints import folder_for, is_distinctive, is_telling_file_name, says_held_out
from holdout_guard.references.paths import LONGEST_PATH, normal

_WORD = re.compile(r"[^\W_]++")


class Place(NamedTuple):
    """One of the set's paths."""

    shown: str
    segments: tuple[str, ...]  # in lower case, without wildcards at the end that name nothing
    whole: PathSet


class Target:
    def __init__(self, tree: Tree, policy: Policy, held_out: HeldOutSet) -> None:
        self.tree, self.policy, self.held_out = tree, policy, held_out
        self.places = [_place(pattern) for pattern in held_out.plain_paths]
        self.shown = self.places[0].shown if self.places else held_out.name
        self._stand_ins: dict[str, str] = {}

    @cached_property
    def splits(self) -> dict[str, str]:
        """The distinctive names, each with the path that it comes from. They count with no code to show their use."""
        names: dict[str, str] = {}
        for place in self.places:
            name = place.segments[-2] if place.shown in self.named_by_folder else _stem(place)
            is_shared = any(name in path.lower() for path in self.held_out.training)
            if is_distinctive(name) and not is_glob(name) and not is_shared:
                names.setdefault(name, place.shown)
        return names

    @cached_property
    def named_by_folder(self) -> set[str]:
        """The paths, such as `holdout/*.csv`, whose folder gives the set its name."""
        plain = (place for place in self.places if is_glob(_stem(place)) or not is_distinctive(_stem(place)))
        return {place.shown for place in plain if says_held_out("".join(place.segments[-2:-1]))}

    @cached_property
    def selectors(self) -> frozenset[str]:
        """The words that tell the set's paths from their neighbours, such as `test` in `data/test_data.csv`."""
        found: set[str] = set()
        for place in self.places:
            *folders, _ = place.segments or ("",)
            words = {word for word in _WORD.findall(_stem(place)) if len(word) > 2 and not word.isdigit()}
            found |= words - {"data", "dataset", "set", *folders} or {_stem(place).strip("*?")}
            found |= {word for name in folders for word in _WORD.findall(name) if word == "test" or says_held_out(word)}
        return frozenset(found - {""})

    def has_selector(self, text: str) -> bool:
        lowered = text[:LONGEST_PATH].lower()
        return any(word in lowered for word in self.selectors)

    def may_lead_in(self, text: str) -> bool:
        """A quick test, which every string that names the set passes."""
        lowered = text[: 20 * LONGEST_PATH].lower()
        return any(word in lowered for word in self._clues) or lowered.rpartition("/")[2] in self.file_names

    @cached_property
    def _clues(self) -> set[str]:
        return {*self.selectors, *self.parents, *self.splits, *map(str.lower, self.held_out.names), "*"}

    def is_selector(self, text: str) -> bool:
        """Whether the text could be the part of the set's path that a template leaves open."""
        lowered = text.lower()
        return self.has_selector(text) and any(lowered in "/".join(place.segments) for place in self.places)

    @cached_property
    def parents(self) -> set[str]:
        """The names of the folders on the way to the set."""
        return {name for place in self.places for name in fixed_part("/".join(place.segments[:-1])).split("/") if name}

    @cached_property
    def files(self) -> set[str]:
        """The set's files in lower case. A DVC pointer or an encrypted file stands for its content."""
        stored = self.policy.data(self.held_out, self.tree)
        return {
            path.lower().removesuffix(".dvc").removesuffix(AGE if self.held_out.recipients else "") for path in stored
        }

    @cached_property
    def data(self) -> list[str]:
        """The set's files less its scripts and notes, plus files that the policy names and git does not hold."""
        others = PROGRAMS | {"prose", "listing"}
        cases = [path for path in sorted(self.files) if language_of(path) not in others and "/.git" not in path]
        named = [place.shown.lower() for place in self.places if "." in place.shown.rpartition("/")[2]]
        return list(dict.fromkeys([*cases, *(path for path in named if not is_glob(path))]))

    @cached_property
    def notes(self) -> set[str]:
        """The documents that describe the set from inside its folder, such as its README."""
        from holdout_guard.cases.reader import describes_data, is_set_metadata

        documents = (path for path in self.files if language_of(path) == "prose")
        return {path for path in documents if is_set_metadata(path) or describes_data(path)}

    @cached_property
    def file_names(self) -> dict[str, str]:
        """The names that may tell a data file from all others, each with its path."""
        return {name: path for path in self.data if is_telling_file_name(name := path.rpartition("/")[2])}

    def has_outside(self, fits: Callable[[str], object]) -> bool:
        """Whether a file that is not the set's, nor a link, has such a path in lower case."""
        return any(map(fits, self._outside))

    @cached_property
    def _outside(self) -> list[str]:
        paths = (path.removesuffix(".dvc") for path, entry in self.tree.under("").items() if not entry.is_symlink)
        return [path.lower() for path in (*paths, *self.held_out.training) if path not in self.held_out.paths]

    @cached_property
    def folders(self) -> set[str]:
        folders = {folder_of(path) for path in self.files}
        return {"/".join(path.split("/")[: depth + 1]) for path in folders for depth in range(path.count("/") + 1)}

    @cached_property
    def exempt(self) -> PathSet:
        """Paths that may lie in the set's folder without leading to its data: records, runners and results."""
        results = [path for path in self.held_out.results if not any(self._holds(path, p) for p in self.places)]
        return PathSet(path.lower() for path in (*self.policy.records, *self.held_out.runners, *results))

    @staticmethod
    def _holds(pattern: str, place: Place) -> bool:
        return place.shown.rstrip("/") in PathSet([pattern])

    def stand_in(self, variable: str) -> str:
        if variable not in self._stand_ins:
            self._stand_ins[variable] = folder_for(variable, self.parents)
        return self._stand_ins[variable]

    def is_file(self, place: Place) -> bool:
        return "/".join(place.segments) in self.files

    def is_stored(self, place: Place) -> bool:
        """Whether git holds the files in this folder."""
        return any(path in place.whole and path != "/".join(place.segments) for path in self.data)

    def shown_for(self, path: str) -> str:
        return next((place.shown for place in self.places if path in place.whole), self.shown)


def _stem(place: Place) -> str:
    return plain_name("".join(place.segments[-1:])).rsplit(".", 1)[0]


def _place(pattern: str) -> Place:
    segments = normal(pattern.lower())
    while segments and segments[-1] in ("*", "**"):
        segments.pop()
    return Place(pattern, tuple(segments), PathSet([pattern.lower(), pattern.lower() + AGE]))
