"""What the user asked of `init` or `rollout`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from holdout_guard.core.errors import UsageError
from holdout_guard.core.policy import OWNER_PATTERN
from holdout_guard.github.workflows.source import checked_source
from holdout_guard.policy.schema import NAME_PATTERN
from holdout_guard.setup.init.baseline import Baseline
from holdout_guard.setup.init.splitting import SplitOptions


class InitOptions(NamedTuple):
    paths: Sequence[str] = ()
    name: str | None = None
    runners: Sequence[str] = ()
    owners: Sequence[str] = ()
    source: str | None = None
    baseline: Baseline | None = None
    keeps_owners: bool = False  # If set, `owners` goes only to sets that have none.
    split: SplitOptions | None = None
    updates_workflow: bool = False  # Giving a source does that too.


def check_options(options: InitOptions) -> None:
    name, owners = options.name, options.owners
    if options.source is not None:
        checked_source(options.source)
    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise UsageError(f"a set's name is made of letters, digits, '_', '.' and '-', not {name!r}")
    for owner in owners:
        if not re.fullmatch(OWNER_PATTERN, owner):
            raise UsageError(f"an owner is @user, @org/team or an e-mail address, not {owner!r}")
