"""What the rules see and what they return: trees, changes, the policy, findings and the report.

Named tuples and plain classes, because `dataclasses` would add a tenth to the commit hook's time.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from holdout_guard.errors import CannotCheck
from holdout_guard.paths import PathSet, is_litter

POLICY_FILE = ".holdout-guard.yaml"
OWNER_PATTERN = r"@[A-Za-z0-9][A-Za-z0-9_-]*(/[A-Za-z0-9_.-]+)?|[^@\s]+@[^@\s.]+(\.[^@\s.]+)+"
LINE = "__line__"  # under this key, a checked record of the policy says where it starts
MAX_HELD = 128 << 20  # bytes
READS_BRANCH = "holdout-guard/reads"

# --- Trees ---


class Entry(NamedTuple):
    """A file as git stores it."""

    mode: str
    oid: str

    @property
    def is_symlink(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


File = tuple[str, Entry]


class Blob(NamedTuple):
    """A file's content, which must be consumed or dropped before the next blob is asked for."""

    path: str
    entry: Entry
    size: int
    chunks: Iterator[bytes]

    def read(self) -> bytes:
        return b"".join(self.chunks)


class Tree(ABC):
    """The files of a commit, the index or the work tree. Only `under("")` lists all of them."""

    cache: Cache
    sparse: Collection[str] = ()  # of a work tree: the files that a sparse checkout keeps off the disk

    @abstractmethod
    def entry(self, path: str) -> Entry | None: ...

    @abstractmethod
    def under(self, folder: str) -> Mapping[str, Entry]:
        """Every file below the folder, by its whole path."""

    @abstractmethod
    def differences(self, other: Tree) -> Collection[str]:
        """The paths that are not the same in both trees."""

    @abstractmethod
    def blobs(self, files: Iterable[File]) -> Iterator[Blob]:
        """The content of many files in one batch, of this tree or any other. Submodules are skipped."""

    @abstractmethod
    def sizes(self, files: Iterable[File]) -> list[int]: ...

    def narrow(self, files: Mapping[str, Entry], needles: Collection[bytes]) -> Mapping[str, Entry]:
        """Drop files that are cheaply known to hold none of the needles, in any ASCII letter case. Never a link."""
        return files

    def read(self, path: str) -> bytes | None:
        entry = self.entry(path)
        return self.content(path, entry) if entry else None

    def content(self, path: str, entry: Entry) -> bytes:
        """For files that must be held whole: the policy, logs, freezes and documents."""
        content = b""
        for blob in self.blobs([(path, entry)]):
            if blob.size > MAX_HELD:
                raise CannotCheck(f"{path} is over {MAX_HELD >> 20} MiB, the limit for a file that is read whole")
            content = blob.read()
        return content

    def select(self, patterns: PathSet) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for root in patterns.roots:
            entry = self.entry(root) if root else None
            candidates = {root: entry} if entry else self.under(root)
            found.update((path, entry) for path, entry in candidates.items() if path in patterns)
        return found


class Disk(Protocol):
    """The work tree's folder, for data that git does not hold."""

    def size(self, path: str) -> int | None: ...

    def chunks(self, path: str) -> Iterator[bytes]: ...

    def ignored(self, patterns: PathSet) -> list[str]: ...

    def stamp(self, path: str) -> object:
        """Changes whenever the file does."""

    def large_file(self, oid: str, path: str) -> Iterator[bytes] | None:
        """The content behind an LFS pointer, if this machine has it."""


class Cache(Protocol):
    def get(self, kind: str, key: str) -> memoryview | None: ...

    def put(self, kind: str, key: str, content: bytes) -> None: ...


# --- Changes ---


class Step:
    """A commit at which one of some watched paths changed, linked to the steps before it."""

    def __init__(
        self,
        commit: str | None,
        files: Mapping[str, Entry],
        parents: Sequence[Step],
        tree: Callable[[], Tree],
        *,
        inside: bool,
        merges: bool = False,
    ) -> None:
        self.commit = commit  # None: not committed yet
        self.files = files  # the watched paths that exist here
        self.parents = parents
        self.tree = tree
        self.inside = inside  # part of the change itself, not of its past
        self.merges = merges  # a merge, a squash or a force-push: lines may change order


