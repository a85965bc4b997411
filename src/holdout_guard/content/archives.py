"""Opens compressed files and archives as streams, and refuses those that expand without limit."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import chain
from typing import IO, TYPE_CHECKING, Any
from zlib import crc32

from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import CHUNK

if TYPE_CHECKING:
    import zipfile

FREE_BYTES, MOST_RATIO = 32 << 20, 200  # A file may expand to 32 MiB plus 200 times its own size.
_DEEPEST = 3  # archives inside archives
_SIP = 1 << 14  # Compressed bytes are counted in steps this small, so that a bomb is noticed early.
# By the bytes that a file starts with: the format's name, and the module whose `open` reads and writes it.
_COMPRESSIONS = {
    b"\x1f\x8b\x08": ("gzip", "gzip"),
    b"\x28\xb5\x2f\xfd": ("zstd", "zstandard"),
    b"\x50\x2a\x4d\x18": ("zstd", "zstandard"),
    b"\xfd7zXZ\0": ("xz", "lzma"),
    **{b"BZh%d1AY&SY" % level: ("bzip2", "bz2") for level in range(1, 10)},
}
_ZIP_ZSTD = 93
_MARKS = tuple(_COMPRESSIONS)
_SUFFIXES = (".gz", ".zst", ".zstd", ".xz", ".bz2")


def plain_name(path: str) -> str:
    """The name less the ending that says how it is compressed."""
    return path.rpartition(".")[0] if path.lower().endswith(_SUFFIXES) else path


def is_archive(path: str) -> bool:
    return plain_name(path).lower().endswith((".zip", ".tar", ".tgz"))


def compression_of(start: bytes) -> tuple[str, str] | None:
    return (
        next(found for mark, found in _COMPRESSIONS.items() if start.startswith(mark))
        if start.startswith(_MARKS)
        else None
    )


class ChunkReader(io.RawIOBase):
    """A stream of chunks as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            if (chunk := next(self._chunks, None)) is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


