"""The set as history has it: the evidence for a renewal, and for a free answer."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.storage import Store
from holdout_guard.core.cache import cached
from holdout_guard.core.change import History
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import encode
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.count import Freeze, Overlap
from holdout_guard.record.defining_calls import may_share_rows
from holdout_guard.record.freeze import Manifest, freeze_ids, parse_manifest
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log, LogEntry
from holdout_guard.record.timeline import timeline
from holdout_guard.record.verify import frozen_files


def shared_cases(new: SetReader, old: SetReader) -> tuple[set[int], bool]:
    """Returns the new cases that the old version has too, and whether all of both could be read."""
    from holdout_guard.cases.search import FileSearch

    # The disk holds today's data, which says nothing of what was frozen then.
    store = Store(old.tree, new.disk, current=False, decrypting=bool(old.held_out.recipients))
    search = FileSearch(new.matcher, store, PathSet())
    stored = [(path, entry) for path, entry in old.files.items() if entry]
    searched = search.run(stored)
    is_whole = len(stored) == len(old.files) and not new.index.unread and not any(one.gaps for one in searched)
    if media := new.matcher.media:
        is_whole = is_whole and not media.gaps({medium for one in searched for medium in one.media})
    cases = {hit.case for one in searched for _, hit in one.tally}
    if not cases and new.encrypted and old.encrypted:  # Their digests can be compared with no key.
        known = {digest for file in old.encrypted.values() for digest in file.each_digest() if any(digest)}
        own = (digest for file in new.encrypted.values() for digest in file.each_digest())
        cases = {case for case, digest in enumerate(own) if digest in known}
    return cases, is_whole


def stored_rows(reader: SetReader) -> SetReader:
    """Returns a reader of the set's cases or, if no file holds it, of the tables in git that it is split from."""
    if not reader.held_out.defined_in:
        return reader
    tables = PathSet(call.data for call in reader.defining_calls if call.data and reader.tree.entry(call.data))
    return SetReader(reader.policy, reader.held_out._replace(paths=tables), reader.tree, reader.disk)