class History(Protocol):
    examined: int  # how many commits have been looked at

    def steps(self, paths: Collection[str], *, past: bool) -> Sequence[Step]:
        """Oldest first, ending at the resulting tree. Without `past`, they start at what the change builds on."""

    def versions(self) -> Iterator[tuple[str, str, Entry]]:
        """(commit, path, entry) for each version of a file that a commit of the change brought in."""

    def gap(self, *, past: bool) -> str | None:
        """Why those steps are not the whole story, as in a shallow clone."""


class Proposal(NamedTuple):
    """A part of a change that is approved as one: a pull request, or with no number, what was pushed directly."""

    number: int | None
    author: str | None
    start: str | None
    end: str
    paths: Sequence[str]


class Review(NamedTuple):
    login: str
    state: str
    commit: str | None


class Approvals(Protocol):
    """What a forge knows of a change. Any of these may raise CannotCheck."""

    pusher: str | None  # of a push to the default branch

    @property
    def base(self) -> Tree:
        """The tree whose policy and CODEOWNERS decide."""

    @property
    def changed(self) -> Collection[str]: ...

    def proposals(self, paths: Collection[str]) -> Iterable[Proposal]: ...

    def reviews(self, proposal: Proposal) -> Sequence[Review]:
        """Each person's latest deciding review."""

    def changed_since(
        self, proposal: Proposal, commit: str, guarded: Callable[[str], bool], logs: Collection[str]
    ) -> list[str]:
        """The guarded paths that the proposal no longer changes in the way that it did at `commit`."""

    def is_owner(self, login: str, owner: str) -> bool: ...

    def is_only_member(self, login: str, owner: str) -> bool: ...

    def can_write(self, login: str) -> bool | None: ...

    def gated(self) -> bool:
        """Whether the forge itself requires code-owner review on the branch."""


class Change:
    """A resulting tree, what it builds on, and its commits on demand."""

    def __init__(
        self,
        after: Tree,
        parents: Sequence[Tree],
        history: History,
        *,
        whole: bool,
        lenient: bool = False,
        pending: bool = False,
        disk: Disk | None = None,
    ) -> None:
        self.after = after
        self.parents = parents
        self.history = history
        self.whole = whole  # look at every file and all history, not only at what the change brings in
        self.lenient = lenient  # a fault that a parent had, and the change leaves alone, is only a warning
        self.pending = pending  # the result is not committed: it is the index, or with `whole` the work tree
        self.disk = disk
        self.approvals: Approvals | None = None

    @cached_property
    def touched(self) -> frozenset[str]:
        """The paths that differ from every parent's, deleted ones included."""
        if not self.parents:
            return frozenset(self.after.under(""))
        first, *others = (self.after.differences(parent) for parent in self.parents)
        return frozenset(first).intersection(*others)

    @cached_property
    def affected(self) -> frozenset[str]:
        """The paths that differ from any parent's: a merge of two sound trees can be at fault."""
        return self.touched.union(*(self.after.differences(parent) for parent in self.parents if self.parents[1:]))

    def touches(self, *paths: str) -> bool:
        """The same as looking in `touched`, without comparing whole trees."""
        if not self.whole or "touched" in vars(self):
            return not self.touched.isdisjoint(paths)
        return any(all(self.after.entry(path) != parent.entry(path) for parent in self.parents) for path in paths)

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        """The files of the resulting tree that a scan must read."""
        if self.whole:
            return self.after.under("")
        return {path: entry for path in sorted(self.touched) if (entry := self.after.entry(path))}


# --- The policy ---


class Waiver(NamedTuple):
    path: PathSet
    reason: str
    lines: frozenset[str] | None = None  # fingerprints; None covers the whole file
    line: int = 0  # where the policy says so


class Budget(NamedTuple):
    reads: int = 20
    per: str = "quarter"
    reserve: int = 0


class View(NamedTuple):
    name: str
    where: Mapping[str, Any]
    files: PathSet
    label: str | None
    classes: tuple[str, ...]
    min_support: int


class Cases(NamedTuple):
    text: str | None = None
    label: str | None = None
    classes: tuple[str, ...] = ()
    min_support: int = 1
    views: tuple[View, ...] = ()


