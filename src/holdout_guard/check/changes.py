"""The ways to make a Change: what is staged, a range or a push, one commit, or the work tree."""

from collections.abc import Collection, Sequence

from holdout_guard.core.change import Change, Mode
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.tree import Tree
from holdout_guard.git.disk import WorkFolder
from holdout_guard.git.history import GitHistory
from holdout_guard.git.repository import Repository


def staged(repository: Repository) -> Change:
    repository.need_work_tree("--staged")
    return uncommitted(repository, repository.index_tree().read_ahead(), Mode.STAGED)


def worktree(repository: Repository, *, all_needed: bool = False) -> Change:
    """With `all_needed`, the whole work tree is listed at once, which saves listing parts of it first."""
    repository.need_work_tree("Checking without --at or --range")
    tree = repository.work_tree()
    if all_needed:
        tree.under("")
    return uncommitted(repository, tree, Mode.WORK_TREE)


def uncommitted(repository: Repository, tree: Tree, mode: Mode) -> Change:
    tips = [repository.head, *repository.merging()] if repository.head else []
    history = GitHistory(repository, tips, pending=tree)
    parents = [repository.tree(tip) for tip in tips]
    return Change(tree, parents, history, mode, _disk(repository))


def at(repository: Repository, commit: str) -> Change:
    return Change(repository.tree(commit), [], GitHistory(repository, [commit]), Mode.COMMIT, _disk(repository))


def between(
    repository: Repository,
    bases: Sequence[str],
    head: str,
    mode: Mode,
    *,
    replaced: str | None = None,
    squashed: Collection[str] = (),
) -> Change:
    """The commits from `bases` to `head`. `replaced` is a tip that `head` takes the place of."""
    if replaced and repository.is_ancestor(replaced, head):
        replaced = None
    history = GitHistory(repository, [head], bases=bases or None, replaced=replaced, squashed=squashed)
    parents = [repository.tree(base) for base in bases]
    if not bases:  # With nothing to start from, everything is new.
        mode = Mode.PULL_REQUEST if mode.forgives_old_faults else Mode.COMMIT
    return Change(repository.tree(head), parents, history, mode, _disk(repository))


def from_range(repository: Repository, text: str) -> Change:
    """`A..B` is B replacing A; `A...B` starts from their merge base."""
    dots = "..." if "..." in text else ".."
    older, found, newer = text.partition(dots)
    if not found:
        raise UsageError(f"--range takes A..B or A...B, not {text!r}; for one commit, use --at")
    head = repository.resolve(newer or "HEAD")
    if is_null(older):
        return pushed(repository, None, head, None, mode=Mode.RANGE)
    base = repository.resolve(older or "HEAD")
    if dots == "...":
        return between(repository, repository.merge_bases(base, head), head, Mode.RANGE)
    return between(repository, [base], head, Mode.RANGE, replaced=base)


def pushed(
    repository: Repository, old: str | None, new: str, ref: str | None, remote: str = "origin", mode: Mode = Mode.PUSH
) -> Change:
    """A ref moving from `old` (None: it is new) to `new`. A topic branch starts at its merge base."""
    default, tip = trunk(repository, remote)
    if tip is None and remote != "origin":  # For a fork or a bare URL, use the default branch of `origin`.
        default, tip = trunk(repository)
    if old and not repository.find(old):
        if any(repository.tree(commit).entry(POLICY_FILE) for commit in (new, tip)):
            raise CannotCheck(f"this clone lacks {old[:10]}, the commit that the push replaces: `git fetch` first")
        old = None
    if tip and not (old and ref == f"refs/heads/{default}"):
        try:
            bases = repository.merge_bases(tip, new)
        except CannotCheck:
            if any(repository.tree(commit).entry(POLICY_FILE) for commit in (new, old)):
                raise
            bases = [old] if old else []  # an unrelated branch with no policy, in a shallow clone
    else:
        bases = [old] if old else []
    if not bases and ref:
        bases = published_part(repository, new, remote)
    replaced = old if ref and ref.startswith("refs/heads/") else None
    return between(repository, bases, new, mode, replaced=replaced)


def trunk(repository: Repository, remote: str = "origin") -> tuple[str | None, str | None]:
    """The default branch's name, and its tip as the remote has it."""
    default = repository.default_branch(remote)
    return default, repository.find(_published(repository, remote) + default) if default else None


def _published(repository: Repository, remote: str) -> str:
    return "refs/heads/" if repository.bare else f"refs/remotes/{remote}/"


def published_part(repository: Repository, head: str, remote: str) -> list[str]:
    """The newest ancestors of `head` that the remote already has."""
    published = list(repository.refs(_published(repository, remote)).values())
    graph = repository.commits.graph([head], published) if published else {head: []}
    if not graph:
        return [head]
    return sorted({parent for parents in graph.values() for parent in parents} - graph.keys())


def is_null(oid: str) -> bool:
    """Git and GitHub write zeros for the side of a push on which the ref does not exist."""
    return len(oid) >= 40 and not oid.strip("0")


def _disk(repository: Repository) -> WorkFolder | None:
    return None if repository.bare else repository.disk
