"""`log result`: gives a read the figures that it lacks."""

import os
from collections.abc import Callable
from typing import Any

from holdout_guard.core.errors import Refused, UsageError
from holdout_guard.ledger import outcomes
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import Run
from holdout_guard.runner.harnesses.result import NoResult
from holdout_guard.runner.harnesses.source import ResultSource, read_result
from holdout_guard.runner.results.figures import figures_of
from holdout_guard.runner.session import is_in_progress
from holdout_guard.standing.standing import Standing


def attach(ledger: Ledger, read: str, path: str, reason: str, tell: Callable[[str], None]) -> Run:
    """Logs nothing unless there is a score, so that a wrong file or `metric` can be corrected."""
    with ledger.lock():
        run = _lacking_a_score(ledger, read)
        began = run.read.at.timestamp() if run.read.at else 0
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist")
        try:
            result = (
                ResultSource(path, began).newest(lambda text: tell(text[0].upper() + text[1:]))
                if os.path.isdir(path)
                else read_result(path)
            )
        except NoResult as error:
            raise Refused(f"no score was attached: {error}") from None
        figures = figures_of(result, ledger)
        if figures.score is None:
            raise Refused(f"no score was attached: {figures.problem}")
        is_older = os.path.isfile(path) and os.path.getmtime(path) < began
        for warning in [*figures.warnings, *[f"{path} is older than the read"] * is_older]:
            tell(f"Warning: {warning}")
        if figures.outcomes:
            outcomes.keep(ledger.repository, run.read.id or "", figures.outcomes)
        marks: dict[str, Any] = {"attached": True, "stale": is_older or None, "per_case": result.per_case or None}
        ledger.append(
            ledger.entry(
                "result", reason=reason, read=run.read.id, result=figures.values, metric=figures.metric, **marks
            )
        )
    return Standing(ledger).find(run.read.id or "")


def _lacking_a_score(ledger: Ledger, read: str) -> Run:
    run = Standing(ledger).find(read)
    if run.noisy:
        raise Refused(f"the read {run.read.id} went through thresholdout, so its exact score is never logged")
    if run.score is not None:
        raise Refused(f"the read {run.read.id} has a score already, and a score is never replaced")
    if is_in_progress(ledger, run.read.id or ""):
        raise Refused(f"the read {run.read.id} is still running, and will log its own result")
    return run
