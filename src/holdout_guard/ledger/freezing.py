"""Freezes and thaws a set."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.dates import stamp
from holdout_guard.content.hashes import digests
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError, Refused
from holdout_guard.core.paths import PathSet, is_junk_file
from holdout_guard.core.policy import AGE
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.attributes import missing_exceptions
from holdout_guard.ledger.ignored_data import IgnoredData
from holdout_guard.ledger.ledger import Ledger, need_reason
from holdout_guard.ledger.merge import resolve_conflicts
from holdout_guard.ledger.plaintexts import describe_plaintexts, refuse_plaintext
from holdout_guard.ledger.renewal import refuse_old_cases
from holdout_guard.record.count import count
from holdout_guard.record.freeze import (
    EncryptedFile,
    Manifest,
    Unnamed,
    freeze_ids,
    parse_manifest,
    render_freeze,
    unnamed_fields,
)
from holdout_guard.record.log import entry_line
from holdout_guard.record.verify import Comparison, Frozen, OutsideGit, locate, outside_git, supplement, unnamed_files
from holdout_guard.standing.contamination import contamination
from holdout_guard.standing.standing import is_inherited

_MOST_NAMED = 50
_LONGEST_QUOTED = 16 << 10  # bytes


class PreparedFreeze(NamedTuple):
    """A freeze that is ready to be written."""

    content: bytes
    entry: dict[str, Any]
    lines: list[str]  # for the user


class Freezer:
    def __init__(self, ledger: Ledger, tree: Tree) -> None:
        self.ledger, self.tree = ledger, tree
        self.held_out, self.policy = ledger.held_out, ledger.policy
        self.data, self.system = self.policy.data(self.held_out, tree), self.policy.system(self.held_out, tree)
        self.earlier, self.earlier_manifest, self.earlier_unnamed = self._earlier()
        self.encrypted: Mapping[str, EncryptedFile] = {}
        self.outside = OutsideGit({}, {})

    def _earlier(self) -> tuple[dict[str, Frozen], Manifest, dict[str, Unnamed]]:
        """What the last logged freeze listed, as far as it can still be read."""
        log, repository, path = self.ledger.log(), self.ledger.repository, self.held_out.freeze
        logged = log.last_freeze and log.last_freeze.text("sha256")
        versions = [raw for tree in (self.tree, repository.head_tree) if (raw := tree.read(path))]
        raw = next((raw for raw in versions if logged in freeze_ids(raw)), versions[-1] if versions else b"")
        try:
            manifest = parse_manifest(raw, path)
        except FormatError:
            manifest = Manifest([])
        listed = locate(manifest, path, self.tree, prefer_folder=False)
        listed += supplement(log, freeze_ids(raw), self.held_out.log)
        return {file.path: file for file in listed}, manifest, unnamed_files(manifest, log, freeze_ids(raw))

    def _ignored(self, listed: Mapping[str, str]) -> IgnoredData:
        """The ignored data, less what is `listed` already."""
        external = (file for file in self.earlier.values() if file.external and file.path not in listed)
        named = {file.path: file.sha256 for file in external if file.path in self.held_out.paths}
        ignored = IgnoredData(self.ledger, self.tree, OutsideGit(named, self.earlier_unnamed), besides=listed)
        ignored.forget_tracked(set(listed.values()))
        self.outside = OutsideGit(ignored.named, ignored.unnamed)
        return ignored

    def fresh(self, reason: str, settings: Mapping[str, str], **fields: Any) -> PreparedFreeze:
        files = digests(self.tree, self.data | self.system)
        ignored = self._ignored(files)
        if not self.data and not ignored.count:
            paths = ", ".join(self.held_out.paths)
            raise Refused(
                f'the set "{self.held_out.name}" matches no file ({paths}): `git add` it, or correct its paths'
            )
        if self.held_out.recipients:
            earlier = self.earlier_manifest.encrypted
            known = {self.earlier[p + AGE].sha256: file for p, file in earlier.items() if p + AGE in self.earlier}
            reader = SetReader(self.policy, self.held_out, self.tree, self.ledger.disk)
            refuse_plaintext(reader, besides=self.earlier)
            self.encrypted = describe_plaintexts(reader, {path: known.get(sha) for path, sha in files.items()})
            self.ledger.reader.plaintexts = self.encrypted  # The entry's reason is masked with the new digests.
        external: dict[str, str] = {}  # that a frozen manifest names
        followed: dict[str, str] = {}
        stale: set[str] = set()
        own = [Frozen(path, sha, self.held_out.freeze, False) for path, sha in files.items()]
        known_here = {*files, *ignored.named, *ignored.on_disk}
        elsewhere = PathSet(ignored.absent)
        comparison = Comparison(self.tree, self.ledger.disk, lambda p: p not in known_here and p not in elsewhere)
        for file, state, found in comparison.verify(own, Manifest([], ours=True)):
            if state not in ("skipped", "missing") and file.path not in self.policy.records:
                (external if file.external else followed)[file.path] = found or file.sha256
            if state not in ("skipped", "same", "absent"):
                stale.add(file.manifest)
        notes = [
            f"Note: {path} lists hashes that are out of date; what is there now was frozen." for path in sorted(stale)
        ]
        settings = {**self.earlier_manifest.settings, **settings}
        now, head = stamp(datetime.now(UTC)), self.ledger.repository.head
        named = ignored.named | external
        content = render_freeze(now, head, settings, files, named, ignored.unnamed, followed, self.encrypted)
        hashes = files | external | followed
        if dropped := [path for path in self.earlier if path not in hashes and self.tree.entry(path)]:
            notes.append(f"Note: no longer frozen, as neither `paths` nor `system` covers them: {listing(dropped)}")
        if settings != self.earlier_manifest.settings and self._has_earlier:
            fields["settings"] = settings
        return self._prepared(content, hashes, ignored, reason, notes, fields)

    @property
    def _has_earlier(self) -> bool:
        return bool(self.earlier or self.earlier_unnamed)

    def adopted(self, content: bytes, reason: str, **fields: Any) -> PreparedFreeze:
        """Raises Refused or FormatError unless the manifest is true of the tree."""
        path = self.held_out.freeze
        manifest = parse_manifest(content, path)
        listed = locate(manifest, path, self.tree, prefer_folder=False)
        if not listed and not manifest.unnamed:
            raise Refused(f"{path} lists no file with its hash")
        self.encrypted = manifest.encrypted
        verdicts = Comparison(self.tree, self.ledger.disk).verify(listed, manifest)
        verdicts = [verdict for verdict in verdicts if verdict.file.path not in self.policy.records]
        if wrong := [f"{v.file.path} ({v.state})" for v in verdicts if v.state not in ("same", "absent")]:
            raise Refused(f"{path} does not match what is staged: {listing(wrong)}")
        hashes = {verdict.file.path: verdict.file.sha256 for verdict in verdicts}
        files = digests(self.tree, {p: entry for p, entry in (self.data | self.system).items() if p not in hashes})
        ignored = self._ignored(hashes | files)
        if wrong := [pattern for pattern, frozen in manifest.unnamed.items() if ignored.unnamed.get(pattern) != frozen]:
            raise Refused(f"{path} does not match the ignored files in {listing(wrong)}")
        unnamed = {pattern: frozen for pattern, frozen in ignored.unnamed.items() if pattern not in manifest.unnamed}
        notes = [
            f"Adopted {path} as it is: {sum(v.state == 'same' for v in verdicts)} of {len(verdicts)} files verify."
        ]
        if omitted := [*files, *ignored.named, *unnamed]:
            notes.append(f"It omits {listing(omitted)}: their hashes are in the log's entry.")
        fields |= {"adopted": True, "files": files or None, "external": ignored.named or None}
        fields["unnamed"] = unnamed_fields(unnamed) or None
        return self._prepared(content, hashes | files, ignored, reason, notes, fields)

    def _prepared(
        self,
        content: bytes,
        hashes: dict[str, str],
        ignored: IgnoredData,
        reason: str,
        notes: list[str],
        fields: dict[str, Any],
    ) -> PreparedFreeze:
        def split(paths: list[str]) -> dict[str, list[str]]:
            data = [path for path in paths if path in self.held_out.paths]
            return {"data": data, "system": [path for path in paths if path not in self.held_out.paths]}

        counts = Counter({kind: len(paths) for kind, paths in split(list(hashes)).items()})
        counts["data"] += ignored.count
        frozen = " and ".join(plural(number, f"{kind} file") for kind, number in counts.items() if number)
        lines = [f'Froze "{self.held_out.name}": {frozen}.']
        if self._has_earlier and self.ledger.log().last_freeze:
            earlier = {path: file.sha256 for path, file in self.earlier.items()}
            before = _of_plaintexts(earlier, self.earlier_manifest.encrypted)
            after = _of_plaintexts(hashes | ignored.named | ignored.on_disk, self.encrypted)
            changed = split(ignored.changes(before, after))
            fields["changed"] = {kind: ignored.storable(paths)[:_MOST_NAMED] for kind, paths in changed.items()}
            if any(len(paths) > len(fields["changed"][kind]) for kind, paths in changed.items()):
                fields["changed_count"] = {kind: len(paths) for kind, paths in changed.items()}
            lines += [f"Changed {kind}: {listing(paths)}" for kind, paths in changed.items() if paths]
        if not self.ledger.log().last_freeze:
            fields["inherited"] = is_inherited(self.ledger)
        if self.ledger.repository.head and (fields.get("renew") or not self.ledger.log().last_freeze):
            notes.append(f"To check it against all earlier data and code: {self.ledger.command('audit')}")
        entry = self.ledger.entry("freeze", reason=reason, sha256=freeze_ids(content)[0], **fields)
        return PreparedFreeze(content, entry, lines + notes)


def _of_plaintexts(hashes: dict[str, str], encrypted: Mapping[str, EncryptedFile]) -> dict[str, str]:
    """Ciphertext differs each time, and that is no change to the data."""
    plain = {path: file.sha256 for path, file in encrypted.items()}
    return {path: sha for path, sha in hashes.items() if path.removesuffix(AGE) not in plain} | plain


def refuse_unstaged(ledger: Ledger, among: PathSet | None = None, besides: Collection[str] = ()) -> None:
    """Refuses unless what is staged is what the user sees on disk. `among` narrows which tracked files count."""
    held_out, index = ledger.held_out, ledger.repository.index
    frozen = PathSet([*held_out.paths, *held_out.system])
    edited, new = index.unstaged(), index.untracked(*frozen.roots)
    ours = {path for s in ledger.policy.sets.values() for path in (s.log, s.freeze, *s.quoted_in)}.union(besides)
    paths = [*(path for path in edited if among is None or path in among), *(path for path in new if path in frozen)]
    if unstaged := [
        p for p in dict.fromkeys(paths) if p not in ours and p not in held_out.results and not is_junk_file(p)
    ]:
        raise Refused(
            f"a freeze hashes what is staged, and these files have changes that are not: {listing(unstaged)}\n"
            "  fix: `git add` them, or set them aside with `git stash`"
        )


def freeze(ledger: Ledger, reason: str | None, *, adopt: bool, renew: bool, settings: Mapping[str, str]) -> list[str]:
    refuse_unstaged(ledger)
    return freeze_staged(ledger, reason, adopt=adopt, renew=renew, settings=settings)


def freeze_staged(
    ledger: Ledger, reason: str | None, *, adopt: bool = False, renew: bool, settings: Mapping[str, str]
) -> list[str]:
    repository, held_out = ledger.repository, ledger.held_out
    with ledger.lock():
        first = not ledger.log().last_freeze and (adopt or ledger.stored(held_out.freeze) is None)
        reason = (reason or "").strip() or ("first freeze" if first else None)
        reason = need_reason(reason, "Every freeze but the first")
        resolve_conflicts(repository, {held_out.log})
        if (ended := ledger.log().ended) and not renew:
            raise Refused(
                f'the set "{held_out.name}" is {ended}. With all-new cases: {ledger.command("freeze")} --renew'
            )
        freezer = Freezer(ledger, repository.index_tree(conflicts_allowed=True))
        for path, lines in missing_exceptions(repository, ledger.policy, freezer.tree).items():
            raise Refused(
                "git would store the log or the freeze in LFS or under git-crypt, where no check can read it\n"
                + "\n    ".join([f"  fix: add this to {path}, and `git add` it:", *lines])
            )
        fields: dict[str, Any] = {"renew": True, "replaces": _replaced(ledger)} if renew else {}
        before = ledger.disk.read(held_out.freeze)
        if adopt and before is None:
            raise Refused(f"there is no {held_out.freeze} to adopt; without --adopt, one is written")
        if adopt and before is not None:
            prepared = freezer.adopted(before, reason, **fields)
        else:
            prepared = freezer.fresh(reason, settings, **fields)
        if renew:
            refuse_old_cases(ledger, freezer.tree, freezer.encrypted, freezer.outside)
        with _staging(ledger, held_out.freeze, held_out.log) as staged:
            _write(ledger, prepared, before)
    counted = count(ledger.log(), ledger.evidence)
    warnings = contamination(ledger).warnings(held_out.name)
    warnings += [f"{counted.doubt.fact}: {counted.doubt.fix}"] if counted.doubt else []
    is_renewed = renew and counted.renewal and counted.renewal.freeze_id == prepared.entry["sha256"]
    return [
        *prepared.lines,
        *["The cases are all new, so the budget and the standing start afresh."] * bool(is_renewed),
        *(f"Warning: {warning}" for warning in warnings),
        f"Staged {', '.join(staged[:-1])} and {staged[-1]}: commit them with the files that changed.",
    ]


@contextmanager
def _staging(ledger: Ledger, *records: str) -> Iterator[list[str]]:
    """Stages the records, and each document whose block they change, unless it has unstaged edits of the user's."""
    documents = ledger.held_out.quoted_in if ledger.held_out.once else ()
    edited, staged = set(ledger.repository.index.unstaged() if documents else ()), list(records)
    yield staged
    ledger.stage(*records)
    ledger.refresh_if_locked()
    if documents:
        staged += [path for path in ledger.repository.index.unstaged() if path in documents and path not in edited]
        ledger.stage(*staged)


