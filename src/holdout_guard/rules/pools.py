"""No example is in two pools, and no prompt runs to its cut or shows the target.

Some projects hold nothing out. The examples are dealt into pools, each pool trains one model, and each
example is judged only by the models that never saw it. That is honest only while the pools are
disjoint, and while a prompt stops before the event that the models are to foresee.

Keys are compared as a spreadsheet would leave them: 17, 17.0 and 017 are one example. A table that
lacks the key, or a date that cannot be read, is not called clean.
"""

from array import array
from collections.abc import Iterator
from zlib import crc32

from holdout_guard.cases.pools import CutCheck, Tables
from holdout_guard.content.formats.gitignore import Ignores
from holdout_guard.content.tables import strings
from holdout_guard.content.values import Field
from holdout_guard.core.errors import FormatError
from holdout_guard.core.finding import Finding, FindingKind, Outcome, Unchecked
from holdout_guard.core.paths import PathSet
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.policy import POLICY_FILE, Pool, Prompts
from holdout_guard.core.wording import listing, plural
from holdout_guard.rules.context import Context

_MOST_LOCATED = 100_000  # shared keys; past this, the count is of hashes alone


def check(context: Context) -> Iterator[Outcome]:
    for pool in context.policy.pools.values():
        if _concerns(context, pool, pool.paths):
            yield from _Check(context, pool).members()
        if pool.prompts and _concerns(context, pool, pool.prompts.paths):
            yield from _Check(context, pool).prompts(pool.prompts)


def _concerns(context: Context, pool: Pool, paths: PathSet) -> bool:
    """A commit that edits some other part of the policy reads no table."""
    change = context.change
    if not change.mode.is_hook or any(path in paths for path in change.affected):
        return True
    earlier = (policy.pools.get(pool.name) for policy in context.earlier_policies)
    return POLICY_FILE in change.affected and not any(old and old._replace(line=pool.line) == pool for old in earlier)


class _Check:
    def __init__(self, context: Context, pool: Pool) -> None:
        self.context, self.pool = context, pool
        self.base = Finding("pools", "", "", set=pool.name, path=POLICY_FILE, line=pool.line)

    def _gaps(self, what: str, paths: PathSet, found: Tables) -> Iterator[Outcome]:
        ignores = Ignores(self.context.tree)
        ignored = not found.files and all(root in ignores or f"{root}/x.csv" in ignores for root in paths.roots)
        if absent := found.absent or list(paths) * ignored:
            message = f"{what} was not checked, as it is kept outside git and is not here: {listing(absent)}"
            yield self.base._replace(severity="warning", message=message, fix="fetch the data, and check again")
        elif not found.files and found.others:
            yield Unchecked("pools", f"{what} has no table that can be read: {listing(found.others)}")
        elif not found.files:
            message = f"{what} matches no file: {', '.join(paths)}"
            yield self.base._replace(
                message=message, fix="correct its paths, or `git add` its tables", evidence=paths.patterns
            )
        for path, line in found.keyless.items():
            message = f"a row has no value for `{self.pool.key}`, so it cannot be told from those of other pools"
            yield self.base._replace(severity="warning", message=message, fix="fill it in", path=path, line=line)

    def members(self) -> Iterator[Outcome]:
        """Keys are held as hashes, 8 bytes each. Only the few that collide are then read again as text."""
        tree, disk, pool = self.context.tree, self.context.change.disk, self.pool
        members = {name: Tables(tree, disk, paths) for name, paths in pool.members.items()}
        hashes: dict[str, array[int]] = {}
        suspects: dict[str, set[int]] = {}
        for name, member in members.items():
            try:
                own = {hash(key) for key, _, _ in member.keys(pool.key)}
            except FormatError as error:
                yield Unchecked("pools", f'the pool "{name}" could not be read: {error}')
                continue
            yield from self._gaps(f'the pool "{name}"', pool.members[name], member)
            for other, theirs in hashes.items():
                if shared := own.intersection(theirs):
                    for side in (name, other):
                        suspects.setdefault(side, set()).update(sorted(shared)[:_MOST_LOCATED])
            hashes[name] = array("q", own)
        places: dict[str, dict[str, tuple[str, int]]] = {name: {} for name in members if name in suspects}
        for name, found in places.items():
            for key, path, line in members[name].keys(pool.key):
                if hash(key) in suspects[name]:
                    found.setdefault(key, (path, line))
        names = list(places)
        for at, one in enumerate(names):
            for other in names[at + 1 :]:
                if keys := [key for key in places[other] if key in places[one]]:
                    yield self._overlap(keys, (one, *places[one][keys[0]]), (other, *places[other][keys[0]]))

    def _overlap(self, keys: list[str], first: tuple[str, str, int], second: tuple[str, str, int]) -> Finding:
        if first[1] in self.context.change.touched and second[1] not in self.context.change.touched:
            first, second = second, first
        count = f"at least {_MOST_LOCATED:,} examples" if len(keys) >= _MOST_LOCATED else plural(len(keys), "example")
        ids = [key for key in keys if len(key) <= 40 and " " not in key]  # a key may be a case's text
        named = f" ({self.pool.key} {listing(ids, 3)})" if ids else ""
        return self.base._replace(
            message=f'{count} in the pool "{second[0]}" also in "{first[0]}", first at {first[1]}:{first[2]}{named}',
            fix="keep each example in one pool, and retrain the model of the pool that loses it",
            path=second[1],
            line=second[2],
            evidence=(*sorted((first[0], second[0])), _digest(keys)),
        )

    def prompts(self, prompts: Prompts) -> Iterator[Outcome]:
        found = Tables(self.context.tree, self.context.change.disk, prompts.paths)
        target, key = TimedPattern(prompts.target) if prompts.target else None, Field(self.pool.key)
        try:
            for path, rows in found.rows([name for name in (prompts.time, prompts.cut) if name]):
                cuts = CutCheck(path, prompts.time, prompts.cut) if prompts.time and prompts.cut else None
                showing = []
                for line, record in rows:
                    if cuts:
                        cuts.add(line, record)
                    own = key.get(record)
                    if target and target.is_in("\n".join(t for t in strings(record) if t is not own), path):
                        showing.append(line)
                yield from self._rows(
                    path, showing, FindingKind.PROMPT_SHOWS_TARGET, "remove the target from the prompt"
                )
                late = cuts.finish() if cuts else []
                fix = f"keep only rows whose {prompts.time} is before {prompts.cut}"
                yield from self._rows(path, late, FindingKind.PROMPT_PAST_CUT, fix)
        except FormatError as error:
            yield Unchecked("pools", f"the prompts could not be read: {error}")
        yield from self._gaps("the prompts' path", prompts.paths, found)

    def _rows(self, path: str, lines: list[int], kind: FindingKind, fix: str) -> Iterator[Finding]:
        if lines:
            more = f" (lines {listing([str(line) for line in lines])})" if lines[1:] else ""
            entry = self.context.tree.entry(path)
            finding = self.base._replace(kind=kind, evidence=(entry.oid if entry else _digest(list(map(str, lines))),))
            fault = "at or past the cut" if kind is FindingKind.PROMPT_PAST_CUT else "showing the target"
            message = f"has {plural(len(lines), 'row')} {fault}{more}, so a model sees what it is to foresee"
            yield finding._replace(message=message, fix=fix, path=path, line=lines[0])


def _digest(texts: list[str]) -> str:
    return f"{len(texts)}:{crc32(ascii(sorted(texts)).encode()):08x}"
