"""Which score is the set's, and what must be said beside it. The block, `report` and `status` all quote this."""

from collections.abc import Callable
from typing import NamedTuple

from holdout_guard.core.policy import HeldOutSet
from holdout_guard.record.count import Count
from holdout_guard.record.log import Log
from holdout_guard.record.runs import CAVEATS, Run, changed_since

_SYSTEM = {
    "changed": "The system has changed since.",
    "thawed": "The system has been thawed since, and may have changed.",
    "unrecorded": "The set has been frozen again since, with no record of what changed.",
    "untracked": "The policy names no system files, so later changes to the system are not on record.",
    "unchanged": "The system has not changed since.",
}


class Quotation(NamedTuple):
    run: Run
    number: int  # of the read, from 1
    system: str  # what has become of it since: a key of _SYSTEM
    data_changed: bool
    unscored_release: bool  # whether a later release read has no score

    @property
    def is_release(self) -> bool:
        return self.run.read.flag("release")

    @property
    def notes(self) -> list[str]:
        """Whole sentences, which hold no text of the user's."""
        return [
            *["This is not a release score."] * (not self.is_release),
            *(CAVEATS[key] for key in self.run.caveats),
            _SYSTEM[self.system],
            *["The data has changed since."] * self.data_changed,
            *["A later release read has no score."] * self.unscored_release,
        ]


def quotation(held_out: HeldOutSet, log: Log, count: Count, system_differs: Callable[[], bool]) -> Quotation | None:
    """The latest release, or with none the latest exact score. `system_differs` compares it with its freeze."""
    exact = [place for place, run in enumerate(count.runs) if run.is_quotable]
    if not exact:
        return None
    place = next((place for place in reversed(exact) if count.runs[place].read.flag("release")), exact[-1])
    changed = changed_since(log, count.runs[place].read)
    if "system" in changed or system_differs():
        system = "changed"
    elif log.thawed:
        system = "thawed"
    else:
        system = "unrecorded" if "unrecorded" in changed else "unchanged" if held_out.system else "untracked"
    later = (run for run in count.runs[place + 1 :] if run.merged and run.charged and run.score is None)
    unscored_release = any(run.read.flag("release") for run in later)
    return Quotation(count.runs[place], place + 1, system, "data" in changed, unscored_release)


def provenance(run: Run, shown: Callable[[str], str] = str) -> str:
    """What was scored, and when. `shown` is applied to the user's texts."""
    subject, commit = run.read.text("subject"), run.read.text("commit")
    parts = [subject and f"for {shown(subject)}", commit and f"at commit {shown(commit[:10])}", f"on {run.day}"]
    return " ".join(filter(None, parts))
