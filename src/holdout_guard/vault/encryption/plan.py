"""Works out which files `encrypt` covers, and where it takes each one's plaintext from."""

import os
from collections.abc import Iterator

from holdout_guard.cases.parts import parts_of_cases
from holdout_guard.cases.search import FileSearch
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.check.draft import Draft
from holdout_guard.content.storage import Store
from holdout_guard.core.errors import Refused
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, BASELINE_FILE, POLICY_FILE
from holdout_guard.core.tree import Entry
from holdout_guard.git.disk import WorkFolder
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.plaintexts import opened


class EncryptionPlan:
    """The files that may hold a part of a case: in git, in the work tree, and in the folder of edits.

    `before` is the set as it is. `policy` and `held_out` are as they will be, with the new recipients.
    """

    def __init__(self, before: Ledger, public_keys: list[str], edit_folder: str | None) -> None:
        self.before = before
        self.disk = before.disk
        self.tree = before.reader.tree
        self.edit_folder = edit_folder

        draft = Draft(before.repository, self.tree, before.stored(POLICY_FILE), before.stored(BASELINE_FILE))
        if list(before.held_out.recipients) != public_keys:
            draft.put(("sets", before.held_out.name, "encrypted", "recipients"), public_keys)
        self.policy = draft.policy
        self.policy_content = draft.content
        self.held_out = self.policy.sets[before.held_out.name]

        self.stored = self._stored_parts()
        self.on_disk = self._parts_in(self.disk)
        self._edits = self.disk.at(os.path.realpath(edit_folder)) if edit_folder else None
        self.edited: list[str] = []
        if self._edits:
            self.edited = [path for path in self._parts_in(self._edits) if not path.endswith(AGE)]
        # These must leave the index and the work tree.
        self.readable = [path for path in dict.fromkeys([*self.stored, *self.on_disk]) if not path.endswith(AGE)]

    def _stored_parts(self) -> dict[str, Entry | None]:
        """Returns what is to be encrypted, of the files that git holds or the freeze lists."""
        reader = SetReader(self.policy, self.held_out, self.tree, self.disk)
        data = self.policy.data(self.held_out, self.tree)
        parts = {*reader.ciphertexts, *reader.readable_parts}
        rest = [
            (path, entry) for path, entry in data.items() if path not in parts and path not in self.held_out.runners
        ]
        if rest:  # A README may quote a case, and a script that writes the set may hold them all.
            search = FileSearch(self.before.reader.matcher, Store(self.tree, self.disk), PathSet())
            parts.update(searched.file for searched in search.run(rest) if any(searched.tally))
        return reader.files | {path: entry for path, entry in data.items() if path in parts}

    def _parts_in(self, disk: WorkFolder) -> list[str]:
        def read(path: str) -> bytes | None:
            return disk.read(path) or self.tree.read(path)

        found = {path for path in disk.walk(self.held_out.paths) if self.policy.is_data(self.held_out, path)}
        parts = {*parts_of_cases(self.held_out, found.union(self.stored), self.tree, read), *self.stored}
        parts.update(path for path in found if self.has_ciphertext(path))
        return [path for path in sorted(parts) if disk.size(path) is not None]

    def has_ciphertext(self, path: str) -> bool:
        return path + AGE in self.stored

    def plaintexts(self, *, renew: bool) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Yields each file as it was edited, or else as its ciphertext has it, or as git has it, or as the disk has.

        With `renew`, the edited files are the whole set.
        """
        if self._edits:
            for path in self.edited:
                yield path, self._edits.chunks(path)
            if renew:
                return
        for content in Store(self.tree, self.disk, decrypting=True).files(self._unedited_sources()):
            source, _ = content.source
            if content.gap and not source.endswith(AGE):
                raise Refused(f"{content.file} cannot be encrypted: {content.gap.cause}")
            yield content.file, opened(content)

    def _unedited_sources(self) -> Iterator[tuple[str, Entry | None]]:
        """Yields each file with its entry in git, or with None if only the disk has it."""
        sources: dict[str, Entry | None] = {path: entry for path, entry in self.stored.items() if entry}
        for path in self.readable:
            sources.setdefault(path, None)
        for path, entry in sources.items():
            if not self.has_ciphertext(path) and path.removesuffix(AGE) not in self.edited:
                yield path, entry
