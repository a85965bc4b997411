"""Compares a tree, and data outside git, with the hashes that a freeze lists."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from holdout_guard.content.formats.gitignore import Ignores
from holdout_guard.content.hashes import cached_digests, digests, sha256, with_other_line_ends
from holdout_guard.core.errors import FormatError
from holdout_guard.core.paths import folder_of, is_junk_file, join
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.record.freeze import (
    EncryptedFile,
    Listed,
    Manifest,
    Unnamed,
    freeze_ids,
    is_all_in_git,
    may_be_manifest,
    parse_manifest,
    parse_unnamed,
)
from holdout_guard.record.log import Log, LogEntry
from holdout_guard.record.unnamed import stand_in

_LARGEST_FOLLOWED = 64 << 20


class Frozen(NamedTuple):
    path: str
    sha256: str
    manifest: str  # the file that lists it
    external: bool  # not expected in git


class OutsideGit(NamedTuple):
    """The set's files that its freeze lists and git does not hold."""

    named: Mapping[str, str]  # their hashes, by path
    unnamed: Mapping[str, Unnamed]


State = Literal["same", "differs", "line ends", "missing", "absent", "skipped"]


class Verdict(NamedTuple):
    file: Frozen
    state: State
    found: str = ""  # the hash that it has now


def locate(manifest: Manifest, path: str, tree: Tree, *, prefer_folder: bool) -> list[Frozen]:
    """A manifest's names as paths. They may start at the root or at its folder, and whichever finds more wins."""

    def place(base: str, item: Listed) -> str:
        exact = join(base, item.name)
        return exact if tree.entry(exact) else posixpath.normpath(exact.replace("\\", "/").strip()).lstrip("/")

    def hits(base: str) -> int:
        return sum(tree.entry(place(base, item)) is not None for item in manifest.listed)

    bases = [folder_of(path), ""] if prefer_folder else ["", folder_of(path)]
    if not folder_of(path) or any(item.name.startswith(f"{folder_of(path)}/") for item in manifest.listed):
        bases = [""] if manifest.ours else ["", folder_of(path)]
    if len(set(bases)) > 1:
        bases.sort(key=hits, reverse=True)
    located = []
    for item in manifest.listed:
        places = [place(base, item) for base in bases]
        present = next((place for place in places if tree.entry(place)), None)
        chosen = present or places[0]
        if (present or item.certain) and chosen != path and not is_junk_file(chosen):
            located.append(Frozen(chosen, item.sha256, path, item.external))
    return located


def supplement(log: Log, ids: tuple[str, str], log_path: str) -> list[Frozen]:
    """The hashes that an adopted manifest lacks. It is never edited, so the log entry that adopts it holds them."""
    return [
        Frozen(path, sha, log_path, external=key == "external")
        for entry in _latest_of(log, ids)
        for key in ("files", "external")
        for path, sha in entry.hashes(key).items()
    ]


def unnamed_files(manifest: Manifest, log: Log, ids: tuple[str, str]) -> dict[str, Unnamed]:
    """Those of the freeze, or of the entry that adopted it. If that is damaged, they count as not frozen."""
    unnamed = dict(manifest.unnamed)
    for entry in _latest_of(log, ids):
        with suppress(ValueError):
            unnamed |= parse_unnamed(entry.fields.get("unnamed"))
    return unnamed


def _latest_of(log: Log, ids: tuple[str, str]) -> list[LogEntry]:
    return [entry for entry in log.events("freeze") if entry.text("sha256") in ids][-1:]


def outside_git(held_out: HeldOutSet, tree: Tree) -> OutsideGit:
    raw = tree.read(held_out.freeze) or b""
    try:
        manifest = Manifest([]) if is_all_in_git(raw) else parse_manifest(raw, held_out.freeze)
    except FormatError:
        return OutsideGit({}, {})  # The `freeze` rule reports this.
    if manifest.ours:
        manifest = manifest._replace(listed=[item for item in manifest.listed if item.external])
    listed = locate(manifest, held_out.freeze, tree, prefer_folder=False)
    log, ids = Log.parse(tree.read(held_out.log)), freeze_ids(raw)
    listed += supplement(log, ids, held_out.log)
    named = {file.path: file.sha256 for file in listed if file.path in held_out.paths and not tree.entry(file.path)}
    unnamed = {
        pattern: files for pattern, files in unnamed_files(manifest, log, ids).items() if pattern in held_out.paths
    }
    return OutsideGit(named, unnamed)


def encrypted_files(held_out: HeldOutSet, tree: Tree) -> Mapping[str, EncryptedFile]:
    """What the freeze says of each plaintext, by its path."""
    if not held_out.recipients:
        return {}
    try:
        return parse_manifest(tree.read(held_out.freeze) or b"", held_out.freeze).encrypted
    except FormatError:
        return {}  # The `freeze` rule reports this.


