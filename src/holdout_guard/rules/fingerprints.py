"""The short hashes by which a waiver names one reference or one banned line."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from holdout_guard.core.change import Change
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.paths import is_glob
from holdout_guard.core.policy import LINE_PREFIX, Waiver
from holdout_guard.core.tree import File
from holdout_guard.rules.new_findings import Scan

_MOST_VERSIONS = 50  # of a file, among which the one that was waived is sought


def _hash(number: int, text: str) -> str:
    return hashlib.sha256(f"{number}:{' '.join(text.split())}".encode("utf-8", "replace")).hexdigest()[:12]


class FormerWaivers:
    """The waivers of format version 1, which hashed a line as it was written. Today's hashes ignore its layout."""

    def __init__(self, waivers: Sequence[Waiver]) -> None:
        self._waivers = [waiver for waiver in waivers if any("-" not in line for line in waiver.lines or ())]
        self._known: dict[tuple[Waiver, str], str] = {}  # the former fingerprint for each of today's

    def of(self, path: str) -> list[Waiver]:
        return [waiver for waiver in self._waivers if path in waiver.path]

    def learn(self, path: str, fingerprint: str, candidates: Iterable[str]) -> None:
        waivers = self.of(path)
        for former in candidates if waivers else ():
            self._known |= {(waiver, fingerprint): former for waiver in waivers if former in (waiver.lines or ())}

    def applied(self, change: Change, outcomes: Iterable[Outcome], scan: Scan) -> Iterator[Outcome]:
        """Gives each waived finding the fingerprint that its waiver lists.

        If a formatter has been over the file since, an earlier version of it shows which finding that is.
        """
        searched: set[Waiver] = set()
        for outcome in outcomes:
            if not isinstance(outcome, Finding) or not (waivers := self.of(outcome.path or "")):
                yield outcome
                continue
            if not change.mode.is_hook and any(self._former(waivers, one) == one for one in outcome.fingerprints):
                paths = [path for waiver in set(waivers) - searched for path in waiver.path if not is_glob(path)]
                steps = change.history.steps(paths, past=True) if paths else ()
                versions = dict.fromkeys((p, step.files[p]) for step in steps for p in paths if p in step.files)
                list(scan(list(versions)[-_MOST_VERSIONS:]))
                searched.update(waivers)
            yield outcome._replace(fingerprints=tuple(self._former(waivers, one) for one in outcome.fingerprints))

    def _former(self, waivers: Sequence[Waiver], fingerprint: str) -> str:
        return next(filter(None, (self._known.get((waiver, fingerprint)) for waiver in waivers)), fingerprint)


class Fingerprints:
    """For one pass over some files. The second time that a file has the same text, it gets another fingerprint."""

    def __init__(self, former: FormerWaivers) -> None:
        self._former = former
        self._seen: Counter[tuple[File, str]] = Counter()
        self._starts: dict[tuple[File, str], list[int]] = {}

    def of(self, file: File, spelling: str, former: Iterable[tuple[int, str]], prefix: str = LINE_PREFIX) -> str:
        """`former` is each text that format version 1 may have hashed, with the line on which it starts."""
        self._seen[file, spelling] += 1
        fingerprint = prefix + _hash(self._seen[file, spelling], spelling)
        self._former.learn(file[0], fingerprint, (self._former_hash(file, *one) for one in former))
        return fingerprint

    def _former_hash(self, file: File, start: int, text: str) -> str:
        starts = self._starts.setdefault((file, " ".join(text.split())), [])
        starts += [start] * (start not in starts)
        return _hash(starts.index(start) + 1, text)
