"""Streams content through age. All the cryptography is pyrage's."""

import errno
import io
from collections.abc import Iterator, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from holdout_guard.content.archives import ChunkReader
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import CHUNK
from holdout_guard.core.keys import pyrage


class WrongKey(FormatError):
    """None of the keys opens the file."""


def encrypt(chunks: Iterator[bytes], target: IO[bytes], recipients: Sequence[Any]) -> None:
    """Writes the chunks to `target`, encrypted.

    pyrage loses an error in its last write, so the caller must decrypt what was stored before trusting it.
    """
    age = pyrage()
    source = _Source(chunks)
    try:
        age.encrypt_io(io.BufferedReader(source, CHUNK), target, list(recipients))
    except (age.EncryptError, OSError) as error:
        raise source.failure or OSError(errno.EIO, f"cannot be written: {error}") from None


def decrypted(path: str, chunks: Iterator[bytes], identities: Sequence[Any]) -> Iterator[bytes]:
    """Yields the plaintext.

    pyrage pushes its output, so it runs in a thread. The two take turns, and `chunks` is never read ahead.
    """
    age = pyrage()
    source = _Source(chunks)
    handover = _Handover()

    def work() -> None:
        try:
            age.decrypt_io(io.BufferedReader(source, CHUNK), handover, list(identities))
            handover.given.put(None)
        except BaseException as error:
            handover.given.put(error)

    Thread(target=work, daemon=True).start()
    try:
        given = handover.given.get()
        while isinstance(given, bytes):
            yield given
            handover.wanted.put(True)
            given = handover.given.get()
    finally:
        handover.wanted.put(False)
    if source.failure:
        raise source.failure
    if isinstance(given, age.DecryptError) and "matching key" in str(given):
        raise WrongKey(path, None, "your key does not open it")
    if given:
        raise FormatError(path, None, "it is damaged, or was not written by age")
    yield bytes(handover.held)


class _Source(ChunkReader):
    """Keeps an error of the chunks' own, which pyrage would report as damage."""

    failure: BaseException | None = None

    def readinto(self, buffer: Any) -> int:
        try:
            return super().readinto(buffer)
        except BaseException as error:
            self.failure = error
            raise


class _Handover:
    """The file that pyrage writes to. It hands over one chunk, and waits to hear whether another is wanted.

    The last thing given is None, or the error that stopped pyrage.
    """

    def __init__(self) -> None:
        self.given: SimpleQueue[bytes | BaseException | None] = SimpleQueue()
        self.wanted: SimpleQueue[bool] = SimpleQueue()
        self.held = bytearray()
        self._is_wanted = True

    def write(self, data: bytes) -> int:
        self.held += data
        if len(self.held) >= CHUNK and self._is_wanted:
            self.given.put(bytes(self.held))
            self.held.clear()
            self._is_wanted = self.wanted.get()
        if not self._is_wanted:
            raise OSError("the rest is not wanted")
        return len(data)

    def flush(self) -> None:
        pass
