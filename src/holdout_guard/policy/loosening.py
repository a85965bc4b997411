"""Names each way in which one policy asks less than another."""

from collections.abc import Iterable, Iterator, Sequence

from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import LEAK_PREFIX, Ban, Budget, Cases, HeldOutSet, Pool, View, Waiver
from holdout_guard.core.wording import listing, plural

_DAYS = {"week": 7, "month": 30.4, "quarter": 91.3, "year": 365.25, "ever": float("inf")}


def allows_more(new: Budget, old: Budget) -> bool:
    """Returns whether the new budget allows more reads at once, or more in the long run."""
    return new.reads > old.reads or new.reads / _DAYS[new.per] > old.reads / _DAYS[old.per]


def of_set(old: HeldOutSet, new: HeldOutSet) -> Iterator[str]:
    yield from _coverage(old, new)
    yield from _owners(old.owners, new.owners)
    yield from _waivers(old.allow, new.allow)
    yield from _harmless(old.allow, new.allow)
    if (old.match, new.match) == ("words", "code"):
        yield "match goes from words to code"
    yield from _budget(old.budget, new.budget)
    yield from _terms_of_reads(old, new)
    yield from _cases(old.cases, new.cases)


def _coverage(old: HeldOutSet, new: HeldOutSet) -> Iterator[str]:
    yield from _named("paths no longer covers", _uncovered(PathSet(old.plain_paths), new.paths))
    yield from _named("defined_in no longer covers", _uncovered(old.defined_in, new.defined_in))
    # Those files may reach the set, as its runners may.
    reached = PathSet([*old.defined_in, *old.runners])
    yield from _named("defined_in gains", _uncovered(new.defined_in, reached))
    yield from _named("system no longer covers", _uncovered(old.system, new.system))
    yield from _named("runners gains", _uncovered(new.runners, old.runners))
    yield from _named("results gains", _uncovered(new.results, old.results))
    yield from _named("results no longer keeps", _uncovered(old.results, new.results))
    yield from _named("training no longer covers", _uncovered(old.training, new.training))
    yield from _named("drawn_from gains", _uncovered(new.drawn_from, old.drawn_from))
    yield from _named("drawn_from no longer covers", _uncovered(old.drawn_from, new.drawn_from))
    yield from _named("names loses", _gone(old.names, new.names))
    yield from _named("quoted_in loses", _gone(old.quoted_in, new.quoted_in))


def _budget(old: Budget, new: Budget) -> Iterator[str]:
    if allows_more(new, old):
        yield f"budget goes from {old.reads} to {new.reads} reads, per {new.per}"
    if new.reserve < old.reserve:
        yield f"budget.reserve goes from {old.reserve} to {new.reserve}"
    if old.shared and not new.shared:
        yield "budget.shared is switched off"


def _terms_of_reads(old: HeldOutSet, new: HeldOutSet) -> Iterator[str]:
    if old.metric and old.metric != new.metric:
        yield f"metric goes from {old.metric} to {new.metric}" if new.metric else "metric is removed"
    if (old.reveal, new.reveal) == ("score", "all"):
        yield "reveal goes from score to all"
    if old.hidden and not new.hidden:
        yield "hidden is switched off"
    if old.recipients and not new.recipients:
        yield "encrypted is removed"
    elif old.recipients:
        yield from _named("encrypted.recipients gains", _gone(new.recipients, old.recipients))
    if old.once and not new.once:
        yield "once is switched off"
    if old.tolerance and (new.tolerance or 0) < old.tolerance:
        yield "thresholdout gets a lower tolerance, and so less noise" if new.tolerance else "thresholdout is removed"


def _cases(old: Cases, new: Cases) -> Iterator[str]:
    if new.text and old.text != new.text:
        yield f"cases.text now seeks copies of the field {new.text} alone"
    yield from _kept_apart("key", old.key, new.key, is_denied=new.has_no_key and not old.has_no_key)
    yield from _kept_apart("key_in_name", old.key_in_name, new.key_in_name, is_denied=False)
    yield from _kept_apart("time", old.time, new.time, is_denied=new.has_no_time and not old.has_no_time)
    if new.stated_count and old.stated_count != new.stated_count:
        yield f"cases.count is {'changed' if old.stated_count else 'set'} to {new.stated_count}"
    yield from _support("cases", old, new)
    new_views = {view.name: view for view in new.views}
    for view in old.views:
        where = f"cases.views.{view.name}"
        if view.name in new_views:
            yield from _support(where, view, new_views[view.name])
        else:
            yield f"{where} is removed"


