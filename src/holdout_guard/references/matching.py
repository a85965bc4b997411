"""Whether a path that a program spells, in whole or in part, leads to a held-out set."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of, glob_matches, is_glob
from holdout_guard.references.hints import Hint, is_distinctive
from holdout_guard.references.paths import ELSEWHERE, LONGEST_PATH, OUTPUT, ROOT, SCRATCH, UNKNOWN, alternatives, normal
from holdout_guard.references.targets import Place, Target

_MOST_HOLES = 4


class Match(NamedTuple):
    fact: str  # It is followed by ', the held-out set "NAME"', and quotes nothing from the file.
    place: str
    hint: Hint | None = None
    by_common_name: bool = False  # whether all that it has of the set is a file name such as `test.csv`


class PathMatcher:
    def __init__(self, target: Target) -> None:
        self.target = target
        self._verdicts: dict[tuple[str, str, bool], Match | None] = {}

    def as_split(self, value: str) -> Match | None:
        for name in re.split(r"[,+[]", value.lower()) if len(value) < LONGEST_PATH else ():
            if place := self.target.splits.get(name):
                return Match(f"selects {place} by name", place)
        return None

    def as_path(self, value: str, folder: str, *, certain: bool = False) -> Match | None:
        """`folder` holds the file that spells it. With `certain`, even a bare word is known to be a path."""
        if len(value) > LONGEST_PATH or value.startswith("!") or SCRATCH in value:
            return None
        key = (value, folder, certain)
        if key not in self._verdicts:
            spellings = alternatives(value.replace("\\", "/").replace(ELSEWHERE, UNKNOWN).replace(OUTPUT, UNKNOWN))
            match = next(filter(None, (self._judge(spelling, folder, certain) for spelling in spellings)), None)
            # The script that makes the set calls its folder `output`, and spells the name of the file.
            way, _, name = value.rpartition("/")
            is_elsewhere = ELSEWHERE in way or (OUTPUT in way and name.lower() not in self.target.file_names)
            self._verdicts[key] = match._replace(hint=Hint.OTHER_FOLDER) if match and is_elsewhere else match
        return self._verdicts[key]

    def as_link(self, path: str, destination: str) -> Match | None:
        is_absolute = destination.startswith("/")
        return self.as_path(destination if is_absolute else f"{ROOT}/{folder_of(path)}/{destination}", "")

    def _judge(self, spelled: str, folder: str, certain: bool) -> Match | None:
        value = spelled.lower().removeprefix("file:")
        value = value.partition("?")[0] if "://" in value else value
        if not (segments := normal(value)):
            return None
        absolute = value.startswith(("/", "~")) or segments[0].endswith(":")
        certain = certain or "/" in value
        if segments[0] == ROOT:
            return self._from_root(normal(spelled)[1:])
        if not absolute and UNKNOWN not in segments[0]:
            if match := self._exact(segments, certain):
                return match
            # A glob is not tried from the file's own folder, since the folder that it runs in is unknown.
            for base in _upwards(folder) if (certain or "." in value) and not is_glob(segments[0]) else ():
                path = "/".join(normal(f"{base}/{spelled}"))
                match = self._exact(path.lower().split("/")) or self._through_link(path)
                if match or (self.target.has_selector(path) and self.target.tree.entry(path)):
                    return match
        return self._floating(segments, absolute, certain)

    def _from_root(self, names: list[str]) -> Match | None:
        """A script that has been moved often counts its way up to the root from its old place."""
        path, segments = "/".join(names), [name.lower() for name in names]
        if match := self._exact(segments) or self._through_link(path):
            return match
        ends = (end for cut in range(1, len(segments) - 1) if (end := "/".join(segments[cut:])) in self.target.files)
        known = next(ends, None)
        return self._exact(known.split("/")) if known and not self.target.tree.entry(path) else None

    def _through_link(self, path: str) -> Match | None:
        tree = self.target.tree
        if not self.target.has_selector(path) or not (entry := tree.entry(path)) or not entry.is_symlink:
            return None
        return self._exact(normal(f"{folder_of(path)}/{decode_text(tree.content(path, entry))}".lower()))

    def _exact(self, segments: Sequence[str], certain: bool = True) -> Match | None:
        """Judges a path that starts at the repository's root."""
        if not segments or (not certain and "." not in segments[0]):
            return None
        for place in self.target.places:
            if self._inside(place, segments):
                return Match(f"names {place.shown}", place.shown)
        return self._glob(segments) or self._template("/".join(segments), anywhere=False)

    def _inside(self, place: Place, segments: Sequence[str]) -> bool:
        path, target = "/".join(segments), self.target
        if path in target.exempt or not path or (language_of(path) == "prose" and path in target.notes):
            return False
        if any(" " in name or "\n" in name for name in segments[len(place.segments) :]):
            return path in target.files or path in target.folders  # Otherwise it is a sentence that starts with it.
        if tuple(segments) == place.segments[:-1]:
            return place.shown in target.named_by_folder
        return path in place.whole or tuple(segments) == place.segments

    def _floating(self, segments: list[str], absolute: bool, certain: bool) -> Match | None:
        """Judges a path whose start is unknown, or is not the root."""
        target = self.target
        if not absolute and any(" " in name for name in segments[:-1]):
            return None
        starts = [at + 1 for at, name in enumerate(segments) if name in ("..", "**", "*") or name.endswith(UNKNOWN)]
        # f"{folder}holdout/" has no slash to show where the unknown part ends.
        first = [] if absolute else [[segments[0].lstrip(UNKNOWN), *segments[1:]]]
        for tail in filter(None, [segments[at:] for at in starts[-4:]] + first):
            match = self._exact(tail, certain) if tail[0] != "*" and (tail[1:] or segments == tail) else None
            if match := match or (self._tail(tail) if certain else None):
                return match
        for at, name in enumerate(segments) if absolute or segments[0] == ".." else ():
            deep = [place for place in target.places if len(place.segments) > 1 or name in target.splits]
            if any(place.segments[:1] == (name,) for place in deep) and (match := self._exact(segments[at:])):
                return match
        name = segments[-1].lstrip(UNKNOWN)
        anywhere = len(segments) == 1 or len(segments) - 1 in starts
        is_rare = is_distinctive(name.partition(".")[0])
        if name in target.file_names and (anywhere or (absolute and is_rare)):
            place = target.shown_for(target.file_names[name])
            is_shared = target.has_outside(lambda path: path.rpartition("/")[2] == name)
            if is_shared and not (segments[1:] and "/" not in target.file_names[name]):
                return None
            return Match(f"names a file of {place}", place, by_common_name=not is_rare)
        if segments[1:] and anywhere and name in target.splits and (match := self._exact([name])):
            return match
        return None if absolute else self._template("/".join(segments).replace("../", ""), anywhere=True)

    def _tail(self, tail: list[str]) -> Match | None:
        """Matches the end of one of the set's paths, where a variable holds the folders before it."""
        for place in self.target.places:
            for cut in range(1, len(place.segments)):
                known, segments = place.segments[cut:], [*place.segments[:cut], *tail]
                is_common = len(known) == 1 and not is_distinctive(re.sub(r"\..*|[*?]", "", known[0]))
                if is_common and not (tail[1:] and "/".join(segments) in self.target.files):
                    continue
                if self._inside(place, segments) and self._plausible(place, segments):
                    return Match(f"names {place.shown}", place.shown)
                if any(name in tail[0] for name in self.target.splits) and (match := self._glob(segments)):
                    return match
        return None

    def _plausible(self, place: Place, segments: list[str]) -> bool:
        """`OUT / "holdout" / "scores.png"` is some other folder, if the set has no such file."""
        path, target = "/".join(segments), self.target
        if len(segments) == len(place.segments) or UNKNOWN in path or is_glob(path) or not target.data:
            return True
        return path in target.files or path in target.folders or not target.is_stored(place)

    def _template(self, template: str, *, anywhere: bool) -> Match | None:
        """A path with holes names the set if it spells what tells the set apart, as `data/{language}/test.csv` does.

        No other file in the repository may fit it.
        """
        target, pieces = self.target, template.split(UNKNOWN)
        if not 1 < len(pieces) <= _MOST_HOLES + 1 or not target.has_selector(template):
            return None
        *folders, name = template.split("/")
        has_folder = any(folder.strip(UNKNOWN) for folder in folders)
        if not has_folder and "." not in name.removesuffix(f".{UNKNOWN}" if not folders else ""):
            return None
        paths = [*target.data, *("/".join(place.segments) for place in target.places)]
        longest = max((piece.strip("/") for piece in pieces), key=len)
        if not any(longest in path for path in paths):  # Most templates are spared the making of a pattern.
            return None
        shape = "[^/]*".join(map(re.escape, pieces)).removeprefix("[^/]*/" if anywhere else "")
        fits = re.compile("(?:^|/)" * anywhere + "^" * (not anywhere) + shape + "$").search
        path = next(filter(fits, paths), None)
        if path is None or target.has_outside(fits):
            return None
        place = target.shown_for(path)
        return Match(f"names {place}", place, by_common_name=not has_folder)

    def _glob(self, segments: Sequence[str]) -> Match | None:
        pattern, target = "/".join(segments), self.target
        if not is_glob(pattern) or UNKNOWN in pattern or pattern.count("*") > 16:
            return None
        for place in target.places:
            first = place.segments[0] if place.segments else ""
            if segments[0] != first and not any(name in segments[0] for name in target.splits):
                continue
            try:
                if self._glob_enters(place, segments):
                    return Match(f"has a glob that matches {place.shown}", place.shown)
            except re.error:
                return None
        return None

    def _glob_enters(self, place: Place, segments: Sequence[str]) -> bool:
        pattern, way = "/".join(segments), "/".join(place.segments)
        if glob_matches(pattern, way, inside=not self.target.is_file(place)):
            return True
        enters = any(glob_matches("/".join(segments[:depth]), way) for depth in range(1, len(segments) + 1))
        if not enters and not is_glob(way):
            return False
        suffix = re.split(r"[*?\]/]", pattern)[-1]
        files = (path for path in self.target.data if path.endswith(suffix) and path in place.whole)
        absent = enters and "." not in place.segments[-1] and language_of(suffix) not in PROGRAMS | {"prose"}
        return any(glob_matches(pattern, path) for path in files) or (absent and not self.target.is_stored(place))


def _upwards(folder: str) -> Iterator[str]:
    """The folders that a program may be started in: its own, and each one above it."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""
