"""One budgeted, logged read: the implementation behind both `run` and `holdout_guard.read`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.files import remove_file
from holdout_guard.core.wording import listing
from holdout_guard.ledger import outcomes
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.lock import is_held, locked
from holdout_guard.ledger.sharing import SharedBranch
from holdout_guard.record.log import entry_line
from holdout_guard.record.runs import CAVEATS, Run, figure
from holdout_guard.record.unnamed import storable_name
from holdout_guard.runner import refusals, thresholdout
from holdout_guard.runner.harnesses.result import Result
from holdout_guard.runner.harnesses.source import ResultSource
from holdout_guard.runner.refusals import Objection, Request
from holdout_guard.runner.results.figures import Figures, figures_of
from holdout_guard.runner.results.files import ResultFiles, WithheldFiles
from holdout_guard.runner.uncommitted import uncommitted_code
from holdout_guard.standing.contamination import contamination
from holdout_guard.standing.standing import Standing
from holdout_guard.vault import hiding
from holdout_guard.vault.data import DataOnDisk, State


def _progress_path(ledger: Ledger, read: str) -> str:
    return ledger.repository.private_path("running", f"{ledger.held_out.name}.{read}")


def is_in_progress(ledger: Ledger, read: str) -> bool:
    """Asks the read's lock, so that an id left in the environment by an earlier run gives no free read."""
    return bool(re.fullmatch("[0-9a-f]{12}", read)) and is_held(_progress_path(ledger, read))


