"""Finds the result that a run wrote, and reads it with the right harness's module."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks, files_below
from holdout_guard.core.paths import is_aside, is_junk_file
from holdout_guard.runner.harnesses.result import Metric, NoResult, NotAResult, ReportedResult

_ENDINGS = (".eval", ".json", ".xml")  # of the files in a folder that may be results
_KNOWN = "an Inspect log, lm-eval's results, promptfoo's JSON, JUnit XML or a JSON object of figures"


class _Stamp(NamedTuple):
    """What changes whenever a file is written. The times are in nanoseconds."""

    modified: int
    changed: int
    size: int
    inode: int


class Newest(NamedTuple):
    result: ReportedResult
    choice: str | None = None  # of a folder: which file was taken, in words for the user


class ResultSource:
    """The file or folder that `--result` names."""

    def __init__(self, path: str, since: float | None = None) -> None:
        """Only what is written from now on counts or, with `since`, what was written after that Unix time."""
        self._path = path
        self._since_ns = (since or 0) * 1e9
        self._before = self._stamps() if since is None else {}

    def _files(self) -> list[str]:
        if not os.path.isdir(self._path):
            return [self._path]
        # The copies that keep earlier results safe are new files with old figures.
        names = [name for name in files_below(self._path) if not is_junk_file(name) and not is_aside(name)]
        return [os.path.join(self._path, name) for name in names]

    def _stamps(self) -> dict[str, _Stamp]:
        stamps = {}
        for path in self._files():
            with suppress(OSError):
                status = os.stat(path)
                stamps[path] = _Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        return stamps

    @cached_property
    def written(self) -> list[str]:
        """The files that count, with the newest first. Ask only once the command has ended."""
        stamps = self._stamps()
        touched = [path for path, stamp in stamps.items() if stamp != self._before.get(path)]
        recent = [path for path in touched if stamps[path].modified >= self._since_ns]
        return sorted(recent, key=lambda path: (stamps[path].modified, path), reverse=True)

    def existed(self, path: str) -> bool:
        return path in self._before

    def newest(self) -> Newest:
        """Reads the file, or the newest result in the folder. Raises NoResult if the read wrote none."""
        if os.path.isdir(self._path):
            return self._newest_in_folder()
        if self.written:
            return Newest(read_result(self._path))
        if os.path.exists(self._path):
            raise NoResult(f"{self._path} is from before this read")
        raise NoResult(f"{self._path} was not written")

    def _newest_in_folder(self) -> Newest:
        candidates = [path for path in self.written if path.lower().endswith(_ENDINGS)]
        found = _first_result(candidates)
        if found is None:
            raise NoResult(f"this read wrote no result under {self._path}, and earlier files do not count")
        path, result = found
        if len(candidates) > 1:
            return Newest(result, f"{path}, the newest of {len(candidates)} files that were written")
        return Newest(result, path)


def _first_result(paths: list[str]) -> tuple[str, ReportedResult] | None:
    """Returns the first file of a harness's own, or else the first of plain JSON, with its result.

    Plain JSON comes second since harnesses keep settings and indexes beside their results.
    """
    first_plain = None
    for path in paths:
        try:
            result = read_result(path)
        except NotAResult:
            continue
        if result.is_from_harness:
            return path, result
        if first_plain is None:
            first_plain = path, result
    return first_plain


def read_result(path: str, *, is_named: bool = True) -> ReportedResult:
    """Reads a file with the reader that its content calls for. `is_named` is false if the user did not ask for it."""
    from holdout_guard.runner.harnesses import inspect_log, junit

    with explained(path):
        with open(path, "rb") as file:
            start = file.read(256)
        if not start:
            raise FormatError(path, None, "is empty")
        if start.startswith(b"PK") or path.lower().endswith(".eval"):
            return _of_harness(inspect_log.read_zip(path))
        if decode_text(start).lstrip("\ufeff \t\n").startswith("<"):
            return _of_harness(junit.read(path))
        return _read_json(path, is_named=is_named)


def _read_json(path: str, *, is_named: bool) -> ReportedResult:
    from holdout_guard.content.formats.json_select import ITEM, select
    from holdout_guard.runner.harnesses import inspect_log, lm_eval, plain, promptfoo

    outline = select(path, file_chunks(path), lambda place: len(place) <= 2 and ITEM not in place)
    if not isinstance(outline, dict):
        raise NotAResult(f"it is not {_KNOWN}")
    if inspect_log.is_ours(outline):
        return _of_harness(inspect_log.read(path))
    if lm_eval.is_ours(outline):
        return _of_harness(lm_eval.read(path), per_case=lm_eval.has_samples(path))
    if promptfoo.is_ours(outline):
        return _of_harness(promptfoo.read(path))
    result = plain.read(path, is_named=is_named)
    if is_named and not result.metrics:
        raise NotAResult(f"it holds no number. It must be {_KNOWN}")
    return result


def _of_harness(metrics: Iterator[Metric], *, per_case: bool = True) -> ReportedResult:
    return ReportedResult(list(metrics), per_case, is_from_harness=True)


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Reports any failure as a fault of this file, since the readers take each harness's layout on trust."""
    try:
        yield
    except NoResult as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise FormatError(path, None, f"cannot be read: {error.strerror}") from None
    except (KeyError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
        cause = "is not laid out as its harness writes it: a part is missing or of the wrong type"
        raise FormatError(path, None, cause) from None
