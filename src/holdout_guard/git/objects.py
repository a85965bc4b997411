"""Reads objects through long-lived `git cat-file` processes, so that no file costs a process."""

import subprocess
from collections.abc import Iterator, Sequence
from operator import length_hint
from typing import IO, cast

from holdout_guard.core.files import CHUNK
from holdout_guard.git.partial import Prefetcher
from holdout_guard.git.process import Git, GitError, newline_terminated, stop

_BATCH = 48  # This many ids fit the smallest pipe, so writing them never blocks.
_BULK = 2000  # From this many objects on, a process of their own reads all the ids from a file.
_WORTH_A_RESTART = 32  # With this many chunks of a blob left unread, a new process is quicker than skipping them.
# Without these, git maps a whole pack and inflates a whole blob before it writes a byte.
_STREAMING = ("-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m", "-c", "core.bigFileThreshold=1m")


class Objects:
    def __init__(self, git: Git, prefetcher: Prefetcher | None = None) -> None:
        self._git = git
        self._prefetcher = prefetcher
        self._idle: list[subprocess.Popen[bytes]] = []
        self._sizes: dict[str, int] = {}

    def stream(self, oids: Sequence[str]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Yields the size and the chunks of each object, in order. Calls may be nested."""
        self._prefetch(oids)
        done = 0
        while done < len(oids):
            for blob in self._serve(oids[done:]):
                done += 1
                yield blob

    def _serve(self, oids: Sequence[str]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Serves objects from one process. It stops early if much of a large blob is left unread."""
        bulk = len(oids) >= _BULK
        process = self._start_bulk(oids) if bulk else self._take()
        replies = cast(IO[bytes], process.stdout)
        reusable = False
        try:
            for number, oid in enumerate(oids):
                if not bulk and number % _BATCH == 0:
                    _ask(process, oids[number : number + _BATCH])
                header = replies.readline()
                if not header:
                    raise _died(process)
                size = self._sizes[oid] = _size(header, oid)
                if size <= CHUNK:
                    data = _exactly(process, size)
                    replies.read(1)  # the line break after each object
                    # The caller may never come back after the last object.
                    reusable = not bulk and number + 1 == len(oids)
                    yield size, iter((data,))
                else:
                    offsets = iter(range(0, size, CHUNK))  # It shows afterwards how far the caller has read.
                    yield size, _chunks(process, size, offsets)
                    if length_hint(offsets) > _WORTH_A_RESTART:
                        return
                    for _ in _chunks(process, size, offsets):
                        pass
                    replies.read(1)
            reusable = not bulk
        finally:
            if reusable:
                self._idle.append(process)
            else:
                stop(process)

    def read(self, oid: str) -> bytes:
        return b"".join([chunk for _, chunks in self.stream([oid]) for chunk in chunks])

    def sizes(self, oids: Sequence[str]) -> list[int]:
        unknown = [oid for oid in dict.fromkeys(oids) if oid not in self._sizes]
        facts = zip(unknown, self._describe(unknown), strict=True)
        self._sizes.update((oid, _size(line, oid)) for oid, line in facts)
        return [self._sizes[oid] for oid in oids]

    def present(self, oids: Sequence[str]) -> dict[str, int]:
        """Returns the size of each object that this clone has, or can fetch."""
        absent = self._prefetcher.unobtainable(oids) if self._prefetcher else set()
        oids = [oid for oid in oids if oid not in absent]
        sizes = zip(oids, map(_size_in, self._describe(oids)), strict=True)
        return {oid: size for oid, size in sizes if size is not None}

    def look_up(self, names: Sequence[str], kind: str = "blob") -> list[str | None]:
        """Returns the id of the object that each name, such as `COMMIT:PATH`, stands for, if it is of that kind."""
        return [_id_in(header, kind) for header in self._describe(names)]

    def _describe(self, names: Sequence[str]) -> list[bytes]:
        """Returns git's line for each name, or an empty one where it gave none."""
        if not names:
            return []
        self._prefetch(names)
        lines = self._git.run("cat-file", "--batch-check", "--buffer", input=newline_terminated(names)).split(b"\n")
        padding = [b""] * (len(names) - len(lines))
        return lines[: len(names)] + padding

    def _prefetch(self, oids: Sequence[str]) -> None:
        if self._prefetcher:
            self._prefetcher.fetch(oids)

    def warm_up(self) -> None:
        """Starts a process before it is needed."""
        self._idle.append(self._take())

    def close(self) -> None:
        while self._idle:
            stop(self._idle.pop())

    def _take(self) -> subprocess.Popen[bytes]:
        while self._idle:
            process = self._idle.pop()
            if process.poll() is None:
                return process
            stop(process)  # Ctrl-C, for one, ends the whole process group.
        return self._git.start(*_STREAMING, "cat-file", "--batch")

    def _start_bulk(self, oids: Sequence[str]) -> subprocess.Popen[bytes]:
        import tempfile

        with tempfile.TemporaryFile() as requests:
            requests.write(newline_terminated(oids))
            requests.seek(0)
            return self._git.start("-c", "core.bigFileThreshold=1m", "cat-file", "--batch", "--buffer", stdin=requests)


def _ask(process: subprocess.Popen[bytes], oids: Sequence[str]) -> None:
    requests = cast(IO[bytes], process.stdin)
    try:
        requests.write(newline_terminated(oids))
        requests.flush()
    except OSError:
        raise _died(process) from None


def _size_in(header: bytes) -> int | None:
    """Returns the size in git's `ID KIND SIZE`, or None for any other line, such as `NAME missing`."""
    fields = header.split()
    return int(fields[2]) if len(fields) == 3 and fields[2].isdigit() else None


def _id_in(header: bytes, kind: str) -> str | None:
    if _size_in(header) is None:
        return None
    oid, found_kind, _ = header.split()
    return oid.decode() if found_kind == kind.encode() else None


def _size(header: bytes, oid: str) -> int:
    size = _size_in(header)
    if size is not None:
        return size
    raise GitError(["cat-file"], f"object {oid} is missing: fetch it, or look for damage with `git fsck`".encode())


def _exactly(process: subprocess.Popen[bytes], size: int) -> bytes:
    data = cast(IO[bytes], process.stdout).read(size)
    if len(data) < size:
        raise _died(process)
    return data


def _chunks(process: subprocess.Popen[bytes], size: int, offsets: Iterator[int]) -> Iterator[bytes]:
    for offset in offsets:
        yield _exactly(process, min(CHUNK, size - offset))


def _died(process: subprocess.Popen[bytes]) -> GitError:
    return GitError(["cat-file"], cast(IO[bytes], process.stderr).read())