@contextmanager
def seekable(chunks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    """For formats that are read from their end. The file has no name, and is on disk only if it is large."""
    import tempfile

    with tempfile.SpooledTemporaryFile(64 << 20) as file:
        for chunk in chunks:
            file.write(chunk)
        file.seek(0)
        yield file


class Allowance:
    """How far one file, with all that is packed inside it, may still expand."""

    def __init__(self, path: str) -> None:
        self._path, self._left = path, FREE_BYTES

    def earning(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            for at in range(0, len(chunk), _SIP):
                self._left += MOST_RATIO * len(sip := chunk[at : at + _SIP])
                yield sip

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            limit = f"{FREE_BYTES >> 20} MiB plus {MOST_RATIO} times its size"
            raise FormatError(self._path, None, f"it expands past the limit of {limit}: unpack it yourself")


def decompressed(path: str, chunks: Iterator[bytes], allowance: Allowance | None = None) -> Iterator[bytes]:
    """The content itself, whether or not it is compressed. Its first bytes decide, and not its name."""
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if (compression := compression_of(first)) is None:
        yield from chunks
        return
    if allowance is None:
        allowance = Allowance(path)
        chunks = allowance.earning(chunks)
    name, module = compression
    pieces = _zstd(chunks) if name == "zstd" else _inflated(module, chunks)
    for piece in _checked(path, name, pieces):
        allowance.spend(len(piece))
        yield piece


def _inflated(module: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    with import_module(module).open(io.BufferedReader(ChunkReader(chunks)), "rb") as file:
        yield from iter(partial(file.read1, CHUNK), b"")


def _zstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The library's own file reader takes a file that was cut short for a whole one."""
    from zstandard import ZstdDecompressor

    decompressor, frame = ZstdDecompressor(max_window_size=1 << 31), None
    for chunk in chunks:
        for at in range(0, len(chunk), 1024):  # One call cannot be capped, and 1 KiB gives at most 32 MiB.
            rest = chunk[at : at + 1024]
            while rest:
                frame = frame or decompressor.decompressobj()
                yield frame.decompress(rest)
                frame, rest = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame:
        raise EOFError


def _checked(path: str, name: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Joins small pieces. Each library has errors of its own for damage, and none has a common base."""
    held = bytearray()
    try:
        for piece in pieces:
            held += piece
            if len(held) >= CHUNK:
                yield bytes(held)
                held.clear()
    except (FormatError, MemoryError, ImportError):
        raise
    except Exception:
        yield bytes(held)
        raise FormatError(path, None, f"is not a whole {name} file") from None
    yield bytes(held)


def members(
    path: str, chunks: Iterator[bytes], allowance: Allowance | None = None, depth: int = 0
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """The file itself or, for an archive, each file in it as `ARCHIVE/NAME`. Read each before asking for the next."""
    if not is_archive(path):
        yield path, decompressed(path, chunks, allowance)
        return
    if depth >= _DEEPEST:
        raise FormatError(path, None, f"archives are nested more than {_DEEPEST} deep")
    if allowance is None:
        allowance = Allowance(path)
        chunks = allowance.earning(chunks)
    chunks = decompressed(path, chunks, allowance)
    inside = _zip(path, chunks, allowance) if plain_name(path).lower().endswith(".zip") else _tar(path, chunks)
    for name, content in inside:
        yield from members(f"{path}/{name}", content, allowance, depth + 1)


def _zip(path: str, chunks: Iterator[bytes], allowance: Allowance) -> Iterator[tuple[str, Iterator[bytes]]]:
    with seekable(chunks) as file:
        archive = _opened_zip(path, file)
        allowance.spend(sum(member.file_size for member in archive.infolist()))  # None is read past its stated size.
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                name = f"{path}/{member.filename}"
                yield member.filename, _checked(name, "zip", _unzipped(name, file, archive, member))


@contextmanager
def zip_members(path: str) -> Iterator[Callable[[str], Iterator[bytes] | None]]:
    """Opens a zip on disk, and gives a function that reads one member by its name."""
    with open(path, "rb") as file:
        archive = _opened_zip(path, file)

        def member(name: str) -> Iterator[bytes] | None:
            if (found := archive.NameToInfo.get(name)) is None:
                return None
            Allowance(path).spend(found.file_size - MOST_RATIO * found.compress_size)
            return _checked(f"{path}/{name}", "zip", _unzipped(f"{path}/{name}", file, archive, found))

        yield member


def _opened_zip(path: str, file: IO[bytes]) -> "zipfile.ZipFile":
    import zipfile

    try:
        return zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        raise FormatError(path, None, "is not a whole zip file") from None


def _unzipped(name: str, file: IO[bytes], archive: "zipfile.ZipFile", member: "zipfile.ZipInfo") -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise FormatError(name, None, "is protected by a password")
    if member.compress_type != _ZIP_ZSTD:
        with archive.open(member) as content:
            yield from iter(partial(content.read, CHUNK), b"")
        return
    # `zipfile` knows zstd only from Python 3.14. The data follows a header that ends with two lengths.
    file.seek(member.header_offset + 26)
    file.seek(sum(int.from_bytes(file.read(2), "little") for _ in range(2)), io.SEEK_CUR)
    size, checksum, packed = 0, 0, member.compress_size
    for piece in _zstd(file.read(min(CHUNK, packed - at)) for at in range(0, packed, CHUNK)):
        size, checksum = size + len(piece), crc32(piece, checksum)
        if size > member.file_size:
            break
        yield piece
    if (size, checksum) != (member.file_size, member.CRC):
        raise EOFError


def _tar(path: str, chunks: Iterator[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    import tarfile

    try:
        with tarfile.open(fileobj=io.BufferedReader(ChunkReader(chunks)), mode="r|") as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    if member.issparse():
                        Allowance(path).spend(member.size)
                    yield member.name.removeprefix("./"), _checked(path, "tar", iter(partial(file.read, CHUNK), b""))
    except tarfile.TarError:
        raise FormatError(path, None, "is not a whole tar file") from None
