"""The waivers that `init` writes for what is there already."""

from collections.abc import Iterable, Mapping, Sequence

from holdout_guard.core.finding import Finding
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import Waiver
from holdout_guard.policy.baseline_file import as_fields

_REASONS = {
    ("reference", "error"): "was here before the guard",
    ("reference", "warning"): "may name the set, and was here before the guard",
    ("copy", "error"): "held copies of cases before the guard",
    ("banned", "error"): "was here before the ban",
}
_PAGE = 2500  # bytes, up to which the policy holds its waivers itself

Owner = str | int  # a set's name, or a ban's number


def is_waivable(finding: Finding) -> bool:
    return (finding.rule, finding.severity) in _REASONS and bool(finding.fingerprints)


def waivers_for(findings: Iterable[Finding]) -> dict[Owner, list[Waiver]]:
    """One for each file and kind of finding."""
    lines: dict[tuple[Owner, str, str], set[str]] = {}
    for finding in findings:
        owner = finding.set or "" if finding.ban is None else finding.ban
        key = owner, _as_pattern(finding.path or ""), _REASONS[finding.rule, finding.severity]
        lines.setdefault(key, set()).update(finding.fingerprints)
    waivers: dict[Owner, list[Waiver]] = {}
    for (owner, path, reason), fingerprints in lines.items():
        waivers.setdefault(owner, []).append(Waiver(PathSet([path]), reason, frozenset(fingerprints)))
    return waivers


def fit_on_a_page(policy_size: int, waivers: Mapping[Owner, Sequence[Waiver]]) -> bool:
    return policy_size + sum(len(str(as_fields(one))) + 10 for own in waivers.values() for one in own) <= _PAGE


def merged(waivers: Iterable[Waiver]) -> list[Waiver]:
    """Joins those that have the same path and reason."""
    joined: dict[tuple[PathSet, str], frozenset[str]] = {}
    for waiver in waivers:
        joined[waiver.path, waiver.reason] = joined.get((waiver.path, waiver.reason), frozenset()) | (
            waiver.lines or set()
        )
    return [Waiver(path, reason, lines) for (path, reason), lines in joined.items()]


def _as_pattern(path: str) -> str:
    """`?` stands in for what a policy cannot spell."""
    spelled = "".join(char if char.isprintable() and char != "\\" else "?" for char in path)
    if spelled != path or spelled != spelled.strip():
        return spelled.replace("[", "[[]").replace(" ", "?")
    return path
