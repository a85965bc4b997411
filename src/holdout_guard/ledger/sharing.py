"""Shares one budget across machines, through a branch that holds nothing but logs.

A push that is not a fast-forward is refused, so of two machines that race for a read only one can add it.
"""

import random
import time
from collections.abc import Callable, Sequence

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.policy import READS_BRANCH
from holdout_guard.git.process import GitError
from holdout_guard.ledger.entries import with_missing_lines
from holdout_guard.ledger.journal import counts_everywhere
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.log import Log

_TIME_LIMIT = 60.0  # seconds for each fetch or push
_TRIES = 20


class SharedBranch:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._repository = ledger.repository
        self._remotes = ledger.repository.remotes
        self.remote = ledger.repository.team_remote
        self._tracking = f"refs/remotes/{self.remote}/{READS_BRANCH}"

    def fetch(self, *, everything: bool) -> None:
        """Fetches the shared branch, and with `everything` the remote's other branches too."""
        if self.remote is None:
            raise CannotCheck("there is no remote to share reads through: add `origin`, or set holdout-guard.remote")
        if everything:
            self._remotes.fetch(self.remote, timeout=_TIME_LIMIT)
        # The refspec is a pattern, so that a single-branch clone gets the branch and its absence is no error.
        self._remotes.fetch(self.remote, f"+refs/heads/{READS_BRANCH}*:{self._tracking}*", timeout=_TIME_LIMIT)

    def add(self, lines_now: Callable[[], Sequence[str]]) -> None:
        """Pushes the lines. `lines_now` is called again after each lost race, and may then refuse the read."""
        refusal = ""
        for attempt in range(1, _TRIES + 1):
            tip = self._tip()
            commit = self._commit(tip, lines_now())
            try:
                self._remotes.push(str(self.remote), commit, READS_BRANCH, timeout=_TIME_LIMIT)
                return
            except GitError as error:
                refusal = error.detail
            time.sleep(random.SystemRandom().uniform(0.05, 0.1 * attempt))
            self.fetch(everything=False)
            new_tip = self._tip()
            if new_tip and self._repository.is_ancestor(commit, new_tip):
                return  # It arrived, and only the answer was lost.
            if new_tip == tip and attempt > 1:
                break  # Nobody else pushed, so this is no race.
        raise CannotCheck(f"the entry could not be pushed to {READS_BRANCH}: {refusal}")

    def _tip(self) -> str | None:
        return self._repository.find(self._tracking)

    def catch_up(self) -> list[Notice]:
        """Pushes what has been logged already. That cannot be taken back, so a failure is only a warning."""
        try:
            with self._ledger.lock():
                self.fetch(everything=False)
                self.add(lambda: self._ledger.known().lines)
        except CannotCheck as error:
            return [warning(f"the entry is in the log here, and the next shared read will push it: {error}")]
        return []

    def _commit(self, parent: str | None, lines: Sequence[str]) -> str:
        """Makes a commit on `parent` whose log has those of the lines that count everywhere."""
        path = self._ledger.held_out.log
        # The log's first line is included, so that the file is still recognised after the set is renamed and moved.
        first_line = lines[:1]
        counting = [entry.line for entry in Log(lines).entries if entry.id and counts_everywhere(entry)]
        shared = self._repository.tree(parent).read(path) or b""
        content = with_missing_lines(shared, dict.fromkeys([*first_line, *counting]))
        name = self._ledger.author or "holdout-guard"
        email = self._repository.config.get("user.email") or "holdout-guard@invalid"
        message = f"Record a read of {self._ledger.held_out.name}"
        return self._repository.commits.with_file(parent, path, content, message, (name, email))


def share(ledger: Ledger) -> list[Notice]:
    """Pushes the log's new entries if the budget is shared. Returns a warning if that fails."""
    if not ledger.strictest.budget.shared:
        return []
    return SharedBranch(ledger).catch_up()
