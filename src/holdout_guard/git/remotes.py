"""Fetches and pushes. Each has a time limit in seconds."""

from collections.abc import Mapping

from holdout_guard.git.process import QUIET_FETCH, Git


class Remotes:
    def __init__(self, git: Git) -> None:
        self._git = git

    def names(self) -> list[str]:
        return self._git.text("remote").split()

    def has(self, remote: str, commit: str) -> bool:
        """Returns whether the remote had the commit at the last fetch or push.

        The refspec says where to look, since a clone of a single tag has that in place of the remote's branches.
        """
        refspec = self._git.optional("config", "--get", f"remote.{remote}.fetch") or ""
        destination = refspec.partition(":")[2]
        place = destination.partition("*")[0] or f"refs/remotes/{remote}/"
        return bool(self._git.text("for-each-ref", "--count=1", f"--contains={commit}", place))

    def fetch(self, remote: str, *refspecs: str, timeout: float, env: Mapping[str, str] | None = None) -> None:
        self._git.run(*QUIET_FETCH, "--no-prune", remote, *refspecs, env=env, timeout=timeout)

    def push(self, remote: str, commit: str, branch: str, *, timeout: float) -> None:
        """Pushes without force and without hooks. It sets the tracking ref, which a single-branch clone would not."""
        options = ("--quiet", "--no-verify", "--no-follow-tags")
        self._git.run("push", *options, remote, f"{commit}:refs/heads/{branch}", timeout=timeout)
        self._git.attempt("update-ref", f"refs/remotes/{remote}/{branch}", commit)