def _replaced(ledger: Ledger) -> str | None:
    """The committed freeze, for a renewal to quote. It lets a clone with no history compare the files' hashes."""
    held_out, head = ledger.held_out, ledger.repository.head_tree
    if outside_git(held_out, head).named.keys() - set(held_out.paths):
        return None  # It names ignored files, as freezes once did.
    raw = head.read(held_out.freeze)
    return decode_text(raw) if raw and len(raw) <= _LONGEST_QUOTED else None


def _write(ledger: Ledger, prepared: PreparedFreeze, before: bytes | None) -> None:
    path = ledger.held_out.freeze
    if prepared.content != before:
        ledger.disk.write(path, prepared.content)
    try:
        ledger.append(prepared.entry)
    except BaseException:
        if entry_line(prepared.entry) in ledger.log().lines:
            raise
        if before is None:
            os.unlink(ledger.repository.path(path))
        else:
            ledger.disk.write(path, before)
        raise


def thaw(ledger: Ledger, reason: str | None, *, data: bool) -> list[str]:
    reason = need_reason(reason, "A thaw")
    if ledger.stored(ledger.held_out.freeze) is None:
        raise Refused(f'the set "{ledger.held_out.name}" has never been frozen, so there is nothing to thaw')
    with _staging(ledger, ledger.held_out.log) as staged:
        ledger.append(ledger.entry("thaw", reason=reason, data=data or None))
    what = "the data and the system" if data else "the system, but not the data,"
    return [
        f'Thawed {what} of "{ledger.held_out.name}", and staged {listing(staged)}.',
        f'The set cannot be read until the next freeze: {ledger.command("freeze")} --reason "..."',
    ]
