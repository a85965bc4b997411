"""The disclosure block as format version 1 words it.

Users' documents hold these sentences, and one that is still true is left alone. So they must never change, and they
share no text with `disclosure.py`, whose wording may.
"""

from collections.abc import Iterator, Sequence

from holdout_guard.content.formats.markdown import code, escaped
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import plural
from holdout_guard.record.count import Count
from holdout_guard.record.quotation import Quotation
from holdout_guard.record.runs import Run, change_words, changed_between


def statements(held_out: HeldOutSet, count: Count, adopted_copies: Sequence[str]) -> Iterator[str]:
    """Yields the lines between the block's markers."""
    name = f"Held-out set {code(held_out.name)}"
    times = plural(len(count.runs), "time")
    if not count.runs:
        yield f"{name} has not been read."
    elif held_out.once:
        yield f"{name} is locked, and was read {times}:"
        for number, run in enumerate(count.runs, 1):
            yield _run_line(number, run)
    else:
        last = _last_scored(count)
        latest = f"**{last.outcome}** on {last.day}" if last else "no score recorded"
        between = f"; between reads, {change_words(changed_between(count.runs))}" if len(count.runs) > 1 else ""
        yield f"{name}: {latest}. It was read {times}{between}."
    if count.ended:
        yield ""
        yield f"The set is {count.ended}, and gives no further independent score."
    if adopted_copies:
        yield ""
        yield f"Contamination: {plural(len(adopted_copies), 'file')} outside the set held copies of its cases."


def misleads(held_out: HeldOutSet, count: Count, quoted: Quotation | None) -> bool:
    """Says whether these lines give a score that is not the one to quote, or leave out a reason to doubt that one."""
    if quoted and (quoted.run.caveats or quoted.data_changed or quoted.system not in ("unchanged", "untracked")):
        return True
    if held_out.once:
        return any(run.score is not None and not run.merged for run in count.runs)
    run_to_quote = quoted.run if quoted else None
    return _last_scored(count) is not run_to_quote


def _run_line(number: int, run: Run) -> str:
    reasons = "; run again because: ".join(map(escaped, run.read.reasons)) or "none given"
    line = f"{number}. {run.day}: **{run.outcome}**. Reason: {reasons}."
    if run.changed:
        line += f" Since the run before, {change_words(run.changed)}."
    return line


def _last_scored(count: Count) -> Run | None:
    return next((run for run in reversed(count.runs) if run.score is not None), None)
