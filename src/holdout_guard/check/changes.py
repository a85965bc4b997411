"""The ways to make a Change: what is staged, a range or a push, one commit, or the work tree."""

from collections.abc import Collection, Sequence

from holdout_guard.core.change import Change, Mode
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.tree import Disk, Tree
from holdout_guard.git.disk import BareStores
from holdout_guard.git.history import GitHistory
from holdout_guard.git.repository import Repository


def staged(repository: Repository) -> Change:
    repository.need_work_tree("--staged")
    return uncommitted(repository, repository.index_tree().read_ahead(), Mode.STAGED)


def worktree(repository: Repository, *, all_needed: bool = False) -> Change:
    """Returns the work tree as a change. With `all_needed` it is listed at once, which saves listing parts first."""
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
    """Returns the commits from `bases` to `head`. `replaced` is a tip that `head` takes the place of."""
    if replaced and repository.is_ancestor(replaced, head):
        replaced = None
    history = GitHistory(repository, [head], bases=bases or None, replaced=replaced, squashed=squashed)
    parents = [repository.tree(base) for base in bases]
    if not bases:  # With nothing to start from, everything is new.
        mode = Mode.PULL_REQUEST if mode.forgives_old_faults else Mode.COMMIT
    return Change(repository.tree(head), parents, history, mode, _disk(repository))


def from_range(repository: Repository, text: str) -> Change:
    """Reads `A..B` as B replacing A, and `A...B` as B from their merge base."""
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
    """Returns the move of a ref from `old` (None: it is new) to `new`. A topic branch starts at its merge base."""
    default, tip = trunk(repository, remote)
    if tip is None and remote != "origin":  # For a fork or a bare URL, use the default branch of `origin`.
        default, tip = trunk(repository)
    if old and not repository.find(old):
        if _any_has_policy(repository, new, tip):
            raise CannotCheck(f"this clone lacks {old[:10]}, the commit that the push replaces: `git fetch` first")
        old = None
    bases = [old] if old else []
    moves_default = bool(old) and ref == f"refs/heads/{default}"
    if tip and not moves_default:
        try:
            bases = repository.merge_bases(tip, new)
        except CannotCheck:  # In a shallow clone, only an unrelated branch with no policy can do without them.
            if _any_has_policy(repository, new, old):
                raise
    if not bases and ref:
        bases = published_part(repository, new, remote)
    replaced = old if ref and ref.startswith("refs/heads/") else None
    return between(repository, bases, new, mode, replaced=replaced)


def _any_has_policy(repository: Repository, *commits: str | None) -> bool:
    return any(repository.tree(commit).entry(POLICY_FILE) for commit in commits)


def trunk(repository: Repository, remote: str = "origin") -> tuple[str | None, str | None]:
    """Returns the default branch's name, and its tip as the remote has it."""
    default = repository.default_branch(remote)
    if not default:
        return default, None
    return default, repository.find(_published_prefix(repository, remote) + default)


def _published_prefix(repository: Repository, remote: str) -> str:
    return "refs/heads/" if repository.bare else f"refs/remotes/{remote}/"


def published_part(repository: Repository, head: str, remote: str) -> list[str]:
    """Returns the newest ancestors of `head` that the remote already has."""
    published = list(repository.refs(_published_prefix(repository, remote)).values())
    if not published:
        return []
    unpublished = repository.commits.graph([head], published)
    if not unpublished:
        return [head]
    return sorted({parent for parents in unpublished.values() for parent in parents} - unpublished.keys())


def is_null(oid: str) -> bool:
    """Tells whether this is the zeros that git and GitHub write for a ref that does not exist."""
    return len(oid) >= 40 and not oid.strip("0")


def _disk(repository: Repository) -> Disk:
    return BareStores(repository.lfs) if repository.bare else repository.disk
