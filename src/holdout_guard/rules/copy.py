"""No file outside a set holds one of its files or cases.

The worst leak names no path. A case that is also in the training data, the dev set or a prompt has been
tuned on, and its score says nothing. A copy is one of these:

  exact     a case's text, whatever its letter case, spacing, punctuation or escapes
  edited    about two thirds of it, in order, or 13 of its words in a row
  row       a record that agrees with a case on the columns that both have
  key       a record of a `training` file that has a case's `cases.key`

Text that several cases share is no evidence, nor is a stock phrase or a row of a few small categories.
Findings give case numbers, never text.

  the copy is new                 remove it, and use a dev case
  it has been tuned on            take that case out of the set, and freeze again
  it is a run's output            add its folder to the set's `results`
  the set was split from it       add it to the set's `drawn_from`
  it is old, and has to stay      holdout-guard init --adopt
"""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from holdout_guard.cases.copies import Copy, CopyScanner
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.file_types import is_media
from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.core.finding import Finding, FindingKind, Note, Outcome
from holdout_guard.core.keys import HOW_TO_GIVE
from holdout_guard.core.policy import COPY_PREFIX, POLICY_FILE, HeldOutSet
from holdout_guard.core.tree import Entry, File
from holdout_guard.core.wording import listing, plural
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.log import log_lines
from holdout_guard.rules.context import Context

_UNREAD = [GapKind.ABSENT, GapKind.NEEDS_EXTRA, GapKind.UNREADABLE]
_NOT_SOUGHT = FindingKind.COPIES_NOT_SOUGHT
_FILE_A_CASE = 10  # So many binary files are each one case, such as a scan, and not tables in a format of their own.
_WAYS = {"edited": "with edits", "row": "as rows", "key": "by key alone"}


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        yield from Search(context, held_out).outcomes()


