"""Every class has at least `min_support` cases, in the whole set and in each view, and no view is empty.

A filter or a partition bug can leave a class with no cases. The score is then computed all the same, on
a different task, and a locked set has to be read a second time. Counting first costs no read.

The policy's `cases` names the `label` field, the `classes` and the `views`. Without `classes`, those that
the whole set has are expected in every view.
"""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from holdout_guard.content import tables, values
from holdout_guard.content.gaps import GapKind
from holdout_guard.core.errors import FormatError
from holdout_guard.core.finding import Finding, FindingKind, Note, Outcome, Unchecked
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet, View
from holdout_guard.core.wording import listing, plural
from holdout_guard.rules.context import Context

_REMEMBERED = 10_000


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        if held_out.support and context.concerns(_watched(held_out)) and context.log(held_out).thawed != "data":
            reader = context.reader(held_out)
            inputs = reader.key, held_out.cases, [context.tree.select(view.files) for view in held_out.cases.views]
            if reader.cache.get("support", key := sha256(ascii(inputs).encode()).hexdigest()) is None:
                yield from (outcomes := list(_check_set(context, held_out)))
                if not outcomes:  # Each read asks, and these very files need not be counted again.
                    reader.cache.put("support", key, b"")


def _watched(held_out: HeldOutSet) -> PathSet:
    return PathSet([*held_out.paths, *(path for view in held_out.cases.views for path in view.files)])


class _Tally:
    def __init__(self, view: View) -> None:
        self.view = view
        self._label = values.Field(view.label) if view.label else None
        self._where = [(values.Field(name), wanted) for name, wanted in view.where.items()]
        self._known: dict[str, set[str] | None] = {}
        self.names = {values.canonical(name): name for name in view.classes}
        self.counts: Counter[str] = Counter()
        self.cases = 0

    def add(self, record: Any) -> None:
        cells = [self._label.get(record) if self._label else None, *[field.get(record) for field, _ in self._where]]
        key = repr(cells)  # most rows repeat the values of an earlier one
        if key not in self._known:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            self._known[key] = self._classify(*cells)
        if (classes := self._known[key]) is not None:
            self.cases += 1
            for name in classes:
                self.counts[name] += 1

    def _classify(self, label: Any, *cells: Any) -> set[str] | None:
        """None if the row is not in the view."""
        for cell, (_, wanted) in zip(cells, self._where, strict=True):
            if not any(values.same(have, want) for have in values.items(cell) for want in wanted):
                return None
        labels = () if label is values.MISSING else values.items(label)
        return {name for item in labels for name in self._classes(item)}

    def _classes(self, label: Any) -> list[str]:
        name = values.canonical(label)
        if not name or name in self.names or not self.names:
            return [name] if name else []
        # A cell may list its classes as `a|b` or `a; b`, and a spreadsheet writes true as 1.
        parts = [part.strip(" .") for part in re.split("[|;,]", name)]
        return [known for known in self.names if any(values.same(part, known) for part in parts)] or [name]


def _check_set(context: Context, held_out: HeldOutSet) -> Iterator[Outcome]:
    cases = held_out.cases
    whole = _Tally(View("", {}, PathSet(), cases.label, cases.classes, cases.min_support))
    tallies = [whole, *map(_Tally, cases.views)]
    own = context.reader(held_out).files
    files = {**own, **{path: entry for view in cases.views for path, entry in context.tree.select(view.files).items()}}
    wanted = [name for tally in tallies for name in (tally.view.label, *tally.view.where) if name]
    absent = []
    try:
        for content in context.reader(held_out).store.contents(files.items(), _watched(held_out)):
            if content.gap and not content.gap.may_close:
                raise FormatError(content.path, None, content.gap.cause)
            if content.gap and content.gap.kind is GapKind.ENCRYPTED:
                yield Note(f'the classes of "{held_out.name}" were not counted, since that needs the key')
                return
            if content.gap:
                absent.append(content.path)
            elif tables.table_kind(content.path):
                places = (content.file, content.source[0])
                counting = [t for t in tallies if any(place in (t.view.files or held_out.paths) for place in places)]
                for _, record in tables.rows(content.path, content.chunks, wanted):
                    for tally in counting:
                        tally.add(record)
    except FormatError as error:
        yield Unchecked("support", f"the cases could not be counted: {error}")
        return
    base = Finding("support", "", "", set=held_out.name, path=POLICY_FILE, line=held_out.line)
    if absent:
        message = f"the cases could not be counted, as their content is not here: {listing(absent)}"
        yield base._replace(severity="warning", message=message, fix="fetch the data, and check again")
        return
    refreeze = context.policy.command("freeze", held_out)
    fix = f'correct the data and run {refreeze} --reason "...", or correct `cases` in {POLICY_FILE}'
    for tally in tallies:
        yield from _shortfalls(tally, whole, base._replace(fix=fix, evidence=(tally.view.name,)))


def _shortfalls(tally: _Tally, whole: _Tally, base: Finding) -> Iterator[Finding]:
    view, the_set = tally.view, f'the set "{base.set}"'
    where = f'the view "{view.name}" of {the_set}' if view.name else the_set
    if not tally.cases:
        yield base._replace(message=f"{where} has no cases", kind=FindingKind.VIEW_EMPTY)
    elif view.label and not tally.counts:
        message = f"no case in {where} has a value for the label `{view.label}`"
        yield base._replace(message=message, kind=FindingKind.VIEW_UNLABELLED)
    else:
        seen = whole.counts if view.label == whole.view.label else tally.counts
        expected = tally.names or {name: name if len(name.split()) < 5 else "(a long label)" for name in sorted(seen)}
        for key, name in expected.items():
            if (found := tally.counts[key]) < view.min_support:
                needed = f"min_support is {view.min_support}"
                message = f'the class "{name[:60]}" has {plural(found, "case")} in {where}; {needed}'
                yield base._replace(message=message, evidence=(view.name, key, str(found)))
