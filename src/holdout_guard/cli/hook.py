"""The entry point of git's hooks. It is silent when all is well, and passes where there never was a policy."""

import os
import sys
from collections.abc import Callable

from holdout_guard.check import changes
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.text import write_text
from holdout_guard.cli.reporting import attempt, scope, show
from holdout_guard.core.change import Change
from holdout_guard.core.errors import NoPolicy, UsageError
from holdout_guard.core.finding import Report
from holdout_guard.git.repository import Repository
from holdout_guard.vault.leftovers import clear_leftovers


def run_hook(words: list[str]) -> int:
    name, *arguments = words or [""]
    with Repository() as repository:
        clear_leftovers(repository, may_hide=False)
        if name in ("pre-commit", "pre-merge-commit"):
            return _commit(repository)
        if name == "pre-push":
            return _pre_push(repository, arguments or ["origin"], sys.stdin.buffer.read())
        if name == "pre-receive":
            updates = [(old, new, ref) for old, new, ref in _fields(sys.stdin.buffer.read(), 3)]
            return _push(repository, updates, "origin")
        if not name:
            return _under_manager(repository)
    raise UsageError("`hook` is run by git's hooks, as: hook [pre-commit | pre-merge-commit | pre-push | pre-receive]")


def check_staged() -> int:
    """`check --staged`, which hook managers call on every commit, without the cost of a parser."""
    with open_repository() as repository:
        report = attempt(lambda: _check(changes.staged(repository)))
    return show(report, "text", scope(report, "staged file"))


def _check(change: Change) -> Report:
    from holdout_guard.check import engine  # It loads while git reads the index.

    return engine.check(change)


def _fields(refs: bytes, count: int) -> list[list[str]]:
    lines = [line.rsplit(maxsplit=count - 1) for line in os.fsdecode(refs).split("\n") if line.strip()]
    if any(len(line) != count for line in lines):
        raise UsageError("the hook's input is not git's list of refs")
    return lines


def _under_manager(repository: Repository) -> int:
    """pre-commit and prek tell a hook its stage through the environment alone."""
    env = os.environ
    if (remote := env.get("PRE_COMMIT_REMOTE_NAME")) is not None:
        new = repository.resolve(env.get("PRE_COMMIT_TO_REF") or env.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD")
        ref = env.get("PRE_COMMIT_REMOTE_BRANCH") or repository.branch() or "HEAD"
        # On a force-push, PRE_COMMIT_FROM_REF is not the remote's tip, so the tracking ref is used.
        old = repository.find(f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}")
        refs = os.fsencode(f"{new} {new} {ref} {old or '0' * len(new)}\n")
        code = _pre_push(repository, [remote, env.get("PRE_COMMIT_REMOTE_URL") or remote], refs)
        if not code:
            _name_unseen_refs(repository, remote, new)
        return code
    if env.get("PRE_COMMIT_FROM_REF") and env.get("PRE_COMMIT_TO_REF"):
        span = f"{env['PRE_COMMIT_FROM_REF']}...{env['PRE_COMMIT_TO_REF']}"
        return _judge(lambda: _check(changes.from_range(repository, span)), None, "changed file")
    if "GIT_INDEX_FILE" in env or repository.merging():
        return _commit(repository)
    return _judge(lambda: _check(changes.worktree(repository, all_needed=True)), None, "file")


def _name_unseen_refs(repository: Repository, remote: str, checked: str) -> None:
    """pre-commit and prek tell a hook of one ref of a push, and not whether it has others."""
    from holdout_guard.check.pushes import unpushed_refs
    from holdout_guard.cli.output.terminal import say
    from holdout_guard.core.wording import listing
    from holdout_guard.install.clone import sees_every_ref

    if (others := unpushed_refs(repository, remote, checked)) and not sees_every_ref(repository):
        say(
            f"warning: not checked, in case this push has them too: {listing(others, 100)}",
            "  why: pre-commit and prek show a hook only one ref of a push",
            "  fix: to have every ref checked, run: holdout-guard install",
            stream=sys.stderr,
        )


def _commit(repository: Repository) -> int:
    return _judge(lambda: _check(changes.staged(repository)), "Commit", "staged file")


def _pre_push(repository: Repository, arguments: list[str], refs: bytes) -> int:
    updates = [(old, new, ref) for *_, new, ref, old in _fields(refs, 4)]
    code = _push(repository, updates, arguments[0])
    if not code and updates and repository.lfs.has_store:
        from holdout_guard.install.lfs import upload

        upload(repository, arguments, refs, [new for _, new, _ in updates if not changes.is_null(new)])
    return code


def _push(repository: Repository, updates: list[tuple[str, str, str]], remote: str) -> int:
    from functools import partial

    from holdout_guard.check.tags import Push

    push, codes = Push(repository, updates, remote), set()
    for update in push.updates:
        label = f"Push to {update[2].removeprefix('refs/heads/')}"
        codes.add(_judge(partial(push.check, update), label, "changed file"))
    return 1 if 1 in codes else max(codes, default=0)


def _judge(check: Callable[[], Report], blocked: str | None, kind: str) -> int:
    try:
        report = attempt(check)
    except NoPolicy:
        return 0
    if report.findings or report.unchecked:
        write_text(report, sys.stderr, scope=scope(report, kind), blocked=blocked)
    return report.exit_code