class HeldOutSet(NamedTuple):
    name: str
    paths: PathSet
    log: str
    freeze: str
    runners: PathSet = PathSet()
    owners: tuple[str, ...] = ()
    system: PathSet = PathSet()
    names: tuple[str, ...] = ()
    match: str = "code"
    allow: tuple[Waiver, ...] = ()
    budget: Budget = Budget()
    once: bool = False
    tolerance: float | None = None  # of thresholdout
    cases: Cases = Cases()
    results: PathSet = PathSet()
    quoted_in: tuple[str, ...] = ()
    line: int = 0


class Prompts(NamedTuple):
    paths: PathSet
    time: str | None
    cut: str | None
    target: str | None


class Pool(NamedTuple):
    name: str
    members: Mapping[str, PathSet]
    key: str
    owners: tuple[str, ...] = ()
    prompts: Prompts | None = None
    line: int = 0

    @property
    def paths(self) -> PathSet:
        """Of all the members."""
        return PathSet(path for member in self.members.values() for path in member)


class Ban(NamedTuple):
    pattern: str | None
    preset: str | None
    paths: PathSet
    reason: str
    allow: tuple[Waiver, ...] = ()
    line: int = 0


class Policy:
    def __init__(self, sets: Iterable[HeldOutSet] = (), pools: Iterable[Pool] = (), banned: Iterable[Ban] = ()) -> None:
        self.sets = {held_out.name: held_out for held_out in sets}
        self.pools = {pool.name: pool for pool in pools}
        self.banned = tuple(banned)
        self._data: dict[object, dict[str, Entry]] = {}
        # Every log and freeze, and the policy itself.
        self.records = frozenset({POLICY_FILE, *(path for s in self.sets.values() for path in (s.log, s.freeze))})

    @property
    def owner_groups(self) -> list[tuple[str, ...]]:
        """The owners of each set and pool that has any."""
        return [part.owners for parts in (self.sets, self.pools) for part in parts.values() if part.owners]

    def is_data(self, held_out: HeldOutSet, path: str) -> bool:
        return path in held_out.paths and self._can_be_frozen(held_out, path)

    def data(self, held_out: HeldOutSet, tree: Tree) -> dict[str, Entry]:
        """Remembered, since most rules ask and a set may have a file for each case. Do not change it."""
        key = tree, held_out.paths, held_out.results, held_out.quoted_in
        if key not in self._data:
            self._data[key] = {p: e for p, e in tree.select(held_out.paths).items() if self._can_be_frozen(held_out, p)}
        return self._data[key]

    def system(self, held_out: HeldOutSet, tree: Tree) -> dict[str, Entry]:
        files = tree.select(held_out.system).items()
        return {p: e for p, e in files if p not in held_out.paths and self._can_be_frozen(held_out, p)}

    def _can_be_frozen(self, held_out: HeldOutSet, path: str) -> bool:
        """What a read itself writes cannot be frozen, or each read would break the freeze."""
        if path in self.records or path in held_out.quoted_in or is_litter(path):
            return False
        if path not in held_out.results:
            return True
        # A set that lies inside its own results folder is still data.
        return path in held_out.paths and any(root in held_out.results for root in held_out.paths.roots)


# --- Findings ---

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    rule: str
    message: str
    fix: str
    severity: Severity = "error"
    set: str | None = None
    path: str | None = None
    line: int | None = None
    commit: str | None = None
    marks: tuple[str, ...] = ()  # what makes it this fault: waivers and comparisons with a parent go by these
    inherited: bool = False  # a parent had it, and the change leaves it alone
    ban: int | None = None  # which of the policy's bans


class Unchecked(NamedTuple):
    rule: str
    reason: str


class Note(NamedTuple):
    text: str


Outcome = Finding | Unchecked | Note


class Report:
    def __init__(self, outcomes: Iterable[Outcome] = (), *, files: int = 0, commits: int = 0) -> None:
        unique = list(dict.fromkeys(outcomes))
        self.findings = [outcome for outcome in unique if isinstance(outcome, Finding)]
        self.unchecked = [outcome for outcome in unique if isinstance(outcome, Unchecked)]
        self.notes = [outcome.text for outcome in unique if isinstance(outcome, Note)]
        self.files = files
        self.commits = commits

    def plus(self, outcomes: Iterable[Outcome]) -> Report:
        own: list[Outcome] = [*self.findings, *self.unchecked, *map(Note, self.notes)]
        return Report([*own, *outcomes], files=self.files, commits=self.commits)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def exit_code(self) -> int:
        return 1 if self.errors else 3 if self.unchecked else 0
