"""One budgeted, logged read: the implementation behind both `run` and `holdout_guard.read`."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.files import remove_file
from holdout_guard.core.wording import listing
from holdout_guard.ledger.contamination import contamination
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.lock import is_held, locked
from holdout_guard.ledger.sharing import SharedBranch
from holdout_guard.ledger.standing import Standing
from holdout_guard.runner import hiding, refusals, thresholdout
from holdout_guard.runner.refusals import Objection, Request
from holdout_guard.runner.result_files import ResultFiles
from holdout_guard.state.freeze import freeze_ids
from holdout_guard.state.log import entry_line
from holdout_guard.state.runs import Run, figure, number

_MOST_FIGURES = 100


def _progress_path(ledger: Ledger, read: str) -> str:
    return ledger.repository.private_path("running", f"{ledger.held_out.name}.{read}")


def is_in_progress(ledger: Ledger, read: str) -> bool:
    """Asks the read's lock, so that an id left in the environment by an earlier run gives no free read."""
    return bool(re.fullmatch("[0-9a-f]{12}", read)) and is_held(_progress_path(ledger, read))


class Session:
    """`begin` refuses or charges; once it has returned, `end` must be called."""

    def __init__(self, ledger: Ledger, request: Request, tell: Callable[[str], None]) -> None:
        self.ledger, self.request, self._tell = ledger, request, tell
        self.held_out = ledger.held_out
        self.withheld = bool(self.held_out.tolerance) and not request.release
        self.id = ""
        self._open = ExitStack()
        self._shared = SharedBranch(ledger) if request.push else None

    def begin(self, objections: Iterable[Objection] = ()) -> None:
        ledger, request = self.ledger, self.request
        standing = Standing(ledger)
        hidden = self.held_out.log in hiding.Hiding(ledger.repository).sets
        for source in (refusals.to_request(standing, request), refusals.to_budget(standing, request), objections):
            _refuse_any(standing, source)
        _refuse_any(standing, refusals.to_state(standing, hidden=hidden))
        ledger.need_writable()
        self._contamination = contamination(ledger)
        self._results = ResultFiles(ledger, standing.log, withheld=self.withheld)
        try:
            self._charge(standing)
            self._open.callback(remove_file, _progress_path(ledger, self.id))
            self._open.enter_context(locked(_progress_path(ledger, self.id)))
            if hidden:
                self._open.enter_context(hiding.revealed(ledger, self.id))
        except BaseException:
            with self._open, suppress(OSError):
                self._results.settle()
            raise
        for warning in self._contamination.warnings(self.held_out.name):
            self._tell(f"warning: {warning}")
        if standing.name == "unknown":
            self._tell(f'warning: the standing of "{self.held_out.name}" is unknown: {standing.meaning}')

    def _charge(self, standing: Standing) -> None:
        """The count is taken again under the lock, and again after each lost race."""
        ledger, request = self.ledger, self.request
        entry = ledger.entry(
            "read",
            subject=request.subject,
            reason=(request.reason or "").strip(),
            commit=ledger.repository.head,
            freeze=freeze_ids(ledger.repository.head_tree.read(self.held_out.freeze) or b"")[0],
            release=request.release or None,
            rerun_reason=request.rerun_reason,
            dev_score=request.dev_score,
        )

        def lines_now() -> list[str]:
            nonlocal standing
            standing = Standing(ledger)
            _refuse_any(standing, refusals.to_budget(standing, request))
            return [*standing.log.lines, entry_line(entry)]

        with ledger.lock():
            if self._shared:
                try:
                    self._shared.fetch(everything=True)
                    self._shared.add(lines_now)
                except CannotCheck as error:
                    raise CannotCheck(
                        f"{error}\nNothing was started: {standing.reads_left}, as far as is known here."
                    ) from None
            else:
                lines_now()
            ledger.append(entry)
        self.id, budget = entry["id"], standing.budget
        self._tell(f'"{self.held_out.name}": read {standing.used + 1} of {budget.reads} {budget.current_period}')

    def end(self, status: int, reported: Mapping[Any, Any]) -> Run:
        ledger = self.ledger
        with self._open:
            written, copies = self._results.settle()
            fields = self._answer(status, reported) if self.withheld else {"result": self._figures(reported) or None}
            ignored = set(ledger.disk.ignored(self.held_out.results) if written else ())
            fields["files"] = {path: sha for path, sha in written.items() if path not in ignored} or None
            fields["ignored"] = {path: sha for path, sha in written.items() if path in ignored} or None
            fields["contamination"] = self._contamination.for_log
            ledger.append(ledger.entry("result", read=self.id, exit=status, **fields))
        if self._shared:
            try:
                with ledger.lock():
                    self._shared.add(lambda: Standing(ledger).log.lines)
            except CannotCheck as error:
                self._tell(f"warning: the read is shared, but its result is only in the log here: {error}")
        standing = Standing(ledger)
        run = next(run for run in standing.runs if run.read.id == self.id)
        if copies:
            self._tell(f"kept the earlier results as {listing(copies)}")
        outcome = run.outcome
        if run.free and run.score is not None:
            outcome = f"answer {figure(run.score)}, at no charge: the dev score stands"
        self._tell(
            f"logged: {outcome}. {standing.reads_left}. Commit {self.held_out.log}" + " and the results" * bool(written)
        )
        return run

    def _figures(self, reported: Mapping[Any, Any]) -> dict[str, Any]:
        """Only numbers and booleans, under names that cannot be a case."""
        kept = {}
        for key, value in reported.items():
            name = str(key).strip()
            name = name.lower() if name.lower() in ("score", "n", "correct", "per_case") else name
            is_name = len(name) <= 60 and (len(re.findall(r"[^\W_]+", name)) < 2 or self.ledger.masked(name) == name)
            if is_name and (isinstance(value, bool) or number(value) is not None):
                kept[name] = value
        if len(kept) > _MOST_FIGURES:  # So many figures must be the outcomes of single cases.
            return {name: kept[name] for name in ("score", "n", "correct") if name in kept} | {"per_case": True}
        return kept

    def _answer(self, status: int, reported: Mapping[Any, Any]) -> dict[str, Any]:
        figures = self._figures(reported)
        score, n, correct = (number(figures.get(key)) for key in ("score", "n", "correct"))
        score = correct / n if score is None and correct is not None and n else score
        if status or score is None or self.request.dev_score is None:
            self._tell("the command gave no score, and its output is withheld. Try it on your dev set first")
            return {"thresholdout": True}
        answer = thresholdout.answer(self.request.dev_score, score, self.held_out.tolerance or 0)
        result = {"score": answer.score if answer.free else round(answer.score, 4), **({"n": n} if n else {})}
        return {"thresholdout": True, "free": answer.free or None, "result": result}


def _refuse_any(standing: Standing, objections: Iterable[Objection]) -> None:
    for objection in objections:
        raise refusals.refusal(standing, objection)