def frozen_files(held_out: HeldOutSet, tree: Tree) -> list[Frozen]:
    """All that the set's freeze lists. If it cannot be read there is none, and the `freeze` rule says why."""
    raw = tree.read(held_out.freeze) or b""
    try:
        manifest = parse_manifest(raw, held_out.freeze)
    except FormatError:
        return []
    listed = locate(manifest, held_out.freeze, tree, prefer_folder=False)
    listed += [Frozen(path, file.sha256, held_out.freeze, False) for path, file in manifest.encrypted.items()]
    log, ids = Log.parse(tree.read(held_out.log)), freeze_ids(raw)
    for pattern, files in unnamed_files(manifest, log, ids).items():
        listed += [Frozen(stand_in(pattern, sha), sha, held_out.freeze, True) for sha in files.hashes]
    return listed + supplement(log, ids, held_out.log)


def system_differs(policy: Policy, held_out: HeldOutSet, tree: Tree) -> bool:
    """Whether the system under test, as far as git holds it, is no longer the frozen one."""
    if not held_out.system:
        return False
    frozen = [f for f in frozen_files(held_out, tree) if f.path in held_out.system and f.path not in held_out.paths]
    if frozen and policy.system(held_out, tree).keys() - {file.path for file in frozen}:
        return True
    return any(v.state not in ("same", "absent") for v in Comparison(tree, None).compare(frozen, strict=False))


def followed(tree: Tree, files: Mapping[str, Entry]) -> Iterator[tuple[str, list[Frozen]]]:
    """Those of the files that are hash manifests, each with what it lists."""
    candidates = [(path, entry) for path, entry in files.items() if may_be_manifest(path)]
    texts = [
        (blob.path, content)
        for blob in tree.blobs(candidates)
        if blob.size <= _LARGEST_FOLLOWED and re.search(rb"[0-9a-fA-F\0]{64}", content := blob.read())
    ]
    for path, content in texts:
        try:
            listed = locate(parse_manifest(content, path), path, tree, prefer_folder=True)
        except FormatError:
            continue  # It is not a manifest after all. Its own hash is still checked.
        if listed:
            yield path, listed


class Comparison:
    """Checks listed files against a tree, and against the disk for data that git does not hold."""

    def __init__(
        self, tree: Tree, disk: Disk | None, wanted: Callable[[str], bool] = lambda path: True, *, quick: bool = False
    ) -> None:
        """With `quick`, the hashes of blobs may come from the cache."""
        self._tree, self._disk, self._wanted = tree, disk, wanted
        self._digests = cached_digests if quick else digests
        self._ignores = Ignores(tree)

    def verify(self, files: list[Frozen], manifest: Manifest) -> list[Verdict]:
        """Also follows each listed manifest that is itself intact, to any depth."""
        verdicts: list[Verdict] = []
        seen: set[str] = set()
        strict = manifest.ours
        while files:
            level = self.compare(files, strict=strict)
            verdicts += level
            if manifest.complete:
                break
            intact = {v.file.path for v in level if v.state in ("same", "skipped")} - seen
            seen |= intact
            entries = {path: e for path in sorted(intact) if may_be_manifest(path) and (e := self._tree.entry(path))}
            files, strict = [file for _, listed in followed(self._tree, entries) for file in listed], False
        return verdicts

    def compare(self, files: list[Frozen], *, strict: bool) -> list[Verdict]:
        """With `strict`, only a file marked external may be outside git; otherwise any ignored one may."""
        stored = {f.path: entry for f in files if self._wanted(f.path) and (entry := self._tree.entry(f.path))}
        hashes = self._digests(self._tree, stored)
        differing = {f.path: stored[f.path] for f in files if hashes.get(f.path, f.sha256) != f.sha256}
        variants = {blob.path: with_other_line_ends(blob.chunks) for blob in self._tree.blobs(differing.items())}
        verdicts = []
        for file in files:
            if not self._wanted(file.path):
                verdicts.append(Verdict(file, "skipped"))
            elif file.path in hashes:
                verdicts.append(_verdict(file, hashes[file.path], variants.get(file.path, ())))
            elif file.external or (not strict and file.path in self._ignores):
                verdicts.append(self._on_disk(file._replace(external=True)))
            else:
                verdicts.append(Verdict(file, "missing"))
        return verdicts

    def _on_disk(self, file: Frozen) -> Verdict:
        if self._disk is None or file.path.startswith("../") or self._disk.size(file.path) is None:
            return Verdict(file, "absent")
        found = sha256(self._disk.chunks(file.path))
        return _verdict(file, found, () if found == file.sha256 else with_other_line_ends(self._disk.chunks(file.path)))


def _verdict(file: Frozen, found: str, variants: Iterable[str]) -> Verdict:
    if found == file.sha256:
        return Verdict(file, "same", found)
    return Verdict(file, "line ends" if file.sha256 in variants else "differs", found)
