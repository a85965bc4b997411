"""Whether a path that a program spells, in whole or in part, leads to a held-out set."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.paths import PathSet, fixed_part, folder_of, glob_matches, is_glob
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.references.hints import folder_for, is_distinctive, is_telling_file_name, says_held_out
from holdout_guard.references.paths import ELSEWHERE, ROOT, UNKNOWN, alternatives, normal

LONGEST_PATH = 1024


class Place(NamedTuple):
    """One of the set's paths."""

    shown: str
    segments: tuple[str, ...]  # in lower case, without wildcards at the end that name nothing
    whole: PathSet


class Target:
    def __init__(self, tree: Tree, policy: Policy, held_out: HeldOutSet) -> None:
        self.tree, self.policy, self.held_out = tree, policy, held_out
        self.places = [_place(pattern) for pattern in held_out.paths]
        self.shown = self.places[0].shown if self.places else held_out.name
        self._verdicts: dict[tuple[str, str, bool], str | None] = {}

    # --- What the set is called ---

    @cached_property
    def splits(self) -> dict[str, str]:
        """The distinctive names, each with the path that it comes from."""
        names: dict[str, str] = {}
        for place in self.places:
            *folders, last = place.segments or ("",)
            stem = last.removesuffix(".gz").removesuffix(".zst").rsplit(".", 1)[0]
            if is_distinctive(stem) and not is_glob(stem):
                names.setdefault(stem, place.shown)
            elif folders and says_held_out(folders[-1]) and not is_glob(folders[-1]):
                names.setdefault(folders[-1], place.shown)
        return names

    @cached_property
    def parents(self) -> set[str]:
        """The names of the folders on the way to the set."""
        return {name for place in self.places for name in fixed_part("/".join(place.segments[:-1])).split("/") if name}

    @cached_property
    def files(self) -> set[str]:
        """The set's files in lower case. A DVC pointer stands for what it points to."""
        return {path.lower().removesuffix(".dvc") for path in self.policy.data(self.held_out, self.tree)}

    @cached_property
    def data(self) -> list[str]:
        """The set's files less its scripts and notes, plus files that the policy names and git does not hold."""
        others = PROGRAMS | {"prose", "listing"}
        cases = [path for path in self.files if language_of(path) not in others and "/.git" not in path]
        named = [place.shown.lower() for place in self.places if "." in place.shown.rpartition("/")[2]]
        return list(dict.fromkeys([*cases, *(path for path in named if not is_glob(path))]))

    @cached_property
    def file_names(self) -> dict[str, str]:
        """The names that may tell a data file from all others, each with its path."""
        return {name: path for path in self.data if is_telling_file_name(name := path.rpartition("/")[2])}

    @cached_property
    def _shared_names(self) -> set[str]:
        names = ((path.rpartition("/")[2].lower().removesuffix(".dvc"), path) for path in self.tree.under(""))
        inside = self.held_out.paths
        return {name for name, path in names if name in self.file_names and path.removesuffix(".dvc") not in inside}

    @cached_property
    def _folders(self) -> set[str]:
        folders = {folder_of(path) for path in self.files}
        return {"/".join(path.split("/")[: depth + 1]) for path in folders for depth in range(path.count("/") + 1)}

    @cached_property
    def _exempt(self) -> PathSet:
        """Paths that may lie in the set's folder without leading to its data: records, runners and results."""
        results = [path for path in self.held_out.results if not any(self._holds(path, p) for p in self.places)]
        return PathSet(path.lower() for path in (*self.policy.records, *self.held_out.runners, *results))

    @staticmethod
    def _holds(pattern: str, place: Place) -> bool:
        return place.shown.rstrip("/") in PathSet([pattern])

    def stand_in(self, variable: str) -> str:
        return folder_for(variable, self.parents)

    # --- Verdicts: each is a fact for the finding, or None ---

    def as_split(self, value: str) -> str | None:
        for name in re.split(r"[,+[]", value.lower()) if len(value) < LONGEST_PATH else ():
            if name in self.splits:
                return f"selects {self.splits[name]} by name"
        return None

    def as_path(self, value: str, folder: str, *, certain: bool = False) -> str | None:
        """`folder` holds the file that spells it. With `certain`, even a bare word is known to be a path."""
        if len(value) > LONGEST_PATH:
            return None
        key = (value, folder, certain)
        if key not in self._verdicts:
            spellings = alternatives(value.replace("\\", "/").lower())
            facts = (self._judge(spelling, folder.lower(), certain) for spelling in spellings)
            self._verdicts[key] = next(filter(None, facts), None)
        return self._verdicts[key]

    def _judge(self, value: str, folder: str, certain: bool) -> str | None:
        if value.startswith("!") or ELSEWHERE in value.rpartition("/")[0]:
            return None
        value = value.replace(ELSEWHERE, UNKNOWN).removeprefix("file:")
        value = value.partition("?")[0] if "://" in value else value
        segments = normal(value)
        if not segments:
            return None
        absolute = value.startswith(("/", "~")) or segments[0].endswith(":")
        certain = certain or "/" in value
        if segments[0] == ROOT:
            return self._exact(segments[1:])
        if not absolute and UNKNOWN not in segments[0]:
            nearby = normal(f"{folder}/{value}")
            # A glob is not tried from the file's own folder, since the folder that it runs in is unknown.
            near = (certain or "." in value) and not is_glob(segments[0])
            fact = self._exact(segments, certain) or (self._exact(nearby) if near else None)
            if fact or (len(segments) > 1 and self.tree.entry("/".join(nearby))):
                return fact
        return self._floating(segments, absolute, certain)

    def _exact(self, segments: Sequence[str], certain: bool = True) -> str | None:
        """Judges a path that starts at the repository's root."""
        if not certain and "." not in segments[0]:
            return None
        for place in self.places:
            if self._inside(place, segments):
                return f"names {place.shown}"
        return self._glob(segments)

    def _inside(self, place: Place, segments: Sequence[str]) -> bool:
        path = "/".join(segments)
        if path in self._exempt or not path:
            return False
        if any(" " in name or "\n" in name for name in segments[len(place.segments) :]):
            return path in self.files or path in self._folders  # Otherwise it is a sentence that starts with the path.
        if tuple(segments) == place.segments[:-1]:
            return self.splits.get(segments[-1]) == place.shown  # the folder that gives the set its name
        return path in place.whole or tuple(segments) == place.segments

    def _floating(self, segments: list[str], absolute: bool, certain: bool) -> str | None:
        """Judges a path whose start is unknown, or is not the root."""
        if not absolute and any(" " in name for name in segments[:-1]):
            return None
        starts = [at + 1 for at, name in enumerate(segments) if name in ("..", "**", "*") or name.endswith(UNKNOWN)]
        # f"{folder}holdout/" has no slash to show where the unknown part ends.
        tails = [segments[at:] for at in starts[-4:]] + (
            [] if absolute else [[segments[0].lstrip(UNKNOWN), *segments[1:]]]
        )
        for tail in filter(None, tails):
            if fact := self._exact(tail, certain) if tail[0] != "*" else None:
                return fact
            if certain and (fact := self._tail(tail)):
                return fact
        if absolute or segments[0] == "..":
            for place in self.places:
                for at, name in enumerate(segments):
                    deep = len(place.segments) > 1 or name in self.splits
                    if deep and place.segments[:1] == (name,) and (fact := self._exact(segments[at:])):
                        return fact
        name = segments[-1]
        anywhere = len(segments) == 1 or len(segments) - 1 in starts
        if name in self.file_names and (anywhere or (absolute and is_distinctive(name.partition(".")[0]))):
            return None if name in self._shared_names else f"names a file of {self.shown_for(self.file_names[name])}"
        return None

    def _tail(self, tail: list[str]) -> str | None:
        """Matches the end of one of the set's paths, where a variable holds the folders before it."""
        for place in self.places:
            for cut in range(1, len(place.segments)):
                known, segments = place.segments[cut:], [*place.segments[:cut], *tail]
                if len(known) == 1 and not is_distinctive(re.sub(r"\..*|[*?]", "", known[0])):
                    continue
                if self._inside(place, segments) and self._plausible(place, segments):
                    return f"names {place.shown}"
                if any(name in tail[0] for name in self.splits) and (fact := self._glob(segments)):
                    return fact
        return None

    def _plausible(self, place: Place, segments: list[str]) -> bool:
        """`OUT / "holdout" / "scores.png"` is some other folder, if the set has no such file."""
        path = "/".join(segments)
        if len(segments) == len(place.segments) or UNKNOWN in path or is_glob(path) or not self.data:
            return True
        return path in self.files or path in self._folders or not self._is_stored(place)

    def _is_stored(self, place: Place) -> bool:
        return any(path in place.whole and path != "/".join(place.segments) for path in self.data)

    def _glob(self, segments: Sequence[str]) -> str | None:
        pattern = "/".join(segments)
        if not is_glob(pattern) or UNKNOWN in pattern or pattern.count("*") > 16:
            return None
        for place in self.places:
            first = place.segments[0] if place.segments else ""
            if segments[0] != first and not any(name in segments[0] for name in self.splits):
                continue
            way = "/".join(place.segments)
            try:
                if glob_matches(pattern, way, inside=True):
                    return f"has a glob that matches {place.shown}"
                depths = range(1, len(segments) + 1)
                enters = any(glob_matches("/".join(segments[:depth]), way) for depth in depths)
                if not enters and not is_glob(way):
                    continue
                suffix = re.split(r"[*?\]/]", pattern)[-1]
                files = (path for path in self.data if path.endswith(suffix) and path in place.whole)
                absent = enters and "." not in place.segments[-1] and language_of(suffix) not in PROGRAMS | {"prose"}
                if any(glob_matches(pattern, path) for path in files) or (absent and not self._is_stored(place)):
                    return f"has a glob that matches {place.shown}"
            except re.error:
                return None
        return None

    def shown_for(self, path: str) -> str:
        return next((place.shown for place in self.places if path in place.whole), self.shown)

    def is_runner(self, word: str, folder: str) -> bool:
        """Whether a command's word is the path or the module name of a runner."""
        if not self.held_out.runners or len(word) > LONGEST_PATH:
            return False
        path = word.replace("\\", "/").rpartition(UNKNOWN)[2].replace(ROOT, "").lstrip("/")
        module = path.replace(".", "/")
        spellings = (path, f"{module}.py", f"{module}/__main__.py")
        paths = ("/".join(normal(f"{base}/{name}")) for base in ("", folder, "src") for name in spellings)
        return any(path in self.held_out.runners for path in paths)


def _place(pattern: str) -> Place:
    segments = normal(pattern.lower())
    while segments and segments[-1] in ("*", "**"):
        segments.pop()
    return Place(pattern, tuple(segments), PathSet([pattern.lower()]))
