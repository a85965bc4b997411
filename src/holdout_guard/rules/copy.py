"""No file outside a set holds one of its files or cases.

The worst leak names no path. A case that is also in the training data, the dev set or a prompt has been
tuned on, and its score says nothing.

A copy is a case's text after letter case, Unicode form, white space, punctuation and JSON escapes are
set aside, or any run of 13 of its words. Boilerplate that most cases share is no evidence, nor is text
under five words unless it is a data record's whole text. Findings give case numbers, never text.

  the copy is new          remove it, and use a dev case
  it has been tuned on     take that case out of the set, and freeze again
  it is a run's output     add its folder to the set's `results`
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from holdout_guard.cases.copies import Copy, CopyScanner
from holdout_guard.cases.reader import Gap, GapKind
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.policy import COPY_PREFIX, POLICY_FILE, HeldOutSet
from holdout_guard.core.wording import listing, plural
from holdout_guard.rules.context import Context
from holdout_guard.state.policy.load import valid_policy


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        yield from Search(context, held_out).outcomes()


class Search:
    def __init__(self, context: Context, held_out: HeldOutSet) -> None:
        self.context, self.change, self.held_out = context, context.change, held_out
        self.reader = context.reader(held_out)
        self.scanner = CopyScanner(self.reader)

    def outcomes(self) -> Iterator[Outcome]:
        change = self.change
        set_has_grown = not change.mode.checks_everything and self._new_fingerprints
        files = self.context.tree.under("") if set_has_grown else change.files
        if all(map(self.scanner.is_exempt, files)):
            return
        found = list(self.scanner.scan(files))
        copies = [copy for copy in found if isinstance(copy, Copy)]
        had = self._had(copies) if change.parents and not change.mode.reports_old_lines else {}
        for copy in copies:
            old = had.get(copy.path, set())
            yield from self.findings(copy, self.fingerprints(copy).keys() - old)
            if change.mode.checks_everything:
                yield from (finding._replace(inherited=True) for finding in self.findings(copy, old))
        yield from self.gaps(found)

    def fingerprints(self, copy: Copy) -> dict[str, list[int]]:
        """A fingerprint for each copied case, with the cases that have it. A file with no text is one fingerprint."""
        fingerprints: dict[str, list[int]] = {} if copy.cases else {COPY_PREFIX + copy.entry.oid[:12]: []}
        for case in sorted(copy.cases):
            fingerprints.setdefault(COPY_PREFIX + self.reader.index.fingerprint(case), []).append(case)
        return fingerprints

    @cached_property
    def _new_fingerprints(self) -> frozenset[str]:
        """The fingerprints of the cases and files that the change adds to the set."""
        change, policy, held_out = self.change, self.context.policy, self.held_out
        if not any(path in (POLICY_FILE, held_out.freeze) or policy.is_data(held_out, path) for path in change.touched):
            return frozenset()
        earlier = []
        for parent in change.parents:
            if before := valid_policy(parent):
                same = self.context.earlier(held_out, before, parent)
                # A new set may have been split off from another, and its cases were held out already.
                earlier += [
                    SetReader(before, s, parent, change.disk) for s in ([same] if same else before.sets.values())
                ]
        if any(reader.key == self.reader.key for reader in earlier):
            return frozenset()
        return _all_fingerprints(self.reader).difference(*map(_all_fingerprints, earlier))

    def _had(self, copies: list[Copy]) -> dict[str, set[str]]:
        """By path, the fingerprints of what a parent had both in that file and in its set."""
        touched, parents = self.change.touched, self.change.parents
        before = {(c.path, entry) for c in copies if c.path in touched for p in parents if (entry := p.entry(c.path))}
        had: dict[str, set[str]] = {}
        for copy in (*(c for c in copies if c.path not in touched), *self.scanner.scan_versions(sorted(before))):
            if isinstance(copy, Copy):
                had.setdefault(copy.path, set()).update(self.fingerprints(copy).keys() - self._new_fingerprints)
        return had

    def findings(self, copy: Copy, among: Iterable[str], *, apart: bool = True) -> Iterator[Finding]:
        """With `apart`, waived cases get a finding of their own, so that the other one counts only new cases."""
        fingerprints = self.fingerprints(copy)
        adopted = {
            m for waiver in self.held_out.allow if apart and copy.path in waiver.path for m in waiver.lines or ()
        }
        wanted = fingerprints.keys() & set(among)
        refreeze = self.context.policy.command("freeze", self.held_out)
        fix = f'remove the copy. If it has been tuned on, take the case out of the set too: {refreeze} --reason "..."'
        for group in filter(None, (wanted & adopted, wanted - adopted)):
            cases = sorted(case for fingerprint in group for case in fingerprints[fingerprint])
            the_set = f'the held-out set "{self.held_out.name}"'
            if copy.original:
                message = f"is a copy of {copy.original}, of {the_set}"
                message += f", with {plural(len(cases), 'case')}" if cases else ""
            else:
                share = f"{len(cases):,} of the {plural(len(self.reader.index), 'case')}"
                message = f"holds {share} of {the_set}: {self._numbers(cases)}"
            line = copy.line if len(group) == len(fingerprints) else None
            yield Finding(
                "copy", message, fix, "error", self.held_out.name, copy.path, line, fingerprints=tuple(sorted(group))
            )

    def _numbers(self, cases: list[int]) -> str:
        parts, start = [], 0
        for path, count in self.reader.index.files.items():
            if own := [str(case - start + 1) for case in cases if start <= case < start + count]:
                parts.append(path if count == 1 else f"{'cases' if own[1:] else 'case'} {listing(own, 8)} of {path}")
            start += count
            if len(parts) > 3:
                return "; ".join([*parts[:3], "and others"])
        return "; ".join(parts)

    def gaps(self, found: Iterable[Copy | Gap]) -> Iterator[Finding]:
        """What could not be read is named, and does not pass in silence."""
        index, held_out = self.reader.index, self.held_out
        fix = "make it readable on this machine, or check on one where it is"
        warning = Finding("copy", "", fix, "warning", held_out.name)
        misread = [gap for gap in index.gaps if gap.kind is GapKind.READ_AS_LINES]
        unsearched = list({gap.path: gap for gap in found if isinstance(gap, Gap)}.values())
        for gaps, consequence in (
            (index.unread, "copies of these cases were not sought"),
            (misread, "this table was read as plain lines, so a short case may be missed"),
            (unsearched, "copies were not sought in this file"),
        ):
            if gaps:
                causes = listing(list(map(str, gaps)), 3) if gaps[1:] or gaps[0].line else gaps[0].cause
                yield warning._replace(message=f"{consequence}: {causes}", path=gaps[0].path)
        if held_out.cases.text and not index.field_seen and index.files and not misread:
            message = f"no case has the field `{held_out.cases.text}`, so every long text of the set was sought"
            yield warning._replace(message=message, fix="correct `cases.text`", path=POLICY_FILE, line=held_out.line)


def _all_fingerprints(reader: SetReader) -> frozenset[str]:
    files = (entry.oid[:12] for entry in reader.policy.data(reader.held_out, reader.tree).values())
    return frozenset(
        COPY_PREFIX + fingerprint for fingerprint in (*map(reader.index.fingerprint, range(len(reader.index))), *files)
    )