class SetHistory:
    def __init__(self, reader: SetReader, history: History) -> None:
        """`reader` has the set as it is at the end of the history."""
        self._reader = reader
        self._history = history
        self._identity = SetIdentity.of(reader.held_out, reader.tree.read)
        self._overlaps: dict[Freeze, Overlap] = {}

    @property
    def gap(self) -> str | None:
        return self._history.gap(past=True)

    def _as_in(self, policy: Policy | None, tree: Tree) -> HeldOutSet | None:
        return self._identity.find_in(policy, tree, taken=self._reader.policy.records)

    @cached_property
    def _steps(self) -> list[tuple[Policy, HeldOutSet, Tree]]:
        """The set, under whatever name, at each commit that changed its records. The oldest is first."""
        steps, policies = timeline(self._history, [self._reader.policy], past=True)
        found = []
        for step in steps:
            if policy := policies[step]:
                tree = step.tree()
                if held_out := self._as_in(policy, tree):
                    found.append((policy, held_out, tree))
        return found

    @cached_property
    def versions(self) -> dict[Freeze, SetReader]:
        """The set as each freeze first had it, and as it was if it was read before any."""
        seen: set[Entry | None] = set()
        versions = {}
        for policy, held_out, tree in self._steps:
            entry = tree.entry(held_out.freeze)
            if entry in seen:
                continue
            log = Log.parse(tree.read(held_out.log))
            if entry or log.events("read", "burn", "retire"):
                seen.add(entry)
                ids = freeze_ids(tree.content(held_out.freeze, entry)) if entry else ()
                follows = frozenset(logged.line for logged in log.events("freeze"))
                versions[Freeze(ids, follows)] = SetReader(policy, held_out, tree, None)
        return versions

    @cached_property
    def _quoted(self) -> dict[Freeze, Manifest]:
        """Each freeze that history lacks, and that a renewal quotes for such clones.

        A quotation counts only if the log has its hash.
        """
        log = self._identity.log
        known = {freeze_id for freeze in self.versions for freeze_id in freeze.ids}
        unseen = {entry.freeze_id for entry in log.events("freeze")} - known
        quoted = {}
        for claim, _ in log.renewals:
            raw = encode(claim.text("replaces") or "")
            ids = freeze_ids(raw)
            if raw and not unseen.isdisjoint(ids):
                with suppress(FormatError):
                    quoted[Freeze(ids)] = parse_manifest(raw, "")
        return quoted

    @cached_property
    def freezes(self) -> Sequence[Freeze]:
        return [*self.versions, *self._quoted]

    @cached_property
    def _today(self) -> tuple[SetReader, set[str]] | None:
        """The cases that today's freeze stands for, and their files' hashes. Other staged cases do not count."""
        own = self._reader
        if own.defining_calls:
            tables = stored_rows(own)
            return tables, set(tables.hashes.values())
        ids = freeze_ids(own.tree.read(own.held_out.freeze) or b"")
        same_freeze = [reader for freeze, reader in self.versions.items() if freeze.ids == ids]
        for reader in (own, *same_freeze):
            frozen = {file.sha256 for file in frozen_files(reader.held_out, reader.tree)}
            hashes = set(reader.hashes.values())
            if hashes and hashes <= frozen:
                return SetReader(reader.policy, reader.held_out, reader.tree, own.disk), hashes
        return None

    def overlap(self, freeze: Freeze) -> Overlap:
        if freeze not in self._overlaps:
            self._overlaps[freeze] = self._compare(freeze)
        return self._overlaps[freeze]

    def _compare(self, freeze: Freeze) -> Overlap:
        if self._today is None:
            return Overlap.SOME
        new, hashes = self._today
        version = self.versions.get(freeze)
        old_calls = version.defining_calls if version else self._quoted[freeze].defined
        if may_share_rows(self._reader.defining_calls, old_calls):
            return Overlap.SOME
        if version is None:
            return Overlap.SOME if hashes & _all_hashes(self._quoted[freeze]) else Overlap.NO_FILE
        old = stored_rows(version)
        overlap = cached(
            new.cache,
            "renewals",
            (new.key, sorted(hashes), old.key, freeze.ids),
            lambda: _overlap_of(new, hashes, old),
            keep=lambda found: found is not Overlap.NO_FILE,  # What could not be read may be fetched later.
        )
        return Overlap(overlap)

    def had_thresholdout(self, reads: Sequence[LogEntry]) -> Collection[str]:
        """Returns the lines of those reads that were made under a policy with thresholdout."""
        trees = self._history.trees(sorted({read.text("commit") or "" for read in reads}))
        by_commit = {commit: self._as_in(valid_policy(tree), tree) for commit, tree in trees.items()}
        by_line: dict[str, HeldOutSet | None] = {}
        lost = []
        for read in reads:
            commit = read.text("commit")
            if commit in by_commit:
                by_line[read.line] = by_commit[commit]
            elif commit:
                lost.append(read)
        if lost:
            by_line |= self._stand_ins(lost)
        return {line for line, held_out in by_line.items() if held_out and held_out.tolerance}

    def _stand_ins(self, lost: list[LogEntry]) -> dict[str, HeldOutSet]:
        """Returns the set as it was at each read whose commit this clone lacks, by the read's line."""
        by_line: dict[str, HeldOutSet] = {}
        # A rebase or a squash loses the commit. The one that brought the read into the log then stands for it.
        for _, held_out, tree in self._steps:
            raw = tree.read(held_out.log) or b""
            for read in lost:
                if read.line not in by_line and encode(read.id or read.line) in raw:
                    by_line[read.line] = held_out
        # A colleague's commit may not be pushed yet. Their read said so itself, before its answer was known.
        for read in lost:
            if read.flag("thresholdout"):
                by_line.setdefault(read.line, self._reader.held_out)
        return by_line


def _all_hashes(manifest: Manifest) -> set[str]:
    hashes = {listed.sha256 for listed in manifest.listed}
    for files in manifest.unnamed.values():
        hashes.update(files.hashes)
    hashes.update(file.sha256 for file in manifest.encrypted.values())
    return hashes


def _overlap_of(new: SetReader, new_hashes: set[str], old: SetReader) -> Overlap:
    old_hashes = [*old.hashes.values(), *(file.sha256 for file in frozen_files(old.held_out, old.tree))]
    if not new_hashes.isdisjoint(old_hashes):
        return Overlap.SOME
    cases, is_whole = shared_cases(new, old)
    if cases:
        return Overlap.SOME
    return Overlap.NONE if is_whole and _has_all_rows(new) and _has_all_rows(old) else Overlap.NO_FILE


def _has_all_rows(stored: SetReader) -> bool:
    """Tells whether `stored_rows` found a table for each of the calls that define the set."""
    if not stored.held_out.defined_in:
        return True
    return bool(stored.defining_calls) and all(call.data in stored.files for call in stored.defining_calls)
