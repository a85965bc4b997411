"""Finds the commits at which a log did anything other than grow."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from holdout_guard.core.change import Step
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import log_lines, missing_from, numbered_lines
from holdout_guard.record.timeline import Timeline


class Break:
    def __init__(
        self, step: Step, source: Step, before: list[str], after: list[str], lost: list[str], line: int
    ) -> None:
        self.step = step
        self.source = source  # the parent whose log was not kept
        self.before, self.after = before, after
        self.lost = lost  # none: lines were only moved or inserted
        self.line = line  # of the parent's log if lines were lost, else of the new one

    def is_undone_by(self, before: list[str], after: list[str]) -> bool:
        """Whether this edit takes the break back exactly, keeping whatever was appended since."""
        size = len(self.after)
        restored = self.before + before[size:]
        return before[:size] == self.after and after[: len(restored)] == restored


class Track(NamedTuple):
    """What is known of one log at some step of history."""

    held_out: HeldOutSet  # as the last policy to name it had it
    breaks: tuple[Break, ...] = ()
    undone: frozenset[Break] = frozenset()
    existed: bool = False

    def joined(self, other: "Track") -> "Track":
        breaks = tuple(dict.fromkeys(self.breaks + other.breaks))
        return Track(self.held_out, breaks, self.undone | other.undone, self.existed or other.existed)


Source = tuple[Step, Entry]
_MANY_VERSIONS = 10


class LogHistory:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths: dict[Entry, str] = {}
        self._raw = lru_cache(maxsize=16)(self._read)

    def tracks(self, timeline: Timeline) -> dict[str, Track]:
        """By the path at which each log should be now. A log outlives its set."""
        states: dict[Step, dict[str, Track]] = {}
        self._paths = {entry: path for step in timeline.steps for path, entry in step.files.items()}
        if len(self._paths) > _MANY_VERSIONS:  # Asking for their sizes makes a partial clone fetch them all at once.
            self._tree.sizes((path, entry) for entry, path in self._paths.items())
        for step in timeline.steps:
            policy = timeline.policies[step]
            state = states[step] = {s.log: Track(s) for s in policy.sets.values()} if policy else {}
            sources: dict[str, list[Source]] = {}
            for parent in step.parents:
                for old, track in states[parent].items():
                    entry = parent.files.get(old)
                    identity = SetIdentity.of(track.held_out, parent.tree().read)
                    heir = identity.find_in(policy, step.tree(), taken=states[parent])
                    path = heir.log if heir else old
                    state[path] = state[path].joined(track) if path in state else track
                    if entry:
                        sources.setdefault(path, []).append((parent, entry))
            for path, track in state.items():
                if path not in sources and len(step.parents) == 1 and path in step.parents[0].files:
                    # The policy has just named this log.
                    sources[path] = [(step.parents[0], step.parents[0].files[path])]
                track = track._replace(existed=track.existed or path in step.files or path in sources)
                state[path] = self._judge(track, step, step.files.get(path), sources.get(path, []))
        return states[timeline.steps[-1]] if timeline.steps else {}

    def _judge(self, track: Track, step: Step, entry: Entry | None, sources: list[Source]) -> Track:
        if all(self._only_grew(old, entry) for _, old in sources):
            return track
        if step.merges:
            return track._replace(breaks=(*track.breaks, *self._merge_breaks(track, step, entry, sources)))
        for parent, old in sources:
            before, after = self._lines(old), self._lines(entry)
            if after[: len(before)] == before:
                continue
            undone = [b for b in track.breaks if b not in track.undone and b.is_undone_by(before, after)]
            if undone:
                track = track._replace(undone=track.undone | {undone[-1]})
                continue
            lost = missing_from(after, before)
            differs = next((n for n, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
            line = self._number(old, before.index(lost[0])) if lost else self._number(entry, differs)
            track = track._replace(breaks=(*track.breaks, Break(step, parent, before, after, lost, line)))
        return track

    def _merge_breaks(self, track: Track, step: Step, entry: Entry | None, sources: list[Source]) -> Iterator[Break]:
        after = self._lines(entry)
        # A branch may still hold the lines that an undone break brought in.
        withdrawn = [line for undone in track.undone for line in missing_from(undone.before, undone.after)]
        inherited: Counter[str] = Counter()
        for parent, old in sources:
            before = self._lines(old)
            inherited |= Counter(before)
            if lost := missing_from(after + withdrawn, before):
                yield Break(step, parent, before, after, lost, self._number(old, before.index(lost[0])))
        first_new = next((n for n, line in enumerate(after) if line not in inherited), len(after))
        is_squash = len(step.parents) == 1
        if not is_squash and (inherited & Counter(after)) - Counter(after[:first_new]):
            parent, old = sources[0]
            yield Break(step, parent, self._lines(old), after, [], self._number(entry, first_new))

    def _only_grew(self, old: Entry, new: Entry | None) -> bool:
        """Decides the usual case, a plain append, without splitting lines."""
        return old == new or (self._raw(old).endswith(b"\n") and self._raw(new).startswith(self._raw(old)))

    def _read(self, entry: Entry | None) -> bytes:
        return self._tree.content(self._paths[entry], entry) if entry else b""

    def _lines(self, entry: Entry | None) -> list[str]:
        return log_lines(self._raw(entry))

    def _number(self, entry: Entry | None, index: int) -> int:
        return numbered_lines(self._raw(entry))[index][0]


def still_lost(track: Track, lines: Sequence[str]) -> Iterator[tuple[Break, list[str]]]:
    """Each break with those of its lost lines that the newest log lacks. A line counts for its first break alone."""
    have = Counter(lines)
    for broken in track.breaks:
        short = Counter() if broken in track.undone else Counter(broken.before) - have
        missing = list((Counter(broken.lost) & short).elements())
        have.update(missing)
        yield broken, missing
