"""The registry: every rule, in the order in which findings are shown.

Each module has `check(context)`, which returns outcomes and neither runs git nor prints.
Its docstring is what `holdout-guard explain` shows.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    why: str
    scans: bool = False  # It reads files that the policy does not name.
    knows_origin: bool = False  # It marks its own old faults. Otherwise the engine runs it on each parent to find them.
    needs: str | None = None  # Where the policy does not use this key, the module is not even imported.

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.name}")

    @property
    def explanation(self) -> str:
        return (self.module.__doc__ or self.why).strip()


_REFERENCE = "a set stays independent only while no choice that you ship was made with its help"
_DISCLOSURE = "a reader can weigh a score only if told how often the set was read, and what changed"
_RULES = (
    Rule("reference", _REFERENCE, scans=True, knows_origin=True),
    Rule("log", "a score means little unless everyone can count the reads behind it", knows_origin=True),
    Rule("freeze", "scores can be compared only while the data and the system are the ones that were frozen"),
    Rule("owners", "a change to the set or its rules must be seen by someone who answers for them"),
    Rule("approval", "nobody should be able to spend or alter a set alone", knows_origin=True),
    Rule("policy", "a guard that watches nothing, or is quietly relaxed, passes everything"),
    Rule("copy", "a case that is also where you train or tune is not held out", scans=True, knows_origin=True),
    Rule("support", "a class with no cases makes the score a measure of some other task", needs="support"),
    Rule("results", "if a rerun may replace an earlier result, only the better number survives", needs="results"),
    Rule("disclosure", _DISCLOSURE, needs="quoted_in"),
    Rule(
        "pools", "a model's verdict counts only on an example that it never saw, from before the event", needs="pools"
    ),
    Rule("banned", "this project has decided against that practice", scans=True, knows_origin=True, needs="banned"),
)
RULES = {rule.name: rule for rule in _RULES}