class Search:
    def __init__(self, context: Context, held_out: HeldOutSet, *, of_history: bool = False) -> None:
        self.context, self.change, self.held_out = context, context.change, held_out
        self.reader = context.reader(held_out)
        self.scanner = CopyScanner(self.reader, of_history=of_history)

    def outcomes(self) -> Iterator[Outcome]:
        change, everything = self.change, self.change.mode.checks_everything
        is_whole = everything or bool(self._new_fingerprints)  # A new case is sought in every file.
        files: dict[str, Entry | None] = {**(self.context.tree.under("") if is_whole else change.files)}
        training, absent = self.scanner.training_files() if is_whole and self.held_out.training else ({}, [])
        versions = change.passing_versions
        if not is_whole and all(map(self.scanner.is_exempt, files)) and not versions:
            return
        found = list(self.scanner.scan(files | training))
        copies = [copy for copy in found if isinstance(copy, Copy)]
        had = self._had(copies) if change.parents and not change.mode.reports_old_lines else {}
        for copy in copies:
            old = had.get(copy.path, set())
            yield from self.findings(copy, self.fingerprints(copy).keys() - old)
            if everything:
                yield from (finding._replace(inherited=True) for finding in self.findings(copy, old))
        yield from self._came_and_went(versions, copies) if versions else ()
        yield from self.gaps([*absent, *found])
        yield from self._about_the_set() if is_whole and not self.reader.shut else ()
        yield from self.without_the_key()

    def without_the_key(self) -> Iterator[Finding | Note]:
        """Most developers have no key, so a hook makes no warning of that."""
        if gap := self.reader.shut:
            sought = f'only whole files and whole cases of "{self.held_out.name}" were sought'
            message = f"{sought}, since the rest needs the key: {gap.cause}"
            fix = f"to seek parts and edited copies too, {HOW_TO_GIVE}"
            warning = Finding("copy", message, fix, "warning", self.held_out.name, gap.path, kind=_NOT_SOUGHT)
            yield Note(message) if self.change.mode.is_hook else warning

    def fingerprints(self, copy: Copy) -> dict[str, list[int]]:
        """A fingerprint for each copied case, with the cases that have it. A file with no text is one fingerprint."""
        fingerprints: dict[str, list[int]] = {} if copy.cases else {_file_fingerprint(copy): []}
        for case in sorted(copy.cases):
            fingerprints.setdefault(COPY_PREFIX + self.reader.index.fingerprint(case), []).append(case)
        return fingerprints

    @cached_property
    def _new_fingerprints(self) -> frozenset[str]:
        """The fingerprints of the cases and files that the change adds to the set, or puts to use."""
        change, policy, held_out = self.change, self.context.policy, self.held_out
        if self._is_renewal():
            return _all_fingerprints(self.reader)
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
        if held_out.recipients and any(reader.hashes == self.reader.hashes for reader in earlier):
            return frozenset()  # The same cases were encrypted.
        return _all_fingerprints(self.reader).difference(*map(_all_fingerprints, earlier))

    def _is_renewal(self) -> bool:
        """Its cases may have been committed earlier, while the set was burned and no copy was sought."""
        renewal = self.context.log(self.held_out).claimed_renewal
        if renewal is None or self.held_out.log not in self.change.touched:
            return False
        for parent in self.change.parents:
            earlier = self.context.earlier(self.held_out, valid_policy(parent), parent)
            if earlier and renewal.line in log_lines(parent.read(earlier.log)):
                return False
        return True

    def _had(self, copies: list[Copy]) -> dict[str, set[str]]:
        """By path, the fingerprints of what a parent had both in that file and in its set."""
        touched = self.change.touched
        untouched = (copy for copy in copies if copy.source[0] not in touched and copy.source[1])
        had: dict[str, set[str]] = {}
        for copy in (*untouched, *self._in_parents({copy.source[0] for copy in copies} & touched)):
            had.setdefault(copy.path, set()).update(self.fingerprints(copy).keys() - self._new_fingerprints)
        return had

    def _in_parents(self, paths: Iterable[str]) -> Iterator[Copy]:
        before = {(path, entry) for path in paths for parent in self.change.parents if (entry := parent.entry(path))}
        return (copy for copy in self.scanner.scan_versions(sorted(before)) if isinstance(copy, Copy))

    def _came_and_went(self, commits: dict[File, str], standing: list[Copy]) -> Iterator[Finding]:
        passing = [copy for copy in self.scanner.scan_versions(commits) if isinstance(copy, Copy)]
        ends = (*standing, *self._in_parents({copy.source[0] for copy in passing}))
        known = {fingerprint for copy in ends for fingerprint in self.fingerprints(copy)}
        own_up = self.context.policy.command("log add", self.held_out)
        fix = f'if it was used in that time, own up: {own_up} --reason "..."'
        for copy in passing:
            path, entry = copy.source
            commit = commits[path, entry] if entry else ""
            for finding in self.findings(copy, self.fingerprints(copy).keys() - known):
                message = f"in commit {commit[:10]}, since changed: {finding.message}"
                yield finding._replace(severity="warning", commit=commit, message=message, fix=fix)
            known.update(self.fingerprints(copy))

    def findings(self, copy: Copy, among: Iterable[str], *, apart: bool = True) -> Iterator[Finding]:
        """With `apart`, waived cases get a finding of their own, so that the other one counts only new cases."""
        fingerprints = self.fingerprints(copy)
        waivers = (waiver for waiver in self.held_out.allow if apart and copy.path in waiver.path)
        adopted = {line for waiver in waivers for line in waiver.lines or () if line.startswith(COPY_PREFIX)}
        wanted = fingerprints.keys() & set(among)
        aliases = self._aliases(
            copy, {name: fingerprints[name] for name in wanted - adopted}, adopted - fingerprints.keys()
        )
        waived = wanted & adopted | aliases.keys()
        for group in filter(None, (waived, wanted - waived)):
            message = self._message(copy, sorted(case for name in group for case in fingerprints[name]))
            line = copy.line if len(group) == len(fingerprints) else None
            names = tuple(sorted({aliases.get(name, name) for name in group}))
            yield Finding(
                "copy", message, self._fix(copy), "error", self.held_out.name, copy.path, line, fingerprints=names
            )

    def _aliases(self, copy: Copy, cases: dict[str, list[int]], waived: set[str]) -> dict[str, str]:
        """The waived fingerprints that earlier formats gave to these cases, or to the whole file that holds them."""
        if not cases or not waived:
            return {}
        by_name = self.reader.index.hashes.get(self.scanner.hash_of(copy.original), copy.original)
        for whole in map(_file_fingerprint, (copy, copy._replace(original=by_name))):
            if whole in waived:
                return dict.fromkeys(cases, whole)
        former = self.reader.former_fingerprints({case for numbers in cases.values() for case in numbers})
        names = ((name, COPY_PREFIX + old) for name, numbers in cases.items() for n in numbers for old in former[n])
        return {name: alias for name, alias in names if alias in waived}

    def _message(self, copy: Copy, cases: list[int]) -> str:
        the_set, index = f'the held-out set "{self.held_out.name}"', self.reader.index
        if copy.original:
            return f"is a copy of {copy.original}, of {the_set}" + f", with {plural(len(cases), 'case')}" * bool(cases)
        kinds = [copy.cases[case] for case in cases]
        share = f"{len(cases):,} of the {plural(len(index), 'case')} of {the_set}"
        if set(kinds) == {"key"}:
            return f"has the `{self.held_out.cases.key}` of {share}: {self._numbers(cases)}"
        ways = [f"{kinds.count(kind):,} " * (len(set(kinds)) > 1) + way for kind, way in _WAYS.items() if kind in kinds]
        return f"holds {', '.join([share, *ways])}: {self._numbers(cases)}"

    def _numbers(self, cases: list[int]) -> str:
        index = self.reader.index
        by_file: dict[str, list[str]] = {}
        for path, number in map(index.place, cases):
            by_file.setdefault(path, []).append(str(number))
        parts = [
            path if index.files[path] == 1 else f"{'cases' if own[1:] else 'case'} {listing(own, 8)} of {path}"
            for path, own in by_file.items()
        ]
        return "; ".join([*parts[:3], *["and others"] * (len(parts) > 3)])

    def _fix(self, copy: Copy) -> str:
        if self.held_out.recipients and copy.path in self.held_out.results:
            drop = f'{self.context.policy.command("log note", self.held_out)} --drop FILE --reason "..."'
            return f"an encrypted set's results may not quote its cases. Keep the file out of git, then: {drop}"
        if not self.held_out.recipients and self._was_written_by_a_run(copy.path):
            return f"a logged run wrote this file. If it is that run's output, list it under `results` in {POLICY_FILE}"
        refreeze = self.context.policy.command("freeze", self.held_out)
        fix = f'remove the copy. If it has been tuned on, take the case out of the set too: {refreeze} --reason "..."'
        is_old = self.change.mode.checks_everything
        return fix + "\nIf it is old and has to stay, waive it and disclose it: holdout-guard init --adopt" * is_old

    def _was_written_by_a_run(self, path: str) -> bool:
        """The time of the file's last change only chooses the advice, and never excuses the copy."""
        from holdout_guard.record.runs import runs

        written = self.change.disk.modified(path) if self.change.disk and not self.scanner.is_training(path) else None
        log = self.context.log(self.held_out)
        times = ((run.read.at, run.results[0].at) for run in runs(log, log.entries) if run.results)
        return written is not None and any(a and b and a.timestamp() <= written < b.timestamp() + 1 for a, b in times)

    def gaps(self, found: Iterable[Copy | Gap]) -> Iterator[Finding]:
        """What could not be read is named, and does not pass in silence."""
        # A folder may be absent twice over: as DVC's output, and as the set's path.
        own = list({(gap.path.rstrip("/"), gap.cause, gap.line): gap for gap in self.reader.index.gaps}.values())
        others = list(dict.fromkeys(gap for gap in found if isinstance(gap, Gap)))
        whole = [waiver.path for waiver in self.held_out.allow if waiver.lines is None]
        waived = [gap for gap in others if any(gap.path in path for path in whole)]
        others = [gap for gap in others if gap not in waived] if waived else others
        for gap in waived:  # The engine drops these, and so learns that their waivers are in use.
            yield Finding("copy", gap.cause, "", "warning", self.held_out.name, gap.path, fingerprints=("unread",))
        here = "make it readable on this machine, or check on one where it is"
        for gaps, kinds, consequence, fix in (
            (own, _UNREAD, "copies of these cases were not sought", here),
            (own, [GapKind.MALFORMED], "a line was read as plain text, so a short case may be missed", "correct it"),
            (others, _UNREAD, "copies were not sought here", here),
            (others, [GapKind.MALFORMED], "a line was searched only as plain text", "correct it"),
            (others, [GapKind.NO_KEY], "keys were not compared", "correct `cases.key`, or the table's header"),
        ):
            if named := [gap for gap in gaps if gap.kind in kinds]:
                causes = listing(list(map(str, named)), 3) if named[1:] or named[0].line else named[0].cause
                message, path = f"{consequence}: {causes}", named[0].path
                yield Finding("copy", message, fix, "warning", self.held_out.name, path, kind=_NOT_SOUGHT)

    def _about_the_set(self) -> Iterator[Finding]:
        index, held_out, cases = self.reader.index, self.held_out, self.held_out.cases
        problems = []
        if cases.text and not index.field_seen:
            problems.append(
                (f"no case has the field `{cases.text}`, so all of its texts were sought", "correct `cases.text`")
            )
        if cases.key and not index.key_field:
            problems.append((f"no case has the field `{cases.key}`, so no key was sought", "correct `cases.key`"))
        elif cases.key and not held_out.training:
            problems.append(
                ("keys are sought only in `training` files, and there are none", "list them under `training`")
            )
        if not index.recognisable and not (index.key_field and held_out.training):
            message = (
                f'no case of "{held_out.name}" can be told apart from other data, so only a whole file can be found'
            )
            problems.append((message, "name a column of ids as `cases.key`, and the training files as `training`"))
        if 0 < len(opaque := [path for path in index.hashes.values() if not is_media(path)]) < _FILE_A_CASE:
            message = f"the cases in {listing(opaque)} cannot be read, so only a copy of a whole file can be found"
            problems.append((message, "if it holds a table, save the set as JSON Lines, CSV or Parquet"))
        for message, fix in problems if index.files else ():
            yield Finding("copy", message, fix, "warning", held_out.name, POLICY_FILE, held_out.line)


def _file_fingerprint(copy: Copy) -> str:
    entry = copy.source[1]
    return COPY_PREFIX + (entry.oid if entry else hashlib.sha256(ascii(copy.original).encode()).hexdigest())[:12]


def _all_fingerprints(reader: SetReader) -> frozenset[str]:
    files = (entry.oid[:12] for entry in reader.policy.data(reader.held_out, reader.tree).values())
    return frozenset(
        COPY_PREFIX + fingerprint for fingerprint in (*map(reader.index.fingerprint, range(len(reader.index))), *files)
    )
