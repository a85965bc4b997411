"""Code does not contain a practice that the policy bans.

Some habits are right almost everywhere and wrong in one project, so they come back with each newcomer
and each pasted snippet. A ban blocks one with its reason. It is a regular expression, matched against
each line of code and configuration; comments, docstrings, prose and tables are left out.

The preset `no-holdout` is for evaluation by pools. It bans train/test splits, per-model precision as a
verdict, a memorisation gap, lead-time scoring, stopping at EOS, and gates on training metrics.

  this use is right    add the file to that ban's `allow` in .holdout-guard.yaml, with a reason
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from holdout_guard.content.file_types import language_of
from holdout_guard.content.text import decode_text, is_binary
from holdout_guard.core.finding import Finding, Outcome, Unchecked
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.policy import POLICY_FILE, Ban
from holdout_guard.core.tree import File
from holdout_guard.policy.load import preset_bans
from holdout_guard.references.languages.comments import code_lines
from holdout_guard.rules.context import Context
from holdout_guard.rules.fingerprints import Fingerprints, FormerWaivers
from holdout_guard.rules.new_findings import Scanned, attribute

_LARGEST = 64 << 20
_LONGEST_STATEMENT = 20  # lines
_NOT_CODE = ("prose", "listing", "table", "jsonl")
# A pattern without anchors or look-arounds can be tried on the whole file first, which rules out most files.
_LOOKS_AT_EDGES = r"(?<!\[)\^|\$|\\[AZz]|\(\?[=!]|\(\?<="


def check(context: Context) -> Iterator[Outcome]:
    for number, ban in enumerate(context.policy.banned):
        search = _Search(context, number, ban)
        new = list(attribute(context.change, search.versions(context.change.files.items()), search.versions))
        yield from search.former.applied(context.change, new, search.versions)


class _Search:
    def __init__(self, context: Context, number: int, ban: Ban) -> None:
        self.context, self.number, self.ban = context, number, ban
        self.former = FormerWaivers(ban.allow)

    @cached_property
    def patterns(self) -> list[tuple[TimedPattern, str]]:
        bans = preset_bans(self.ban.preset, self.context.tree.cache) if self.ban.preset else [self.ban]
        return [(TimedPattern(ban.pattern or ""), ban.reason) for ban in bans]

    def versions(self, files: Iterable[File]) -> Iterator[Scanned]:
        records, ban = self.context.policy.records, self.ban
        code = (f for f in files if f[0] in ban.paths and f[0] not in records and language_of(f[0]) not in _NOT_CODE)
        for blob in self.context.tree.blobs(file for file in code if not file[1].is_symlink):
            if is_binary(first := next(blob.chunks, b"")):
                continue
            if blob.size <= _LARGEST:
                yield from self._file((blob.path, blob.entry), decode_text(b"".join(chain([first], blob.chunks))))
            elif not any(blob.path in waiver.path and waiver.lines is None for waiver in ban.allow):
                too_large = f"{blob.path} is over {_LARGEST >> 20} MiB: waive it in the ban's `allow`"
                yield None, Unchecked("banned", too_large)

    def _file(self, file: File, text: str) -> Iterator[Scanned]:
        path, subject, fingerprints = file[0], self.ban.subject, Fingerprints(self.former)
        as_it_is = language_of(path) != "notebook" and "/*" not in text
        possible = [
            (pattern, reason)
            for pattern, reason in self.patterns
            if not as_it_is or re.search(_LOOKS_AT_EDGES, pattern.pattern) or pattern.is_in(text, path)
        ]
        fix = f"remove it, or if it is right here, add the file to this ban's `allow` ({POLICY_FILE}:{self.ban.line})"
        lines = list(code_lines(path, text)) if possible else []
        for (number, line), statement in zip(lines, _statements([line for _, line in lines]), strict=True):
            matching = (why for pattern, why in possible if pattern.is_in(line.rstrip(), f"{path}:{number}"))
            if line.strip() and (reason := next(matching, None)):
                fingerprint = fingerprints.of(file, f"{subject} {statement}", [(number, f"{subject} {line}")])
                finding = Finding("banned", f"is banned here: {reason}", fix, path=path, line=number, ban=self.number)
                yield file[1], finding._replace(fingerprints=(fingerprint,))


def _statements(lines: list[str]) -> Iterator[str]:
    """For each line, the words of all the lines that brackets join it to. A formatter leaves those alone."""
    start = depth = 0
    for end, line in enumerate(lines, 1):
        depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        if depth <= 0 or end - start >= _LONGEST_STATEMENT or end == len(lines):
            yield from [" ".join(re.findall(r"\w+", " ".join(lines[start:end])))] * (end - start)
            start, depth = end, 0
