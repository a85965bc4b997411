"""`holdout_guard.read`: a read from inside a Python runner."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from holdout_guard.core.errors import GuardError, Refused
from holdout_guard.core.wording import printable
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.runner.command import DATA_VARIABLE, INTERRUPTED, READ_VARIABLE, RESULT_VARIABLE
from holdout_guard.runner.harnesses import plain
from holdout_guard.runner.refusals import Request
from holdout_guard.runner.session import Session, is_in_progress
from holdout_guard.vault.data import DataOnDisk
from holdout_guard.vault.leftovers import clear_leftovers


class Read:
    """A read in progress."""

    def __init__(self, id: str, files: list[Path], result_path: str | None = None) -> None:
        self.id = id
        self.files = files  # the set's files of cases, sorted
        self._figures: dict[str, Any] = {}
        self._result_path = result_path

    def record(self, **figures: Any) -> None:
        """Note `score`, `n` and other figures for the log, and `outcomes` for `compare`. Nothing else is kept."""
        for name, given in figures.items():
            value = _plain(given)
            if name == "outcomes" and isinstance(value, Mapping):
                self._figures[name] = {str(id): _plain(outcome) for id, outcome in value.items()}
            elif name == "outcomes" and isinstance(value, Iterable):
                self._figures[name] = list(map(_plain, value))
            elif isinstance(value, bool | int | float):
                self._figures[name] = value
        if self._result_path:
            Path(self._result_path).write_text(json.dumps(self._figures, default=str), encoding="utf-8")


@contextmanager
def read(
    name: str | None = None,
    *,
    reason: str | None = None,
    subject: object = None,
    release: bool = False,
    rerun_reason: str | None = None,
    dev_score: float | None = None,
    push: bool | None = None,
) -> Iterator[Read]:
    """One budgeted, logged read of a set of the repository that holds the current folder.

    The arguments are those of `holdout-guard run`. Under that command, this joins the read in progress and
    costs nothing more. Raises `Refused`, which if uncaught prints its message and exits with no traceback.
    """
    with ExitStack() as resources:
        with _as_refusal():
            repository = resources.enter_context(Repository())
            clear_leftovers(repository)
            ledger, session = open_ledger(repository, name), None
            if is_in_progress(ledger, running := os.environ.get(READ_VARIABLE, "")):
                files = ledger.reader.encrypted or DataOnDisk(ledger.reader, ledger.disk).files
                folder = os.environ.get(DATA_VARIABLE, repository.root)
                handle = Read(running, _files(folder, files), os.environ.get(RESULT_VARIABLE))
            else:
                about, dev = None if subject is None else str(subject), None if dev_score is None else float(dev_score)
                session = Session(ledger, Request(reason, about, release, rerun_reason, dev, push), _tell)
                session.begin(command=sys.argv)
                handle = Read(session.id, _files(session.folder, session.data.files))
        status = 1
        try:
            yield handle
            status = 0
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
            raise
        except KeyboardInterrupt:
            status = INTERRUPTED
            raise
        finally:
            if session:
                with _as_refusal():
                    result = plain.from_object(handle._figures, is_named=False)  # noqa: SLF001 (it is not public)
                    session.end(status, result, interrupted=status == INTERRUPTED)
                    session.conclude()


def _files(folder: str, paths: Iterable[str]) -> list[Path]:
    return [Path(folder, path) for path in paths]


def _plain(value: Any) -> Any:
    """NumPy and PyTorch have their own numbers and lists."""
    return value.tolist() if hasattr(value, "tolist") else value


@contextmanager
def _as_refusal() -> Iterator[None]:
    """Raises every failure as `Refused`, so that a runner has one exception to catch and sees no traceback."""
    try:
        yield
    except Refused:
        raise
    except (GuardError, OSError) as error:
        raise Refused(str(error)) from None


def _tell(text: str) -> None:
    print(f"holdout-guard: {printable(text)}", file=sys.stderr, flush=True)
