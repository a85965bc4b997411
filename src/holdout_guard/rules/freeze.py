"""Every file of a set, and of the system under test, has the hash that its freeze lists.

A score belongs to one version of the data and one of the system. If either can change unnoticed, a
hard case can be dropped or a prompt nudged, and the next score is a different measurement under the
old name. Changing them is allowed; it takes a new freeze, with a reason in the log.

  the change was an accident    git restore --staged --worktree FILE
  a case really was wrong       git add FILE; holdout-guard freeze --reason "..."
  work on the system goes on    holdout-guard thaw --reason "..."
  another tool wrote the file   holdout-guard freeze --adopt --reason "..."
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from holdout_guard.content.formats import dvc
from holdout_guard.core.cache import cached
from holdout_guard.core.change import Mode, Step
from holdout_guard.core.errors import FormatError
from holdout_guard.core.finding import Finding, FindingKind, Note, Outcome
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, MANY_FILES, HeldOutSet
from holdout_guard.core.tree import Disk
from holdout_guard.core.wording import listing, plural
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.freeze import Manifest, freeze_ids, is_all_in_git, parse_manifest
from holdout_guard.record.log import Log
from holdout_guard.record.unnamed import Match, matched
from holdout_guard.record.verify import Comparison, Frozen, Verdict, locate, supplement
from holdout_guard.rules.context import Context

# A commit hook re-hashes files that the commit leaves alone only while they are few, and this small.
_QUICK_BYTES = 2 << 20


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        yield from _Check(context, held_out).outcomes()


class _Check:
    def __init__(self, context: Context, held_out: HeldOutSet) -> None:
        self.context, self.held_out = context, held_out
        self.change, self.tree, self.log = context.change, context.tree, context.log(held_out)
        self.refreeze = f'{context.policy.command("freeze", held_out)} --reason "..."'
        self.reader = context.reader(held_out)
        self.thorough = context.thorough or not self.change.affected.isdisjoint((held_out.freeze, held_out.log))

    def finding(self, message: str, fix: str, path: str | None = None, **details: Any) -> Finding:
        return Finding("freeze", message, fix, set=self.held_out.name, path=path or self.held_out.freeze, **details)

    def outcomes(self) -> Iterator[Outcome]:
        yield from self.in_the_clear()
        raw = self.tree.read(self.held_out.freeze)
        if raw is None:
            yield self.no_freeze()
            return
        ids = freeze_ids(raw)
        yield from self.unlogged(ids)
        if self.log.thawed == "data":
            message = "the data is thawed, so its files are not checked and it cannot be read"
            yield self.finding(message, f"when it is right again: {self.refreeze}", severity="warning")
            return
        if self.is_left_alone(raw):
            return
        rewrite = f"restore it from git, or write a new one: {self.refreeze}"
        try:
            manifest = parse_manifest(raw, self.held_out.freeze)
        except FormatError as error:
            yield self.finding(f"the freeze is unreadable: {error.cause}", rewrite, evidence=ids[:1], line=error.line)
            return
        listed = locate(manifest, self.held_out.freeze, self.tree, prefer_folder=False)
        if not listed and not manifest.unnamed:
            yield self.finding("the freeze lists no file with its hash", rewrite, evidence=ids[:1])
            return
        listed += supplement(self.log, ids, self.held_out.log)
        comparison = Comparison(self.tree, self.change.disk, self.wanted(listed), quick=not self.thorough)
        verdicts = comparison.verify(listed, manifest)
        verdicts = [v for v in verdicts if v.file.path not in self.context.policy.records and self.held(v.file.path)]
        matches = self.unnamed_matches()
        yield from self.differences(verdicts)
        yield from self.unnamed_differences(matches)
        yield from self.absent(verdicts, matches)
        known = {verdict.file.path for verdict in verdicts}
        known.update(path for match in matches.values() for path in (*match.same, *match.changed))
        yield from self.unlisted(known.union(self.plaintexts))
        yield from self.readable_parts(known)
        yield from self.undescribed(manifest, listed)
        if self.change.mode.checks_everything and not manifest.ours:
            own = [verdict for verdict in verdicts if verdict.file.manifest == self.held_out.freeze]
            yield Note(f"{self.held_out.freeze}: {sum(v.state == 'same' for v in own)} of {len(own)} files verify")

    def is_left_alone(self, raw: bytes) -> bool:
        """A long freeze of ours is not parsed for a commit that touches nothing which it may list."""
        if not self.context.passes_over(self.held_out) or not is_all_in_git(raw) or b'"followed"' in raw:
            return False
        if any(entry.fields.keys() & {"files", "external", "unnamed"} for entry in self.log.events("freeze")[-1:]):
            return False
        names = {path.rpartition("/")[2] for path in self.change.affected}
        is_plain = len(names) <= MANY_FILES and all(re.fullmatch(r"[\w .+-]+", name, re.ASCII) for name in names)
        return is_plain and not any(f'{name}"'.encode() in raw for name in names)

    @cached_property
    def plaintexts(self) -> list[str]:
        """Of an encrypted set, the files of cases that are not encrypted."""
        files = self.reader.files if self.held_out.recipients else ()
        return [path for path in files if not path.endswith(AGE)]

    def in_the_clear(self) -> Iterator[Finding]:
        encrypt = f'{self.context.policy.command("encrypt", self.held_out)} --reason "..."'
        fix = f"take it out with `git rm --cached` and delete it, or encrypt it: {encrypt}"
        for path in self.plaintexts:
            yield self.finding(f'is plaintext inside the encrypted set "{self.held_out.name}"', fix, path)

    def readable_parts(self, frozen: set[str]) -> Iterator[Finding]:
        """One that is not frozen is an error already. The others may be all that a clone with no key can do."""
        parts = self.reader.readable_parts if self.change.mode.checks_everything else []
        if left := [path for path in parts if path in frozen and path not in self.plaintexts]:
            message = f'anyone can read these files of the encrypted set "{self.held_out.name}": {listing(left)}'
            fix = f'with the key: {self.context.policy.command("encrypt", self.held_out)} --reason "..."'
            yield self.finding(message, fix, left[0], severity="warning")

    def undescribed(self, manifest: Manifest, listed: list[Frozen]) -> Iterator[Finding]:
        for path in (file.path for file in listed if self.held_out.recipients and file.path in self.held_out.paths):
            if path.endswith(AGE) and path.removesuffix(AGE) not in manifest.encrypted:
                message = f"is encrypted, and {self.held_out.freeze} lacks the hash of its plaintext"
                yield self.finding(message, f"with the key: {self.refreeze}", path)

    def held(self, path: str) -> bool:
        return not self.log.thawed or path in self.held_out.paths

    def wanted(self, listed: list[Frozen]) -> Callable[[str], bool]:
        if self.thorough:
            return self.held
        if len(listed) <= MANY_FILES and not any(file.external for file in listed):
            stored = [(file.path, entry) for file in listed if (entry := self.tree.entry(file.path))]
            if cached(self.tree.cache, "sizes", stored, lambda: sum(self.tree.sizes(stored))) <= _QUICK_BYTES:
                named = {file.path for file in listed} | self.change.affected
                return lambda path: path in named and self.held(path)
        return lambda path: path in self.change.affected and self.held(path)

    def no_freeze(self) -> Finding:
        earlier = (self.context.earlier(self.held_out, valid_policy(tree), tree) for tree in self.change.parents)
        places = [held_out.freeze for held_out in (self.held_out, *earlier) if held_out]
        if self.log.last_freeze or any(parent.entry(path) for parent in self.change.parents for path in places):
            return self.finding("the freeze is deleted", f"restore it from git, or write a new one: {self.refreeze}")
        fix = self.context.policy.command("freeze", self.held_out)
        return self.finding(f'the set "{self.held_out.name}" has never been frozen', fix, severity="warning")

    def differences(self, verdicts: list[Verdict]) -> Iterator[Finding]:
        for file, state, found in verdicts:
            fix = f"undo the change, or stage it and freeze again: {self.refreeze}"
            if file.path not in self.held_out.paths:
                thaw = self.context.policy.command("thaw", self.held_out)
                fix += f'\nto go on working on the system: {thaw} --reason "..."'
            if state == "differs":
                yield self.finding(
                    f"differs from its hash in {file.manifest}", fix, file.path, evidence=(found, file.sha256)
                )
            elif state == "missing":
                yield self.finding(
                    f"is listed in {file.manifest}, and is missing", fix, file.path, kind=FindingKind.FILE_MISSING
                )
            elif state == "line ends":
                fix = f"save it with its old line ends, or hash what git stores: {self.refreeze}"
                message = f"differs from its hash in {file.manifest} by line ends alone (CRLF against LF)"
                yield self.finding(message, fix, file.path, evidence=(found, file.sha256))

    def unnamed_matches(self) -> dict[str, Match]:
        """No commit changes a file that git ignores, so a hook leaves them alone unless the records change."""
        on_disk = self.reader.unnamed_on_disk if self.thorough else {}
        frozen = self.reader.outside.unnamed if on_disk else {}
        return {pattern: matched(frozen[pattern], self.change.disk, paths) for pattern, paths in on_disk.items()}

    def unnamed_differences(self, matches: dict[str, Match]) -> Iterator[Finding]:
        freeze, fix = self.held_out.freeze, f"undo the change, or freeze again: {self.refreeze}"
        for pattern, match in matches.items():
            frozen = (self.reader.outside.unnamed[pattern].names,)
            for path in match.changed:
                message = f"has none of the hashes in {freeze}, so it was changed or added"
                yield self.finding(message, fix, path, evidence=frozen)
            if match.is_renamed:
                message = f"the ignored files here have the hashes in {freeze}, but some were swapped or renamed"
                yield self.finding(message, fix, pattern, evidence=frozen)

    def absent(self, verdicts: list[Verdict], matches: dict[str, Match]) -> Iterator[Finding]:
        counts = {verdict.file.path: 1 for verdict in verdicts if verdict.state == "absent"}
        counts |= {pattern: match.absent for pattern, match in matches.items() if match.absent}
        if places := list(counts):
            files = plural(sum(counts.values()), "file")
            message = f"{files} kept outside git, absent here and so not checked: {listing(places)}"
            fix = "run `holdout-guard check` where the data is on disk"
            yield self.finding(message, fix, places[0], severity="warning")

    def unlisted(self, listed: set[str]) -> Iterator[Finding]:
        policy, held_out, unlisted = self.context.policy, self.held_out, FindingKind.FILE_UNLISTED
        data = list(policy.data(held_out, self.tree))
        if self.change.mode is Mode.WORK_TREE and self.change.disk:
            ignored = [path for path in self.change.disk.ignored(held_out.paths) if policy.is_data(held_out, path)]
            data += set(ignored) - (self.pulled(self.change.disk, listed) if set(ignored) - listed else set())
        fix = f"move it out, or stage it and freeze again: {self.refreeze}"
        for path in sorted(set(data) - listed):
            yield self.finding(
                f'is in the set "{held_out.name}" but not in {held_out.freeze}', fix, path, kind=unlisted
            )
        new = [] if self.log.thawed else sorted(policy.system(held_out, self.tree).keys() - listed)
        frozen = PathSet(p for p in held_out.system if new and any(map(PathSet([p]).__contains__, listed)))
        for path in (path for path in new if path in frozen):
            yield self.finding(f"is new in the frozen system, and not in {held_out.freeze}", fix, path, kind=unlisted)
        if never := [path for path in new if path not in frozen]:
            message = f"the freeze omits {plural(len(never), 'file')} of the system: {listing(never)}"
            yield self.finding(message, self.refreeze, kind=FindingKind.SYSTEM_NOT_FROZEN, severity="warning")

    def pulled(self, disk: Disk, listed: set[str]) -> set[str]:
        """The files on disk that a frozen DVC pointer vouches for. They may have been absent when it was frozen."""
        pointers = ((path, self.tree.read(path) or b"") for path in listed if path.endswith(".dvc"))
        return {
            name for path, raw in pointers for name, same in dvc.agreement(disk, path, raw, self.held_out.paths) if same
        }

    def unlogged(self, ids: tuple[str, str]) -> Iterator[Finding]:
        """A freeze that differs from every parent's needs an entry that no parent had."""

        def vouching(log: Log) -> int:
            return sum((entry.text("sha256") or "").lower() in ids for entry in log.events("freeze"))

        latest = self.log.last_freeze
        if latest and (latest.text("sha256") or "").lower() in ids:
            return
        steps, policies = self.context.timeline(past=self.change.mode.checks_everything)
        step: Step | None = steps[-1] if steps else None
        while step and (same := next((parent for parent in step.parents if self.has(parent, ids)), None)):
            step = same
        cut_off = (
            step and not step.parents and (not self.change.mode.checks_everything or self.change.history.gap(past=True))
        )
        if step and policies[step] and (step.inside or not cut_off):
            logs = (parent.tree().read(self.held_out.log) for parent in step.parents)
            if vouching(self.log) > max((vouching(Log.parse(raw)) for raw in logs), default=0):
                return
        elif vouching(self.log) or not any(entry.text("sha256") for entry in self.log.events("freeze")):
            return  # it is older than the policy, or than this change
        adopt = f'{self.context.policy.command("freeze", self.held_out)} --adopt --reason "..."'
        fix = f"restore it (and keep formatters off it), or log it: {adopt}"
        finding = self.finding("the freeze changed with no entry in the log", fix, evidence=ids[1:])
        yield finding._replace(commit=step.commit if step and not cut_off else None)

    def has(self, step: Step, ids: tuple[str, str]) -> bool:
        entry = step.files.get(self.held_out.freeze)
        if entry is None or entry == self.tree.entry(self.held_out.freeze):
            return entry is not None
        return freeze_ids(self.tree.content(self.held_out.freeze, entry))[1] == ids[1]
