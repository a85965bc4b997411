"""Reads objects through long-lived `git cat-file` processes, so that no file costs a process."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import length_hint
from typing import IO, cast

from holdout_guard.core.files import CHUNK
from holdout_guard.git.partial import Prefetcher
from holdout_guard.git.process import Git, GitError

_BATCH = 48  # This many ids fit the smallest pipe, so writing them never blocks.
_BULK = 2000
_WORTH_A_RESTART = 32  # With this many chunks of a blob left unread, a new process is quicker than skipping them.
# Without these, git maps a whole pack and inflates a whole blob before it writes a byte.
_STREAMING = ("-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m", "-c", "core.bigFileThreshold=1m")


class Objects:
    def __init__(self, git: Git, prefetcher: Prefetcher | None = None) -> None:
        self._git, self._prefetcher = git, prefetcher
        self._idle: list[subprocess.Popen[bytes]] = []
        self._sizes: dict[str, int] = {}

    def stream(self, oids: Sequence[str]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """The size and the chunks of each object, in order. Calls may be nested."""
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
                size = self._sizes[oid] = _size(process, replies.readline(), oid)
                if size <= CHUNK:
                    data = _exactly(process, size)
                    replies.read(1)
                    reusable = not bulk and number + 1 == len(oids)
                    yield size, iter((data,))
                else:
                    offsets = iter(range(0, size, CHUNK))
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
        self._sizes.update((oid, _size(None, line, oid)) for oid, line in facts)
        return [self._sizes[oid] for oid in oids]

    def present(self, oids: Sequence[str]) -> dict[str, int]:
        """The size of each object that this clone has, or can fetch."""
        absent = self._prefetcher.unobtainable(oids) if self._prefetcher else set()
        oids = [oid for oid in oids if oid not in absent]
        facts = zip(oids, self._describe(oids), strict=True)
        return {oid: int(size) for oid, line in facts if (size := line.rpartition(b" ")[2]).isdigit()}

    def look_up(self, names: Sequence[str], kind: str = "blob") -> list[str | None]:
        """The id of the object that each name, such as `COMMIT:PATH`, stands for, if there is one of that kind."""
        facts = (line.decode(errors="replace").split() for line in self._describe(names))
        return [fields[0] if fields[1:-1] == [kind] and fields[2].isdigit() else None for fields in facts]

    def _describe(self, names: Sequence[str]) -> list[bytes]:
        self._prefetch(names)
        listed = self._git.run("cat-file", "--batch-check", "--buffer", input=_lines(names)) if names else b""
        return (listed.split(b"\n") + [b""] * len(names))[: len(names)]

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
            if (process := self._idle.pop()).poll() is None:
                return process
            stop(process)  # Ctrl-C, for one, ends the whole process group.
        return self._git.start(*_STREAMING, "cat-file", "--batch")

    def _start_bulk(self, oids: Sequence[str]) -> subprocess.Popen[bytes]:
        import tempfile

        with tempfile.TemporaryFile() as requests:
            requests.write(_lines(oids))
            requests.seek(0)
            return self._git.start("-c", "core.bigFileThreshold=1m", "cat-file", "--batch", "--buffer", stdin=requests)


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with suppress(OSError):
                pipe.close()
    process.wait()


def _lines(oids: Sequence[str]) -> bytes:
    return ("\n".join(oids) + "\n").encode()


def _ask(process: subprocess.Popen[bytes], oids: Sequence[str]) -> None:
    requests = cast(IO[bytes], process.stdin)
    try:
        requests.write(_lines(oids))
        requests.flush()
    except OSError:
        raise _died(process) from None


def _size(process: subprocess.Popen[bytes] | None, header: bytes, oid: str) -> int:
    fields = header.split()
    if len(fields) == 3 and fields[2].isdigit():
        return int(fields[2])
    if process and not header:
        raise _died(process)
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
