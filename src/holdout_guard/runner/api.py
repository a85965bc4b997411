"""`holdout_guard.read`: a read from inside a Python runner."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from holdout_guard.core.errors import GuardError, Refused
from holdout_guard.core.wording import printable
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.runner.command import READ_VARIABLE, RESULT_VARIABLE
from holdout_guard.runner.hiding import hide_again
from holdout_guard.runner.refusals import Request
from holdout_guard.runner.session import Session, is_in_progress
from holdout_guard.state.verify import external_data


class Read:
    """A read in progress."""

    def __init__(self, id: str, files: list[Path], result_path: str | None = None) -> None:
        self.id = id
        self.files = files  # the set's data, sorted
        self._figures: dict[str, Any] = {}
        self._result_path = result_path

    def record(self, **figures: Any) -> None:
        """Note `score`, `n` and other figures for the log. Only numbers and booleans are kept."""
        for name, value in figures.items():
            if not isinstance(value, bool | int | float) and getattr(value, "shape", None) == ():
                value = value.item()  # a NumPy or PyTorch scalar
            if isinstance(value, bool | int | float):
                self._figures[name] = float(value) if isinstance(value, float) else value
        if self._result_path:
            Path(self._result_path).write_text(json.dumps(self._figures), encoding="utf-8")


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
            if os.path.isdir(repository.revealed_folder):
                hide_again(repository)
            ledger, session = open_ledger(repository, name), None
            files = _files(ledger)
            if is_in_progress(ledger, running := os.environ.get(READ_VARIABLE, "")):
                handle = Read(running, files, os.environ.get(RESULT_VARIABLE))
            else:
                about, dev = None if subject is None else str(subject), None if dev_score is None else float(dev_score)
                session = Session(ledger, Request(reason, about, release, rerun_reason, dev, push), _tell)
                session.begin()
                handle = Read(session.id, files)
        status = 1
        try:
            yield handle
            status = 0
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
            raise
        finally:
            if session:
                with _as_refusal():
                    session.end(status, handle._figures)  # noqa: SLF001 (it is no part of the public API)


def _files(ledger: Ledger) -> list[Path]:
    index = ledger.repository.index_tree(conflicts_allowed=True)
    paths = {*ledger.policy.data(ledger.held_out, index), *external_data(ledger.held_out, index)}
    return [Path(ledger.repository.path(path)) for path in sorted(paths)]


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
