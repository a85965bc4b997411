"""The set as history has it: the evidence for a renewal, and for a free answer."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.storage import Store
from holdout_guard.core.change import History
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import encode
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.count import Freeze, Overlap
from holdout_guard.record.freeze import freeze_ids, parse_manifest
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log, LogEntry
from holdout_guard.record.timeline import timeline
from holdout_guard.record.verify import frozen_files


def shared_cases(new: SetReader, old: SetReader) -> tuple[set[int], bool]:
    """The new cases that the old version has too, and whether all of both could be read."""
    from holdout_guard.cases.search import Search

    # The disk holds today's data, which says nothing of what was frozen then.
    store = Store(old.tree, new.disk, current=False, decrypting=bool(old.held_out.recipients))
    search = Search(new.matcher, store, PathSet())
    stored = [(path, entry) for path, entry in old.files.items() if entry]
    searched = search.run(stored)
    is_whole = len(stored) == len(old.files) and not new.index.unread and not any(one.gaps for one in searched)
    cases = {hit.case for one in searched for _, hit in one.tally}
    if new.encrypted and old.encrypted:  # Their digests can be compared with no key.
        known = {digest for file in old.encrypted.values() for digest in file.each_digest() if any(digest)}
        own = (digest for file in new.encrypted.values() for digest in file.each_digest())
        cases = cases or {case for case, digest in enumerate(own) if digest in known}
    return cases, is_whole


class SetHistory:
    def __init__(self, reader: SetReader, history: History) -> None:
        """`reader` has the set as it is at the end of the history."""
        self._reader, self._history = reader, history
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
        trees = ((policy, step.tree()) for step in steps if (policy := policies[step]))
        return [(policy, held_out, tree) for policy, tree in trees if (held_out := self._as_in(policy, tree))]

    @cached_property
    def versions(self) -> dict[Freeze, SetReader]:
        """The set as each freeze first had it, and as it was if it was read before any."""
        seen: set[Entry | None] = set()
        versions = {}
        for policy, held_out, tree in self._steps:
            if (entry := tree.entry(held_out.freeze)) not in seen:
                log = Log.parse(tree.read(held_out.log))
                if entry or log.events("read", "burn", "retire"):
                    seen.add(entry)
                    ids = freeze_ids(tree.content(held_out.freeze, entry)) if entry else ()
                    follows = frozenset(logged.line for logged in log.events("freeze"))
                    versions[Freeze(ids, follows)] = SetReader(policy, held_out, tree, None)
        return versions

    @cached_property
    def _quoted(self) -> dict[Freeze, set[str]]:
        """A renewal quotes the freeze that it replaces, for clones that lack the history. The log has its hash."""
        log, quoted = self._identity.log, {}
        known = {id for freeze in self.versions for id in freeze.ids}
        unseen = {entry.freeze_id for entry in log.events("freeze")} - known
        for claim, _ in log.renewals:
            if (raw := encode(claim.text("replaces") or "")) and unseen.intersection(ids := freeze_ids(raw)):
                with suppress(FormatError):
                    manifest = parse_manifest(raw, "")
                    hashes = {listed.sha256 for listed in manifest.listed}
                    hashes.update(sha for files in manifest.unnamed.values() for sha in files.hashes)
                    quoted[Freeze(ids)] = hashes.union(file.sha256 for file in manifest.encrypted.values())
        return quoted

    @cached_property
    def freezes(self) -> Sequence[Freeze]:
        return [*self.versions, *self._quoted]

    @cached_property
    def _today(self) -> tuple[SetReader, set[str]] | None:
        """The cases that today's freeze stands for, and their files' hashes. Other staged cases do not count."""
        own = self._reader
        ids = freeze_ids(own.tree.read(own.held_out.freeze) or b"")
        for reader in (own, *(reader for freeze, reader in self.versions.items() if freeze.ids == ids)):
            frozen = {file.sha256 for file in frozen_files(reader.held_out, reader.tree)}
            if (hashes := set(reader.hashes.values())) and hashes <= frozen:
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
        if (old := self.versions.get(freeze)) is None:
            return Overlap.SOME if hashes & self._quoted[freeze] else Overlap.NO_FILE
        key = hashlib.sha256(ascii((new.key, sorted(hashes), old.key, freeze.ids)).encode()).hexdigest()
        if known := new.cache.get("renewals", key):
            return Overlap(known[0])
        frozen = (file.sha256 for file in frozen_files(old.held_out, old.tree))
        if not hashes.isdisjoint([*old.hashes.values(), *frozen]):
            return Overlap.SOME
        cases, is_whole = shared_cases(new, old)
        if not cases and not is_whole:
            return Overlap.NO_FILE
        overlap = Overlap.SOME if cases else Overlap.NONE
        new.cache.put("renewals", key, bytes([overlap]))
        return overlap

    def had_thresholdout(self, reads: Sequence[LogEntry]) -> Collection[str]:
        trees = self._history.trees(sorted({read.text("commit") or "" for read in reads}))
        sets = {commit: self._as_in(valid_policy(tree), tree) for commit, tree in trees.items()}
        policies = {read.line: sets[commit] for read in reads if (commit := read.text("commit")) in sets}
        # A rebase or a squash loses the commit. The one that brought the read into the log then stands for it.
        lost = [read for read in reads if read.line not in policies and read.text("commit")]
        for _, held_out, tree in self._steps if lost else ():
            raw = tree.read(held_out.log) or b""
            policies |= {r.line: held_out for r in lost if r.line not in policies and encode(r.id or r.line) in raw}
        # A colleague's commit may not be pushed yet. Their read said so itself, before its answer was known.
        policies |= {r.line: self._reader.held_out for r in lost if r.line not in policies and r.flag("thresholdout")}
        return {line for line, held_out in policies.items() if held_out and held_out.tolerance}
