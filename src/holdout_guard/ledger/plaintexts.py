"""Opens an encrypted set's files: to say in a freeze what they hold, and to check that they still hold it."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping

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
        self.fact, self.fix = fact, fix


def opened(content: Content) -> Iterator[bytes]:
    """The plaintext, or Unopened."""
    restore = "restore it from a commit in which it opens"
    if gap := content.gap:
        fixes = {GapKind.ENCRYPTED: HOW_TO_GIVE, GapKind.ABSENT: "fetch it, as with `git lfs pull`"}
        raise Unopened(f"{gap.path} cannot be decrypted: {gap.cause}", fixes.get(gap.kind, restore))
    try:
        yield from content.chunks
    except FormatError as error:
        raise Unopened(f"{error.path} cannot be decrypted: {error.cause}", restore) from None


def frozen_plaintexts(reader: SetReader) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each plaintext, which raises at its end unless it is the frozen one: anyone can encrypt to a public key."""
    for content in reader.store.files((reader.files | reader.ciphertexts).items()):

        def compare(found: str, path: str = content.file) -> None:
            if path not in reader.plaintexts or reader.plaintexts[path].sha256 != found:
                fix = "restore it and the freeze from a commit in which they agree"
                raise Unopened(f"{path}{AGE} does not hold the data that was frozen", fix)

        yield content.file, hashed(opened(content), compare)


def check_plaintexts(reader: SetReader) -> int:
    """Decrypts the whole set to nowhere, and returns its size."""
    return sum(len(chunk) for _, chunks in frozen_plaintexts(reader) for chunk in chunks)


def refuse_plaintext(reader: SetReader, besides: Collection[str]) -> None:
    """A part of a case that is among `besides` is frozen already, and must not stop a clone that has no key."""
    held_out = reader.held_out
    if plain := [path for path in reader.readable_parts if path in reader.files or path not in besides]:
        fix = f'{reader.policy.command("encrypt", held_out)} --reason "..."'
        raise Refused(f'"{held_out.name}" is encrypted, and these files are not: {listing(plain)}\n  fix: {fix}')


def describe_plaintexts(reader: SetReader, known: Mapping[str, EncryptedFile | None]) -> dict[str, EncryptedFile]:
    """Only a ciphertext that is not `known` is opened, so the system can be frozen again with no key."""
    from holdout_guard.cases.digests import MOST_CASES, described

    files = {path.removesuffix(AGE): file for path in reader.ciphertexts if (file := known.get(path))}
    room = MOST_CASES - sum(file.cases for file in files.values())
    for content in reader.store.files(file for file in sorted(reader.ciphertexts.items()) if not known.get(file[0])):
        hashes: list[str] = []
        chunks = hashed(opened(content), hashes.append)
        file = EncryptedFile("")
        if content.source[0] in reader.files:
            members = unpacked(content._replace(chunks=_kept_open(chunks), gap=None))
            cases = CaseReader(reader.held_out, members, len(reader.files), longest_document=_LONGEST_DOCUMENT)
            file = described(cases, reader.held_out, max(0, room))
        deque(chunks, maxlen=0)
        files[content.file], room = file._replace(sha256=hashes[0]), room - file.cases
    return files


def _kept_open(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A reader that stops early closes its generators, and the rest must still be hashed."""
    return iter(lambda: next(chunks, None), None)
