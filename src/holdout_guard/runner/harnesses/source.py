"""Finds the result that a run wrote, and reads it with the right harness's module."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks, files_below
from holdout_guard.core.paths import is_aside, is_junk_file
from holdout_guard.runner.harnesses.result import Metric, NoResult, NotAResult, Result

_ENDINGS = (".eval", ".json", ".xml")  # of the files in a folder that may be results
_KNOWN = "an Inspect log, lm-eval's results, promptfoo's JSON, JUnit XML or a JSON object of figures"


class ResultSource:
    """The file or folder that `--result` names."""

    def __init__(self, path: str, since: float | None = None) -> None:
        """What counts is written from now on or, with `since`, after that Unix time."""
        self._path, self._since = path, since
        self._before = self._stamps() if since is None else {}

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        is_folder = os.path.isdir(self._path)
        # The copies that keep earlier results safe are new files with old figures.
        names = (name for name in files_below(self._path) if not is_junk_file(name) and not is_aside(name))
        below = (os.path.join(self._path, name) for name in names)
        stamps: dict[str, tuple[int, ...]] = {}
        for path in below if is_folder else [self._path]:
            with suppress(OSError):
                status = os.stat(path)
                stamps[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        return stamps

    @cached_property
    def written(self) -> list[str]:
        """The newest is first. Ask only once the command has ended."""
        stamps, since = self._stamps(), (self._since or 0) * 1e9
        new = (path for path, stamp in stamps.items() if stamp != self._before.get(path) and stamp[0] >= since)
        return sorted(new, key=lambda path: (stamps[path][0], path), reverse=True)

    def existed(self, path: str) -> bool:
        return path in self._before

    def newest(self, tell: Callable[[str], None]) -> Result:
        """A harness's own file wins over plain JSON, since harnesses keep settings and indexes beside it."""
        if not os.path.isdir(self._path):
            if not self.written:
                is_there = os.path.exists(self._path)
                raise NoResult(f"{self._path} {'is from before this read' if is_there else 'was not written'}")
            return read_result(self._path)
        plain: tuple[str, Result] | None = None
        candidates = [path for path in self.written if path.lower().endswith(_ENDINGS)]
        for path in candidates:
            with suppress(NotAResult):
                if (result := read_result(path)).is_from_harness:
                    break
                plain = plain or (path, result)
        else:
            if plain is None:
                raise NoResult(f"this read wrote no result under {self._path}, and earlier files do not count")
            path, result = plain
        tell(
            f"the result is {path}"
            + f", the newest of {len(candidates)} files that were written" * bool(candidates[1:])
        )
        return result


def read_result(path: str, *, is_named: bool = True) -> Result:
    """The content says which harness wrote it. `is_named` is false for a file that the user did not ask for."""
    from holdout_guard.content.formats.json_select import ITEM, select
    from holdout_guard.runner.harnesses import inspect_log, junit, lm_eval, plain, promptfoo

    with explained(path):
        with open(path, "rb") as file:
            start = file.read(256)
        if not start:
            raise FormatError(path, None, "is empty")
        metrics: Iterator[Metric]
        if start.startswith(b"PK") or path.lower().endswith(".eval"):
            metrics, per_case = inspect_log.read_zip(path), True
        elif decode_text(start).lstrip("\ufeff \t\n").startswith("<"):
            metrics, per_case = junit.read(path), True
        else:
            outline = select(path, file_chunks(path), lambda place: len(place) <= 2 and ITEM not in place)
            if not isinstance(outline, dict):
                raise NotAResult(f"it is not {_KNOWN}")
            harness = next((module for module in (inspect_log, lm_eval, promptfoo) if module.is_ours(outline)), None)
            if harness is None:
                if not (result := plain.read(path, is_named=is_named)).metrics and is_named:
                    raise NotAResult(f"it holds no number. It must be {_KNOWN}")
                return result
            metrics, per_case = harness.read(path), harness is not lm_eval or lm_eval.has_samples(path)
        return Result(list(metrics), per_case, is_from_harness=True)


@contextmanager
def explained(path: str) -> Iterator[None]:
    """The readers take each harness's layout on trust, and a file that departs from it is reported here."""
    try:
        yield
    except NoResult as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise FormatError(path, None, f"cannot be read: {error.strerror}") from None
    except (KeyError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
        raise FormatError(
            path, None, "is not laid out as its harness writes it: a part is missing or of the wrong type"
        ) from None
