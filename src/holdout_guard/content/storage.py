"""The one answer to "what is in this file?", wherever its content is kept and however it is packed.

A new kind of storage is one more branch of `Store._blob`.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import chain, islice
from typing import NamedTuple

from holdout_guard.content.archives import members
from holdout_guard.content.formats import dvc
from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.content.hashes import lfs_oid
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.paths import PathSet, folder_of, is_junk_file
from holdout_guard.core.policy import AGE
from holdout_guard.core.tree import Blob, Disk, Entry, Tree

Source = tuple[str, Entry | None]  # A file with no entry is one that git does not hold.
_GIT_CRYPT = b"\0GITCRYPT\0"
_NOT_HERE = "its content is kept outside git, and is not here"


class Origin(Enum):
    GIT = auto()
    STORE = auto()  # found by its hash, in LFS, DVC's cache or a submodule
    DISK = auto()  # it may change while git's entry stays the same
    DECRYPTED = auto()  # nothing that is made from its text may be stored


class Content(NamedTuple):
    source: Source  # what was asked for
    file: str  # the source, or a file that it points to
    path: str  # the file, or a member of it if it is an archive
    chunks: Iterator[bytes]  # decompressed, and empty if there is a gap
    origin: Origin
    gap: Gap | None = None
    sha256: str | None = None  # of the file, where a pointer says so


def is_pointer(path: str, start: bytes) -> bool:
    """Whether a file that starts with these bytes only stands for its content."""
    return path.endswith(".dvc") or start.startswith(_GIT_CRYPT) or lfs_oid(start) is not None


def unpacked(content: Content) -> Iterator[Content]:
    if content.gap:
        yield content
        return
    try:
        for path, chunks in members(content.file, content.chunks):
            if path == content.file or not (is_junk_file(path) or "/__MACOSX/" in path):
                yield content._replace(path=path, chunks=chunks)
    except FormatError as error:
        yield content._replace(chunks=iter(()), gap=Gap.of(error))


class Store:
    def __init__(self, tree: Tree, disk: Disk | None, *, current: bool = True, decrypting: bool = False) -> None:
        """Unless the files are `current`, a file on disk stands for a pointer only if its hash agrees.

        With `decrypting`, each FILE.age gives FILE. That is for an encrypted set's own files, and no others.
        """
        self._tree, self._disk, self._current, self._decrypting = tree, disk, current, decrypting

    def find(self, paths: PathSet) -> dict[str, Entry | None]:
        """What holds these paths: tracked files, ignored ones, and pointers or submodules above them."""
        ignored = dict.fromkeys(self._disk.ignored(paths) if self._disk else ())
        return {**ignored, **self._tree.select(paths), **self.holders(paths)}

    def holders(self, paths: PathSet) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for root in paths.roots:
            below = self._tree.under(root) if root not in paths else {}  # a glob does not match its files' pointers
            found |= {p: entry for p, entry in below.items() if p.endswith(".dvc") and p.removesuffix(".dvc") in paths}
            while root:
                if (entry := self._tree.entry(root)) and entry.is_submodule:
                    found[root] = entry
                elif entry := self._tree.entry(f"{root}.dvc"):
                    found[f"{root}.dvc"] = entry
                root = folder_of(root)
        return found

    def contents(self, sources: Iterable[Source], within: PathSet | None = None) -> Iterator[Content]:
        """Of what a pointer or submodule holds, only the part `within` the paths. Read each before the next."""
        for content in self.files(sources):
            is_whole = within is None or content.source[0] in within or content.file in within
            if is_whole or (content.gap and any(root.startswith(f"{content.file}/") for root in within.roots)):  # type: ignore[union-attr]
                yield from unpacked(content)

    def files(self, sources: Iterable[Source]) -> Iterator[Content]:
        """Each file as it is stored, still compressed. One that is both on disk and behind a pointer comes once."""
        sources = list(sources)
        loose = {path for path, entry in sources if entry is None}
        on_disk = {path for path in loose if self._disk and self._disk.size(path) is not None}
        for blob in self._tree.blobs((path, entry) for path, entry in sources if entry and not entry.is_symlink):
            for content in self._blob(blob):
                if content.file not in on_disk:
                    loose.discard(content.file)
                    yield self._plaintext(content) if self._decrypting and content.file.endswith(AGE) else content
        for path, entry in sources:
            if entry is None and path in loose:
                yield self._on_disk((path, None), path)
            elif entry and entry.is_submodule:
                yield from (content for content in self._submodule(path, entry) if content.file not in on_disk)

    def _blob(self, blob: Blob) -> Iterator[Content]:
        source, path, disk = (blob.path, blob.entry), blob.path, self._disk
        if path.endswith(".dvc"):
            yield from self._dvc(source, bytes(islice(chain.from_iterable(blob.chunks), dvc.LARGEST + 1)))
            return
        first = blob.read() if blob.size < 1024 else next(blob.chunks, b"")
        if oid := lfs_oid(first):
            chunks = disk.lfs_object(oid, path) if disk else None
            found = Content(source, path, path, chunks, Origin.STORE) if chunks else _absent(source, path)
            yield found._replace(sha256=oid)
        elif first.startswith(_GIT_CRYPT):
            yield self._decrypted(source, path, blob.entry)
        else:
            yield Content(source, path, path, chain([first], blob.chunks), Origin.GIT)

    def _plaintext(self, stored: Content) -> Content:
        path, keys = stored.file.removesuffix(AGE), self._disk and self._disk.keys
        content = Content(stored.source, path, path, iter(()), Origin.DECRYPTED, stored.gap)
        if stored.gap or not keys or not keys.are_given:
            return content._replace(gap=stored.gap or Gap(stored.file, GapKind.ENCRYPTED, "no key was given"))
        from holdout_guard.content.formats import age

        try:
            chunks = age.decrypted(stored.file, stored.chunks, keys.identities)
            return content._replace(chunks=chain([next(chunks)], chunks))
        except UsageError as error:
            if not isinstance(error, FormatError) or error.path != stored.file:  # The key itself is at fault.
                return content._replace(gap=Gap(stored.file, GapKind.ENCRYPTED, str(error)))
            kind = GapKind.ENCRYPTED if isinstance(error, age.WrongKey) else GapKind.UNREADABLE
            return content._replace(gap=Gap(stored.file, kind, error.cause))

    def _on_disk(self, source: Source, path: str) -> Content:
        if self._disk is None or self._disk.size(path) is None:
            return _absent(source, path)
        return Content(source, path, path, readable(path, self._disk.chunks), Origin.DISK)

    def _decrypted(self, source: Source, path: str, entry: Entry) -> Content:
        chunks = self._disk.smudged(path, entry) if self._disk else iter(())
        first = next(chunks, None)
        if first is None and self._current:  # An edit that is not staged has no blob in git yet.
            first = next(chunks := self._on_disk(source, path).chunks, None)
        if first is None or first.startswith(_GIT_CRYPT):
            return _absent(source, path, "it is under git-crypt, and this clone is locked")
        return Content(source, path, path, chain([first], chunks), Origin.DECRYPTED)

    def _submodule(self, path: str, entry: Entry) -> Iterator[Content]:
        opened = self._disk.submodule(path, entry.oid) if self._disk else None
        if opened is None:
            yield _absent((path, entry), path, "this submodule is not checked out here, at that commit")
            return
        for content in Store(*opened, current=self._current).files(opened[0].under("").items()):
            file, origin = f"{path}/{content.file}", Origin.STORE if content.origin is Origin.GIT else content.origin
            gap = content.gap and content.gap._replace(path=file)
            yield content._replace(source=(path, entry), file=file, path=file, origin=origin, gap=gap)

    def _dvc(self, source: Source, pointer: bytes) -> Iterator[Content]:
        outputs, fault = dvc.parse(source[0], pointer)
        for path, md5 in outputs:
            if files := dvc.folder_listing(self._disk, path, md5):
                yield from (self._dvc_file(source, name, inner) for name, inner in files)
            elif (
                self._current
                and self._disk
                and (names := self._disk.ignored(PathSet([f"{path}/"])))
                and names != [path]
            ):
                yield from (self._on_disk(source, name) for name in names)
            else:
                content = self._dvc_file(source, path, md5)
                yield _absent(source, path, fault) if fault and content.gap else content

    def _dvc_file(self, source: Source, path: str, md5: str) -> Content:
        if self._disk and (chunks := self._disk.dvc_object(md5, path)):
            return Content(source, path, path, chunks, Origin.STORE)
        if not self._current and dvc.md5_of(self._on_disk(source, path).chunks) != md5:
            return _absent(source, path)
        return self._on_disk(source, path)


def _absent(source: Source, path: str, cause: str = _NOT_HERE) -> Content:
    return Content(source, path, path, iter(()), Origin.STORE, Gap(path, GapKind.ABSENT, cause))


def readable(path: str, opener: Callable[[str], Iterator[bytes]]) -> Iterator[bytes]:
    try:
        yield from opener(path)
    except OSError as error:
        raise FormatError(path, None, f"cannot be read: {error.strerror}") from None
