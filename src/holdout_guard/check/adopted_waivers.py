"""The waivers that `init` writes for what is there already."""

from collections.abc import Iterable, Mapping, Sequence

from holdout_guard.core.finding import Finding, FindingKind
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import Waiver
from holdout_guard.policy.baseline_file import as_fields

_REASONS = {
    ("reference", "error"): "was here before the guard",
    ("reference", "warning"): "may name the set, and was here before the guard",
    ("leak", "error"): "leaked before the guard, so the score is too good until this is mended",
    ("leak", "warning"): "may steer choices by the set, and was here before the guard",
    ("copy", "error"): "held copies of cases before the guard",
    ("banned", "error"): "was here before the ban",
}
_PAGE = 2500  # bytes, up to which the policy holds its waivers itself
_LAYOUT = 10  # bytes that a waiver takes there besides its fields

Holder = str | int  # whose `allow` has a waiver: a set, by its name, or a ban, by its number


def is_waivable(finding: Finding) -> bool:
    if finding.kind is FindingKind.UNREAD:  # Code that was not checked must go on being named.
        return False
    return (finding.rule, finding.severity) in _REASONS and bool(finding.fingerprints)


def waivers_for(findings: Iterable[Finding]) -> dict[Holder, list[Waiver]]:
    """Returns one waiver for each file and kind of finding."""
    waivers: dict[Holder, list[Waiver]] = {}
    for finding in findings:
        path = PathSet([_as_pattern(finding.path or "")])
        reason = _REASONS[finding.rule, finding.severity]
        waivers.setdefault(_holder(finding), []).append(Waiver(path, reason, frozenset(finding.fingerprints)))
    return {holder: merged(own) for holder, own in waivers.items()}


def _holder(finding: Finding) -> Holder:
    if finding.ban is not None:
        return finding.ban
    return finding.set or ""


def fit_on_a_page(policy_size: int, waivers: Mapping[Holder, Sequence[Waiver]]) -> bool:
    size = policy_size
    for own in waivers.values():
        size += sum(len(str(as_fields(waiver))) + _LAYOUT for waiver in own)
    return size <= _PAGE


def merged(waivers: Iterable[Waiver]) -> list[Waiver]:
    """Joins the waivers that have the same path and reason."""
    lines: dict[tuple[PathSet, str], set[str]] = {}
    for waiver in waivers:
        lines.setdefault((waiver.path, waiver.reason), set()).update(waiver.lines or ())
    return [Waiver(path, reason, frozenset(own)) for (path, reason), own in lines.items()]


def _as_pattern(path: str) -> str:
    """Returns a pattern for the path, in which `?` stands in for what a policy cannot spell."""
    spelled = "".join(char if char.isprintable() and char != "\\" else "?" for char in path)
    if spelled == path and path == path.strip():
        return path
    return spelled.replace("[", "[[]").replace(" ", "?")