class Session:
    """`check` only refuses. `begin` refuses or charges, and once it has returned, `end` must be called."""

    def __init__(self, ledger: Ledger, request: Request, tell: Callable[[str], None]) -> None:
        self.ledger, self.request, self.tell = ledger, request, tell
        self.id = ""
        self.folder = ledger.repository.root  # under which the set's files lie during the read
        self._open = ExitStack()
        self._shared: SharedBranch | None = None

    @property
    def _noisy(self) -> bool:
        return bool(self.ledger.strictest.tolerance) and not self.request.release

    @property
    def withheld(self) -> bool:
        return self._noisy or self.ledger.strictest.reveal == "score"

    def check(self, objections: Iterable[Objection] = (), command: Sequence[str] = ()) -> Standing:
        ledger, request = self.ledger, self.request
        standing = Standing(ledger)
        refusals.refuse_any(standing, refusals.to_request(standing, request))
        if request.push or standing.budget.shared:
            self._shared = SharedBranch(ledger)
            with _nothing_started(standing):
                self._shared.fetch(everything=True)
            ledger.forget()  # The default branch may have a newer policy.
            standing = Standing(ledger)
            refusals.refuse_any(standing, refusals.to_request(standing, request))
        refusals.refuse_over_budget(standing, request)
        refusals.refuse_any(standing, objections)
        self._hidden = ledger.held_out.log in hiding.Hiding(ledger.repository).sets
        changed = ledger.repository.index.uncommitted("")
        self.data = DataOnDisk(ledger.reader, None if ledger.held_out.recipients else ledger.disk)
        refusals.refuse_any(standing, refusals.to_state(standing, self.data, changed, hidden=self._hidden))
        refusals.refuse_any(standing, refusals.to_ciphertext(ledger))
        ledger.need_writable()
        self._uncommitted = uncommitted_code(ledger, changed, [*command, request.subject or ""], request.result)
        self._contamination = contamination(ledger)
        return standing

    def begin(self, objections: Iterable[Objection] = (), command: Sequence[str] = ()) -> None:
        for warning in hiding.keep_hidden(ledger := self.ledger):
            self.tell(f"warning: {warning}")
        standing = self.check(objections, command)
        self._results = (
            WithheldFiles(ledger, self.request.result) if self.withheld else ResultFiles(ledger, standing.log)
        )
        try:
            self._charge(standing)
            self._open.callback(remove_file, _progress_path(ledger, self.id))
            self._open.enter_context(locked(_progress_path(ledger, self.id)))
            if self._hidden:
                self._open.enter_context(hiding.revealed(ledger, self.id))
                self.data, self._hidden = self.data.now(), False
            if ledger.held_out.recipients:
                from holdout_guard.vault.decrypted import private_folder

                self.folder = self._open.enter_context(private_folder(ledger, self.id))
                self.data = DataOnDisk(ledger.reader, ledger.disk.at(self.folder))
        except BaseException:
            with self._open, suppress(OSError):
                self._results.settle(self.id)
            raise
        self.warn(standing)

    def _absent(self) -> list[str]:
        """Of a hidden set, this leaves out what git will bring back."""
        absent, reader = self.data.having(State.ABSENT), self.ledger.reader
        stored = [(path, entry) for path in absent if self._hidden and (entry := reader.files.get(path))]
        returning = {content.file for content in reader.store.files(stored) if not content.gap}
        return [path for path in absent if path not in returning]

    def warn(self, standing: Standing) -> None:
        name, metric = self.ledger.held_out.name, self.ledger.strictest.metric
        warnings = self._contamination.warnings(name)
        if absent := self._absent():
            warnings.append(f"absent from the disk, or still a pointer, so the command must fetch: {listing(absent)}")
        if self._uncommitted:
            warnings.append(f"the score will be marked as one of uncommitted code: {listing(self._uncommitted)}")
        if metric != self.ledger.held_out.metric:
            warnings.append(f"the metric stays {metric} until the policy's change is on the default branch")
        if doubt := standing.count.doubt:
            warnings.append(f"{doubt.fact}: {doubt.fix}")
        if standing.name == "unknown":
            warnings.append(f'the standing of "{name}" is unknown: {standing.meaning}')
        for warning in warnings:
            self.tell(f"warning: {warning}")

    def _charge(self, standing: Standing) -> None:
        """The count is taken again under the lock, and again after each lost race."""
        ledger, request = self.ledger, self.request
        self._began_absent = self.data.is_absent and len(self._absent()) == len(self.data.states)
        entry = ledger.entry(
            "read",
            subject=request.subject,
            reason=(request.reason or "").strip(),
            commit=ledger.repository.head,
            release=request.release or None,
            rerun_reason=request.rerun_reason,
            dev_score=request.dev_score,
            thresholdout=self._noisy or None,
            uncommitted=bool(self._uncommitted) or None,
            absent=self._began_absent or None,
            writes=bool(ledger.strictest.results or request.result) or None,
        )

        def lines_now() -> list[str]:
            nonlocal standing
            standing = Standing(ledger)
            refusals.refuse_over_budget(standing, request)
            return [*standing.log.lines, entry_line(entry)]

        with ledger.lock():
            if self._shared:
                with _nothing_started(standing):
                    self._shared.add(lines_now)
            else:
                lines_now()
            ledger.append(entry)
        self.id, budget = entry["id"], standing.budget
        self.tell(f'"{ledger.held_out.name}": read {standing.used + 1} of {budget.reads} {budget.current_period}')

    def end(
        self, status: int, result: Result, *, interrupted: bool = False, source: ResultSource | None = None
    ) -> None:
        ledger = self.ledger
        with self._open:
            self._figures = figures = figures_of(result, ledger)
            files, self._notes, in_sight = self._results.settle(self.id, source)
            data = self.data.now()
            fields = self._answer(status, result, figures) if self._noisy else self._exact(figures)
            is_idle = self._began_absent and data.is_absent and status != 0 and not figures.values
            ignored = set(ledger.disk.ignored(ledger.held_out.results) if files else ())
            fields |= {
                "per_case": self._shows_cases(result, figures, in_sight),
                "absent": is_idle,
                "unverified": not data.is_frozen and not is_idle,
                "interrupted": interrupted,
                "files": {path: sha for path, sha in files.items() if path not in ignored},
                "ignored": {
                    storable_name(p, sha, ledger.strictest.results): sha for p, sha in files.items() if p in ignored
                },
                "contamination": self._contamination.publishable(ledger).for_log,
            }
            ledger.append(ledger.entry("result", read=self.id, exit=status, **{k: v for k, v in fields.items() if v}))

    def conclude(self) -> None:
        """Shares the result, and tells the user. Unlike `end`, this may be interrupted."""
        warnings = [f"warning: {warning}" for warning in (self._shared.catch_up() if self._shared else ())]
        standing = Standing(self.ledger)
        run = standing.find(self.id)
        for line in [*self._notes, *warnings, *self._summary(run, self._figures)]:
            self.tell(line)
        has_files = any(result.hashes("files") for result in run.results)
        self.tell(f"{standing.reads_left}. Commit {standing.held_out.log}" + " and the results" * has_files)

    def _shows_cases(self, result: Result, figures: Figures, files: list[str]) -> bool:
        if result.per_case and not self.withheld:
            return True
        if not files:
            return False
        from holdout_guard.runner.results.per_case import has_per_case_file

        return has_per_case_file(self.ledger, files, figures.values.get("n") or len(self.ledger.reader.index))

    def _exact(self, figures: Figures) -> dict[str, Any]:
        try:
            if figures.outcomes:
                outcomes.keep(self.ledger.repository, self.id, figures.outcomes)
        except OSError as error:
            self.tell(f"warning: no outcomes were kept for `compare`: {error.strerror}")
        return {"result": figures.values, "metric": figures.metric}

    def _answer(self, status: int, result: Result, figures: Figures) -> dict[str, Any]:
        """A harness's exit status only says that some test failed."""
        if (status and not result.is_from_harness) or figures.score is None or self.request.dev_score is None:
            return {"thresholdout": True}
        answer = thresholdout.answer(self.request.dev_score, figures.score, self.ledger.strictest.tolerance or 0)
        n = {"n": figures.values["n"]} if figures.values.get("n") else {}
        score = answer.score if answer.free else round(answer.score, 4)
        return {"thresholdout": True, "free": answer.free, "result": {"score": score, **n}}

    def _summary(self, run: Run, figures: Figures) -> Iterator[str]:
        if not self._noisy:
            yield from (f"warning: {warning}" for warning in figures.warnings)
        if run.score is None and run.charged:
            if figures.problem:
                yield f"no score: {figures.problem}"
            if self.withheld:
                yield "the command's output is withheld, so try it on your dev set first"
            if figures.problem and not self._noisy:
                attach = f"{self.ledger.command('log result')} --read {self.id} --result PATH"
                yield f'the read counts. To give it its figures later: {attach} --reason "..."'
        if self.ledger.held_out.recipients and any(result.flag("per_case") for result in run.results):
            yield "warning: what this run wrote shows single cases, and is not encrypted. Delete it when you are done"
        if "unverified" in run.caveats and run.score is not None:
            yield f"warning: {CAVEATS['unverified']}"
        others = {k: v for k, v in run.figures.items() if k not in ("score", "n", "correct", figures.metric)}
        if others and (self.withheld or run.score is None):
            yield "figures: " + listing([f"{name} {figure(value)}" for name, value in others.items()], 20)
        is_free = run.free and run.score is not None
        outcome = f"answer {figure(run.score or 0)}, at no charge: the dev score stands" if is_free else run.outcome
        yield f"logged as read {self.id}: {outcome}"


@contextmanager
def _nothing_started(standing: Standing) -> Iterator[None]:
    try:
        yield
    except CannotCheck as error:
        raise CannotCheck(f"{error}\nNothing was started: {standing.reads_left}, as far as is known here.") from None
