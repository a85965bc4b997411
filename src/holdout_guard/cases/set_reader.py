"""One set in one tree: its files, its cases, and their cached index."""

import hashlib
import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property

from holdout_guard.cases.fingerprints import fingerprint
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.matcher import Matcher
from holdout_guard.cases.reader import Case, CaseReader, set_files
from holdout_guard.content.gaps import Gap, GapKind, until_broken
from holdout_guard.content.hashes import cached_digests
from holdout_guard.content.storage import Origin, Store
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, HeldOutSet, Policy
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.record.freeze import EncryptedFile
from holdout_guard.record.unnamed import by_pattern, data_outside_git, stand_in
from holdout_guard.record.verify import OutsideGit, encrypted_files, outside_git


class SetReader:
    def __init__(
        self,
        policy: Policy,
        held_out: HeldOutSet,
        tree: Tree,
        disk: Disk | None,
        *,
        survey: bool = False,
        most_decrypted: float = math.inf,
    ) -> None:
        """With `survey`, ignored files on disk count even before a freeze lists them.

        An encrypted set of more than `most_decrypted` bytes is indexed by its digests, even where there is a key.
        """
        self.policy, self.held_out, self.tree, self.disk, self.cache = policy, held_out, tree, disk, tree.cache
        self.store = Store(tree, disk, decrypting=bool(held_out.recipients))
        self._survey, self._most_decrypted = survey, most_decrypted

    @cached_property
    def outside(self) -> OutsideGit:
        return outside_git(self.held_out, self.tree)

    @cached_property
    def files(self) -> dict[str, Entry | None]:
        """The files of cases. One of the policy's paths stands for those under it that are unnamed and absent."""
        named, unnamed = self.outside
        external = list(named)
        if self._survey:
            external += self._on_disk
        for pattern, present in self.unnamed_on_disk.items():
            external += present
            if len(present) < len(unnamed[pattern].hashes) and not self._are_in_git(unnamed[pattern].cases):
                external.append(pattern)
        files = set_files(self.policy, self.held_out, self.tree, external)
        return {**files, **self.store.holders(self.held_out.paths)} if external or not files else files

    def _are_in_git(self, hashes: Collection[str]) -> bool:
        """Files that were ignored when they were frozen may have been added since."""
        return set(hashes) <= set(cached_digests(self.tree, self.policy.data(self.held_out, self.tree)).values())

    @cached_property
    def _on_disk(self) -> list[str]:
        return data_outside_git(self.policy, self.held_out, self.tree, self.disk)

    @cached_property
    def unnamed_on_disk(self) -> dict[str, list[str]]:
        """The files that may be the freeze's unnamed ones, by the policy's path that covers them."""
        named, unnamed = self.outside
        return by_pattern((path for path in self._on_disk if path not in named), unnamed) if unnamed else {}

    @cached_property
    def ciphertexts(self) -> dict[str, Entry]:
        """Of an encrypted set. Besides its files of cases, they hold its other parts, such as solutions."""
        data = self.policy.data(self.held_out, self.tree) if self.held_out.recipients else {}
        return {path: entry for path, entry in data.items() if path.endswith(AGE)}

    @cached_property
    def plaintexts(self) -> Mapping[str, EncryptedFile]:
        """What the freeze says of each ciphertext's content, by the plaintext's path."""
        frozen = encrypted_files(self.held_out, self.tree)
        return {path: frozen[path] for stored in self.ciphertexts if (path := stored.removesuffix(AGE)) in frozen}

    @property
    def encrypted(self) -> Mapping[str, EncryptedFile]:
        """Those of the plaintexts that are files of cases."""
        plaintexts = self.plaintexts
        return {path: plaintexts[path] for stored in self.files if (path := stored.removesuffix(AGE)) in plaintexts}

    @cached_property
    def readable_parts(self) -> list[str]:
        """Of an encrypted set, the files in git that may hold a part of a case, and are not encrypted."""
        if not self.held_out.recipients:
            return []
        from holdout_guard.cases.parts import parts_of_cases

        stored = self.policy.data(self.held_out, self.tree)
        parts = parts_of_cases(self.held_out, {*stored, *self.files}, self.tree, self.tree.read)
        return [path for path in parts if path in stored and not path.endswith(AGE)]

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each file of cases. For one that is encrypted or outside git, that is what the freeze says."""
        plain = {path: file.sha256 for path, file in self.encrypted.items()}
        stored = {path: e for path, e in self.files.items() if e and path.removesuffix(AGE) not in plain}
        hashes = cached_digests(self.tree, stored)
        named = {path: sha for path, sha in self.outside.named.items() if path in self.files}
        unnamed = {stand_in(path, sha): sha for path, files in self.outside.unnamed.items() for sha in files.cases}
        return hashes | named | unnamed | plain

    def _case_reader(self) -> CaseReader:
        contents = self.store.contents(self.files.items(), self.held_out.paths)
        return CaseReader(self.held_out, contents, len(self.files))

    def cases(self) -> Iterator[Case]:
        return self._case_reader().cases()

    def former_fingerprints(self, among: Collection[int]) -> dict[int, set[str]]:
        """What a waiver of format version 1 may call these cases, where its files were cut into cases differently."""
        hashed = cache(lambda text: fingerprint([text]).hex())
        cases = enumerate(() if self.shut else self.cases())
        former = {number: set(map(hashed, case.former)) for number, case in cases if number in among}
        return {number: former.get(number, set()) for number in among}

    @cached_property
    def key(self) -> str:
        """The index's name in the cache, which changes with anything that the index is made from."""
        held_out, disk, cases = self.held_out, self.disk, self.held_out.cases
        files, on_disk, pointed = self._listing()
        if disk and pointed:
            on_disk += [path for path in disk.walk(PathSet(pointed)) if self.policy.is_data(held_out, path)]
        stamps = files, list(map(disk.stamp, on_disk)) if disk else None
        return hashlib.sha256(ascii((cases.text, cases.key, cases.label, held_out.paths, stamps)).encode()).hexdigest()

    def _listing(self) -> list[list[str]]:
        """A digest of the files, those that git does not hold, and the paths under which others may lie on disk."""

        def listed() -> list[list[str]]:
            on_disk = [path for path, entry in self.files.items() if not entry]
            pointed = [path.removesuffix(".dvc") for path in self.files if path.endswith(".dvc")]
            return [
                [hashlib.sha256(ascii(self.files).encode()).hexdigest()],
                on_disk,
                [*pointed, *self.outside.unnamed],
            ]

        if self._survey:
            return listed()
        held_out, holders = self.held_out, self.store.holders(PathSet(self.held_out.paths.roots))
        records = self.tree.entry(held_out.freeze), self.tree.entry(held_out.log)
        question = "files", held_out.runners, bool(held_out.recipients), records, holders
        return self.policy.data_summary(held_out, self.tree, question, listed)

    @cached_property
    def matcher(self) -> Matcher:
        if self.shut:
            from holdout_guard.cases.keyless import KeylessMatcher

            return KeylessMatcher(self.index, self.encrypted)
        return Matcher(self.index)

    @cached_property
    def shut(self) -> Gap | None:
        """Why an encrypted set can be known only by its digests here."""
        files = self.files.items() if self.held_out.recipients else ()
        if not (ciphertexts := [(path, entry) for path, entry in files if entry and path.endswith(AGE)]):
            return None
        if not self.disk or not self.disk.keys.are_given:
            return Gap(ciphertexts[0][0], GapKind.ENCRYPTED, "no key was given")
        size, is_limited = 0, self._most_decrypted < math.inf
        for content in self.store.files(ciphertexts if is_limited else ciphertexts[:1]):
            if content.gap:
                return content.gap._replace(kind=GapKind.ENCRYPTED)
            for chunk in until_broken(content.chunks, []) if is_limited else ():
                if (size := size + len(chunk)) > self._most_decrypted:
                    return Gap(content.source[0], GapKind.ENCRYPTED, "it is too large to be indexed for this")
        return None

    @cached_property
    def index(self) -> CaseIndex:
        may_be_cached = self._may_be_cached()
        if self.shut:
            from holdout_guard.cases.keyless import keyless_index

            return keyless_index(self.encrypted, [self.shut])
        stored = self.cache.get("cases", self.key) if may_be_cached else None
        if stored and not self._more_can_be_read(index := CaseIndex(stored)):
            return index
        from holdout_guard.cases.matching.build import build_index

        reader, names = self._case_reader(), {path: file.fingerprints() for path, file in self.encrypted.items()}
        built = build_index(reader, self.held_out.cases.key, names)
        if may_be_cached and Origin.DECRYPTED not in reader.origins:
            self.cache.put("cases", self.key, built)
        return CaseIndex(built)

    def _may_be_cached(self) -> bool:
        """With a dictionary, common words can be read back from an index.

        So once a clone has seen a set encrypted, it keeps no index of it, not even of a commit from before.
        """
        mark = hashlib.sha256(ascii(self.held_out.log).encode()).hexdigest()
        is_marked = self.cache.get("encrypted", mark) is not None
        if self.held_out.recipients and not is_marked:
            self.cache.drop("cases")
            self.cache.put("encrypted", mark, b"")
        return not is_marked and not self.held_out.recipients

    def _more_can_be_read(self, index: CaseIndex) -> bool:
        """Content may have been fetched or unlocked, or an extra installed, since the index was made."""
        if any(gap.kind is GapKind.NEEDS_EXTRA for gap in index.gaps):
            from importlib.util import find_spec

            if find_spec("pyarrow"):
                return True
        absent = {gap.path for gap in index.gaps if gap.kind is GapKind.ABSENT}
        waiting = ((path, self.files[path]) for path in dict.fromkeys(index.waiting))
        return bool(absent - {content.file for content in self.store.files(waiting) if content.gap})