def _kept_apart(key: str, old: str | None, new: str | None, *, is_denied: bool) -> Iterator[str]:
    if is_denied:
        yield f"cases.{key} is set to false"
    elif old and old != new:
        yield f"cases.{key} is {'changed' if new else 'removed'}"


def of_pool(old: Pool, new: Pool) -> Iterator[str]:
    for name, paths in old.members.items():
        yield from _named(f"members.{name} no longer covers", _uncovered(paths, new.members.get(name, PathSet())))
    if old.key != new.key:
        yield f"key goes from {old.key} to {new.key}"
    yield from _owners(old.owners, new.owners)
    if old.prompts and not new.prompts:
        yield "prompts is removed"
    elif old.prompts and new.prompts:
        yield from _named("prompts.paths no longer covers", _uncovered(old.prompts.paths, new.prompts.paths))
        had = [key for key in ("time", "cut", "target") if getattr(old.prompts, key) is not None]
        keys = [key for key in had if getattr(old.prompts, key) != getattr(new.prompts, key)]
        yield from _named("prompts changes or loses", keys)


def of_bans(old: Sequence[Ban], new: Sequence[Ban]) -> Iterator[str]:
    for ban in old:
        heirs = _on_same_practice(ban, new)
        name = f"the ban on {ban.preset or ban.pattern}"
        if not heirs:
            yield f"{name} is removed"
            continue
        covered = PathSet(path for heir in heirs for path in heir.paths)
        yield from _named(f"{name} no longer covers", _uncovered(ban.paths, covered))
        waived = [waiver for earlier in _on_same_practice(ban, old) for waiver in earlier.allow]
        for heir in heirs:
            for change in _waivers(waived, heir.allow):
                yield f"{name}: {change}"


def _on_same_practice(ban: Ban, bans: Sequence[Ban]) -> list[Ban]:
    return [other for other in bans if (other.pattern, other.preset) == (ban.pattern, ban.preset)]


def _support(where: str, old: Cases | View, new: Cases | View) -> Iterator[str]:
    if old.label and old.label != new.label:
        yield f"{where}.label is {'changed' if new.label else 'removed'}"
    yield from _named(f"{where}.classes loses", _gone(old.classes, new.classes))
    if new.min_support < old.min_support:
        yield f"{where}.min_support goes from {old.min_support} to {new.min_support}"


def _owners(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    if old and not new:
        yield "owners is removed, so nothing needs approval"
    elif old:
        yield from _named("owners gains", _gone(map(str.lower, new), map(str.lower, old)))


def _waivers(old: Sequence[Waiver], new: Sequence[Waiver]) -> Iterator[str]:
    for waiver in new:
        if not waiver.harmless and (gain := _gain(old, waiver)):
            yield f"allow gains {gain}"


def _harmless(old: Sequence[Waiver], new: Sequence[Waiver]) -> Iterator[str]:
    vouched_for = [waiver for waiver in old if waiver.harmless]
    for waiver in new:
        if waiver.harmless and (gain := _gain(vouched_for, waiver)):
            yield f"allow now calls {gain} harmless"


def _gain(old: Sequence[Waiver], waiver: Waiver) -> str | None:
    """Names what the waiver covers and the old ones did not."""
    path = waiver.path.patterns[0]
    earlier = [other for other in old if path.rstrip("/") in other.path]
    whole = [other for other in earlier if other.lines is None]
    if waiver.lines is None:
        return None if whole else f"all of {path}"
    if any(other.covers_leaks for other in whole):
        return None
    added = waiver.lines.difference(*(other.lines or () for other in earlier))
    if whole:
        added = frozenset(line for line in added if line.startswith(LEAK_PREFIX))
    return f"{plural(len(added), 'line')} of {path}" if added else None


def _uncovered(these: PathSet, those: PathSet) -> list[str]:
    """Returns the patterns of `these` that lie outside `those`."""
    return [pattern or "." for pattern in these if pattern.rstrip("/") not in those]


def _gone(old: Iterable[str], new: Iterable[str]) -> list[str]:
    return sorted(set(old) - set(new))


def _named(change: str, names: list[str]) -> Iterator[str]:
    if names:
        yield f"{change} {listing(names)}"
