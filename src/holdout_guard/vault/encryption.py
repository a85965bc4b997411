"""`encrypt`: replaces each file that may hold a part of a case with ciphertext.

No step can lose the set. Each ciphertext is written as a draft and staged, and the freeze decrypts what git has stored.
Only when that gives the plaintext's hash does the draft take its name and the plaintext go. A failure before then
takes everything back, and after a kill the same command finishes the work.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from holdout_guard.cases.copies import Copy, CopyScanner
from holdout_guard.cases.parts import parts_of_cases
from holdout_guard.cases.search import Search
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.check.draft import Draft
from holdout_guard.content.formats import age
from holdout_guard.content.hashes import hashed
from holdout_guard.content.storage import Store
from holdout_guard.content.text import appended, decode_text
from holdout_guard.core import keys
from holdout_guard.core.errors import CannotCheck, Refused, UsageError
from holdout_guard.core.files import new_file
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, BASELINE_FILE, POLICY_FILE
from holdout_guard.core.tree import Entry
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.disk import WorkFolder
from holdout_guard.git.transaction import Transaction
from holdout_guard.ledger.attributes import attribute_pattern
from holdout_guard.ledger.freezing import freeze_staged, refuse_unstaged
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.plaintexts import opened
from holdout_guard.owners.keeping import give_to_owners
from holdout_guard.vault.data import State, compared
from holdout_guard.vault.decrypted import is_in_repository
from holdout_guard.vault.edit_folder import EditFolder
from holdout_guard.vault.exposure import exposure_warnings

_ATTRIBUTES = ".gitattributes"


class Options(NamedTuple):
    recipients: Sequence[str]  # none: those of the policy
    reason: str | None
    folder: str | None  # that has the set's edited plaintext
    renew: bool


def encrypt(ledger: Ledger, options: Options) -> list[str]:
    held_out = ledger.held_out
    names = list(dict.fromkeys(" ".join(key.split()[:2]) for key in options.recipients or held_out.recipients))
    if not names:
        raise UsageError("say whose keys may open the set: --to RECIPIENT. `age-keygen -o FILE` makes a key")
    recipients = keys.recipients(names)
    _need_a_key_that_opens(ledger.disk, recipients)
    if options.folder and not held_out.recipients:
        raise Refused(f'"{held_out.name}" is not encrypted yet, so edit it in place and leave out --from')
    with ledger.lock():
        return _Encryption(ledger, options, names).run(recipients)


def _need_a_key_that_opens(disk: WorkFolder, recipients: list[Any]) -> None:
    why = "  why: no plaintext is removed until its ciphertext has been seen to open"
    if not disk.keys.are_given:
        raise UsageError(f"`encrypt` needs a recipient's key\n{why}\n  fix: add --identity FILE, or {keys.HOW_TO_GIVE}")
    try:
        next(age.decrypted("", iter([keys.pyrage().encrypt(b"", recipients)]), disk.keys.identities))
    except age.WrongKey:
        fix = "add your own public key to --to, or give a recipient's key with another --identity"
        raise Refused(f"your key is not that of any recipient\n{why}\n  fix: {fix}") from None


class _Encryption:
    def __init__(self, before: Ledger, options: Options, names: list[str]) -> None:
        self.before, self.options, self.repository, self.disk = before, options, before.repository, before.disk
        self.tree = before.reader.tree
        self.draft = Draft(self.repository, self.tree, before.stored(POLICY_FILE), before.stored(BASELINE_FILE))
        if list(before.held_out.recipients) != names:
            self.draft.put(("sets", before.held_out.name, "encrypted", "recipients"), names)
        self.policy = self.draft.policy
        self.held_out = self.policy.sets[before.held_out.name]
        self.stored = self._stored()
        self.on_disk = self._parts_in(self.disk)
        self.edits = self.disk.at(os.path.realpath(options.folder)) if options.folder else None
        self.edited = [path for path in self._parts_in(self.edits) if not path.endswith(AGE)] if self.edits else []

    def _stored(self) -> dict[str, Entry | None]:
        """What is to be encrypted, of the files that git holds or the freeze lists."""
        reader = SetReader(self.policy, self.held_out, self.tree, self.disk)
        data = self.policy.data(self.held_out, self.tree)
        parts = {*reader.ciphertexts, *reader.readable_parts}
        rest = [file for file in data.items() if file[0] not in parts and file[0] not in self.held_out.runners]
        if rest:  # A README may quote a case, and a script that writes the set may hold them all.
            search = Search(self.before.reader.matcher, Store(self.tree, self.disk), PathSet())
            parts.update(searched.file for searched in search.run(rest) if any(searched.tally))
        return reader.files | {path: entry for path, entry in data.items() if path in parts}

    def _parts_in(self, disk: WorkFolder) -> list[str]:
        def read(path: str) -> bytes | None:
            return disk.read(path) or self.tree.read(path)

        found = {path for path in disk.walk(self.held_out.paths) if self.policy.is_data(self.held_out, path)}
        parts = {*parts_of_cases(self.held_out, found.union(self.stored), self.tree, read), *self.stored}
        parts.update(path for path in found if path + AGE in self.stored)
        return [path for path in sorted(parts) if disk.size(path) is not None]

    def run(self, recipients: list[Any]) -> list[str]:
        repository, drafts = self.repository, self.repository.private_path("encrypting")
        self._refuse_what_cannot_be_encrypted()
        plain = [path for path in dict.fromkeys([*self.stored, *self.on_disk]) if not path.endswith(AGE)]
        with Transaction() as transaction, _emptied(drafts):
            hashes = {path: _encrypted(chunks, drafts, path, recipients) for path, chunks in self._sources(plain)}
            self._refuse_other_versions(plain, hashes)
            if folder := self.options.folder:
                edited = {path: hashes[path] for path in self.edited}
                EditFolder(self.before, folder).refuse_if_behind(edited, renew=self.options.renew)
            dropped = [path for path in self.stored if path.endswith(AGE) and path.removesuffix(AGE) not in hashes]
            records = self.held_out.log, self.held_out.freeze, *self.held_out.quoted_in
            transaction.keep(repository.index.path, *map(repository.path, records))
            for path, content in (settings := self._settings(list(hashes))).items():
                transaction.write(self.disk.writable_path(path), content)
            repository.index.stage(settings)
            repository.index.stage([path + AGE for path in hashes], source=drafts)
            repository.index.unstage([*plain, *dropped])
            repository.index.stage(give_to_owners(repository, self.policy, transaction))
            ledger = Ledger(repository, self.policy, self.held_out)
            said = freeze_staged(ledger, self._reason, renew=self.options.renew, settings={})
            if {path: file.sha256 for path, file in ledger.reader.plaintexts.items()} != hashes:
                raise CannotCheck("what git stored does not decrypt to the set, so nothing was changed")
            transaction.commit()
            for path in (path + AGE for path in hashes):
                os.makedirs(os.path.dirname(place := self.disk.writable_path(path)), exist_ok=True)
                shutil.move(os.path.join(drafts, *path.split("/")), place)
        for path in (path for path in (*plain, *dropped) if self.disk.size(path) is not None):
            os.unlink(self.disk.writable_path(path))
        if self.options.folder:
            with suppress(OSError):  # The folder may be read-only, and then holds no further edit.
                EditFolder(ledger, self.options.folder).note_version(is_first=False)
        repository.index.refresh()
        repository.cache.drop("cases")
        return [*self._summary(ledger, said[:-1]), "Everything is staged: commit it."]

    @property
    def _reason(self) -> str:
        return self.options.reason or ("new recipients" if self.before.held_out.recipients else "encrypted")

    def _refuse_what_cannot_be_encrypted(self) -> None:
        name, folder = self.held_out.name, self.options.folder
        for path, entry in self.stored.items():
            if path.endswith(".dvc") or (entry and (entry.is_submodule or entry.is_symlink)):
                raise Refused(f"{path} only points to its data. Put the files themselves in the set, and encrypt those")
        if folder and is_in_repository(self.repository, folder):
            raise Refused(f"{folder} is in the repository: give the folder that `decrypt` wrote to")
        if folder and not self.edited:
            raise Refused(f"{folder} has no file of the set. They lie under it by their paths, as `decrypt` left them")
        if not self.stored and not self.on_disk and not self.edited:
            raise Refused(f'the set "{name}" has no file of cases')
        for path in self.on_disk:
            self.disk.writable_path(path)
        self._refuse_to_publish_names()
        absent = {path for path in self.stored if self.disk.size(path) is None}
        own = {*(path for path in self.on_disk if not path.endswith(AGE)), *absent, POLICY_FILE}
        refuse_unstaged(self.before, PathSet([*self.held_out.paths, *self.held_out.system]), besides=own)

    def _refuse_to_publish_names(self) -> None:
        """A ciphertext has its plaintext's name, which for an ignored file may be a patient's id."""
        ignored = [path for path in self.disk.ignored(self.held_out.paths) if path in self.on_disk]
        ignored = [
            path for path in ignored if path + AGE not in self.stored and path not in self.held_out.paths.patterns
        ]
        if not ignored:
            return
        ignore_files = (path for path in self.tree.under("") if path.rpartition("/")[2] == ".gitignore")
        files = [self.held_out.freeze, *ignore_files, *self.tree.select(self.held_out.runners)]
        public = set(re.findall(r"[\w.+-]+", " ".join(decode_text(self.tree.read(path) or b"") for path in files)))
        if private := [path for path in ignored if path.rpartition("/")[2] not in public]:
            raise Refused(
                f"git ignores these files, and their ciphertexts would commit their names: {listing(private)}\n"
                "  why: a file's name can be private too, such as a patient's id\n"
                f"  fix: if the names may be seen, `git add --force` the files, and run this again before you commit.\n"
                f"       Otherwise pack them into one archive, and name that under `paths` in {POLICY_FILE}"
            )

    def _sources(self, plain: list[str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Each plaintext: as it was edited, or else as its ciphertext has it, or as git has it, or as the disk has."""
        yield from ((path, self.edits.chunks(path)) for path in self.edited if self.edits)
        if self.edits and self.options.renew:
            return
        stored = {path: entry for path, entry in self.stored.items() if entry and path + AGE not in self.stored}
        loose = {path: None for path in plain if path not in stored and path + AGE not in self.stored}
        sources = (file for file in (stored | loose).items() if file[0].removesuffix(AGE) not in self.edited)
        for content in Store(self.tree, self.disk, decrypting=True).files(sources):
            if content.gap and not content.source[0].endswith(AGE):
                raise Refused(f"{content.file} cannot be encrypted: {content.gap.cause}")
            yield content.file, opened(content)

    def _refuse_other_versions(self, plain: list[str], hashes: dict[str, str]) -> None:
        """A file on disk is about to be removed, so it must be the very one that was encrypted."""
        for path in plain:
            if compared(self.disk, path, hashes.get(path, "")) is State.DIFFERS:
                fix = "move it out of the repository" if path + AGE in self.stored else "`git add` it, or restore it"
                raise Refused(f"{path} differs from the version that would be encrypted, and would be lost: {fix}")

    def _settings(self, paths: list[str]) -> dict[str, bytes]:
        """Git must not convert line ends in a ciphertext, and one whose plaintext was in LFS goes there too."""
        index, raw = self.repository.index, self.before.stored(_ATTRIBUTES) or b""
        ciphertexts = [path + AGE for path in paths]
        lines = [f"*{AGE} -text"] * (set(index.attribute("text", ciphertexts).values()) != {"unset"})
        filters = index.attribute("filter", [*paths, *ciphertexts])
        large = [path + AGE for path in paths if filters[path] == "lfs" != filters[path + AGE]]
        lines += [f"{attribute_pattern(path)} filter=lfs diff=lfs merge=lfs" for path in large]
        is_pending = lines or _ATTRIBUTES in index.uncommitted(_ATTRIBUTES)
        return {POLICY_FILE: self.draft.content} | ({_ATTRIBUTES: appended(raw, lines)} if is_pending else {})

    def _summary(self, ledger: Ledger, said: list[str]) -> Iterator[str]:
        held_out, files, before = self.held_out, ledger.reader.plaintexts, self.before.held_out
        to = plural(len(held_out.recipients), "recipient")
        yield f'Encrypted {plural(len(files), "file")} of "{held_out.name}" to {to}, and saw each one open.'
        yield from said
        data = ledger.policy.data(held_out, ledger.reader.tree)
        if readable := [
            path for path in data if not path.endswith(AGE) and not path.rpartition("/")[2].startswith(".git")
        ]:
            yield f"Left readable, since they describe, load or score the set: {listing(readable, 20)}"
        if self.edits:
            yield f"Delete {self.options.folder} now: it still holds the plaintext."
            if kept := [path for path in files if path not in self.edited]:
                yield f"Kept as they were, since that folder lacks them: {listing(kept)}"
        digests = [digest for file in files.values() for digest in file.each_digest()]
        if not all(map(any, digests)) or not all(file.complete for file in files.values()):
            found = plural(sum(map(any, digests)), "case")
            yield f"Note: with no key, `copy` finds whole files and {found}. The others are too short, or too many."
        if set(before.recipients) - set(held_out.recipients):
            yield "Warning: a removed recipient's key still opens the earlier commits. Only new cases mend that."
        yield from (f"Warning: {warning}" for warning in exposure_warnings(ledger))
        beside = ledger.reader.tree.select(PathSet([*held_out.paths, *held_out.results]))
        if copies := [found.path for found in CopyScanner(ledger.reader).scan(beside) if isinstance(found, Copy)]:
            yield f"Warning: `check` fails until these files no longer hold its cases: {listing(copies)}"
        if not before.recipients:
            yield "Runners must now open the set's files under $HOLDOUT_GUARD_DATA, or through `read.files`."
            yield f"For `run`, {keys.HOW_TO_GIVE}."
            yield "Keep a spare copy of the key: with no key, the set is lost."


@contextmanager
def _emptied(folder: str) -> Iterator[None]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _encrypted(chunks: Iterator[bytes], drafts: str, path: str, recipients: list[Any]) -> str:
    """Writes the ciphertext under `drafts`, and returns the plaintext's hash."""
    found: list[str] = []
    with new_file(os.path.join(drafts, *f"{path}{AGE}".split("/"))) as file:
        age.encrypt(hashed(chunks, found.append), file, recipients)
    return "".join(found)
