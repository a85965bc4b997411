"""Opens an encrypted set's files: to say in a freeze what they hold, and to check that they still hold it."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from holdout_guard.cases.reader import CaseReader
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.gaps import GapKind
from holdout_guard.content.hashes import hashed
from holdout_guard.content.storage import Content, unpacked
from holdout_guard.core.errors import FormatError, Refused
from holdout_guard.core.keys import HOW_TO_GIVE
from holdout_guard.core.policy import AGE
from holdout_guard.core.wording import listing
from holdout_guard.record.freeze import EncryptedFile

_LONGEST_DOCUMENT = 4 << 20  # characters. A longer text file gets no digests.


class Unopened(Refused):
    """A file of the set does not give its plaintext."""

    def __init__(self, fact: str, fix: str) -> None:
        super().__init__(f"{fact}\n  fix: {fix}")
        self.fact = fact
        self.fix = fix


def opened(content: Content) -> Iterator[bytes]:
    """Yields a file's plaintext, or raises Unopened."""
    restore = "restore it from a commit in which it opens"
    if gap := content.gap:
        fixes = {GapKind.ENCRYPTED: HOW_TO_GIVE, GapKind.ABSENT: "fetch it, as with `git lfs pull`"}
        raise Unopened(f"{gap.path} cannot be decrypted: {gap.cause}", fixes.get(gap.kind, restore))
    try:
        yield from content.chunks
    except FormatError as error:
        raise Unopened(f"{error.path} cannot be decrypted: {error.cause}", restore) from None


def frozen_plaintexts(reader: SetReader) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yields each plaintext, which raises at its end unless it is the frozen one.

    That it opens proves nothing, since anyone can encrypt to a public key.
    """
    for content in reader.store.files((reader.files | reader.ciphertexts).items()):
        yield content.file, hashed(opened(content), partial(_refuse_unless_frozen, reader, content.file))


def _refuse_unless_frozen(reader: SetReader, path: str, sha256: str) -> None:
    if path not in reader.plaintexts or reader.plaintexts[path].sha256 != sha256:
        fix = "restore it and the freeze from a commit in which they agree"
        raise Unopened(f"{path}{AGE} does not hold the data that was frozen", fix)


def check_plaintexts(reader: SetReader) -> int:
    """Decrypts the whole set to nowhere, and returns its size."""
    return sum(len(chunk) for _, chunks in frozen_plaintexts(reader) for chunk in chunks)


def refuse_plaintext(reader: SetReader, besides: Collection[str]) -> None:
    """Refuses if a part of an encrypted set's cases is not encrypted.

    One that is among `besides`, and is no file of cases, is frozen already and must not stop a clone that has no key.
    """
    held_out = reader.held_out
    if plain := [path for path in reader.readable_parts if path in reader.files or path not in besides]:
        fix = f'{reader.policy.command("encrypt", held_out)} --reason "..."'
        raise Refused(f'"{held_out.name}" is encrypted, and these files are not: {listing(plain)}\n  fix: {fix}')


def describe_plaintexts(reader: SetReader, known: Mapping[str, EncryptedFile | None]) -> dict[str, EncryptedFile]:
    """Returns what a freeze says of each plaintext, by its path.

    Only a ciphertext that is not `known` is opened, so the system can be frozen again with no key.
    """
    from holdout_guard.cases.digests import MOST_CASES

    files = {}
    unknown = []
    for path, entry in sorted(reader.ciphertexts.items()):
        if file := known.get(path):
            files[path.removesuffix(AGE)] = file
        else:
            unknown.append((path, entry))
    room = MOST_CASES - sum(file.cases for file in files.values())
    for content in reader.store.files(unknown):
        files[content.file] = _describe(reader, content, max(0, room))
        room -= files[content.file].cases
    return files


def _describe(reader: SetReader, content: Content, most_cases: int) -> EncryptedFile:
    """Hashes a plaintext and, if it is a file of cases, makes their digests in the same pass."""
    from holdout_guard.cases.digests import described

    hashes: list[str] = []
    chunks = hashed(opened(content), hashes.append)
    stored_path, _ = content.source
    file = EncryptedFile("")
    if stored_path in reader.files:
        members = unpacked(content._replace(chunks=_kept_open(chunks), gap=None))
        cases = CaseReader(
            reader.held_out,
            members,
            len(reader.files),
            reader.parallel_arrays,
            reader.picture_labels,
            longest_document=_LONGEST_DOCUMENT,
        )
        file = described(cases, reader.held_out, most_cases)
    deque(chunks, maxlen=0)  # The hash comes only after the last chunk.
    return file._replace(sha256=hashes[0])


def _kept_open(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Returns an iterator that cannot be closed. A reader that stops early closes its own, but all must be hashed."""
    return iter(lambda: next(chunks, None), None)
