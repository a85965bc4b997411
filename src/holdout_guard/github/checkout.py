"""The repository in a workflow run, which may lack commits that an event names."""

import base64
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from holdout_guard.core.errors import CannotCheck
from holdout_guard.git.process import GitError
from holdout_guard.git.repository import Repository
from holdout_guard.github.client import environment_token

_TIME_LIMIT = 15.0  # seconds, for all fetches together
# git-lfs retries for as long as it is given a password, so the helper falls silent once the token has been refused.
_LFS_HELPER = """!f() {
    [ "$1" != erase ] || : >"$HOLDOUT_GUARD_REFUSED"
    [ -e "$HOLDOUT_GUARD_REFUSED" ] || printf 'username=x-access-token\\npassword=%s\\n' "$GITHUB_TOKEN"
}; f"""


def token_settings(server: str) -> dict[str, str]:
    """Returns variables that make git send the token to this server alone. It is in no argument and no file."""
    token = environment_token()
    if not token:
        return {}
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    header = f"Authorization: Basic {credentials}"
    scope = f"http.{server.rstrip('/')}/"
    # The empty value drops a header that a checkout left, since GitHub refuses a request that has two.
    settings = [(f"{scope}.extraheader", ""), (f"{scope}.extraheader", header), (f"{scope}.followRedirects", "false")]
    return _as_environment(settings)


@contextmanager
def lfs_token_settings() -> Iterator[dict[str, str]]:
    """Gives variables with which git-lfs gets the token when it asks for a password.

    A fixed header would not do, since git-lfs would add it to the one that each download has of its own.
    """
    token = environment_token()
    server = os.environ.get("GITHUB_SERVER_URL")
    if not token or not server:
        yield {}
        return
    helper = f"credential.{server.rstrip('/')}.helper"
    with tempfile.TemporaryDirectory() as folder:
        env = {"GITHUB_TOKEN": token, "HOLDOUT_GUARD_REFUSED": os.path.join(folder, "refused")}
        yield _as_environment([(helper, ""), (helper, _LFS_HELPER)]) | env


def _as_environment(settings: list[tuple[str, str]]) -> dict[str, str]:
    """Returns the variables that give git these settings, after any that the environment gives already."""
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(count) if count.isdigit() else 0
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


class Checkout:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._time_left = _TIME_LIMIT

    def commit(self, oid: str, role: str) -> str:
        """Returns the commit's id, and first fetches it if need be, which moves no ref. `role` is for messages."""
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", oid):
            raise CannotCheck(f"what GitHub gives as {role} is not a commit id")
        if found := self.repository.find(oid):
            return found
        server = os.environ.get("GITHUB_SERVER_URL")
        started = time.monotonic()
        try:
            env = token_settings(server) if server else None
            self.repository.remotes.fetch("origin", oid, env=env, timeout=max(1.0, self._time_left))
        except GitError as error:
            raise CannotCheck(
                f"{role}, {oid[:10]}, is not in the checkout and cannot be fetched: {error.detail}"
            ) from None
        finally:
            self._time_left -= time.monotonic() - started
        return self.repository.resolve(oid)

    def branch_tips(self, name: str) -> list[str]:
        """Returns the remote's tip of the branch, and then the checkout's own, as far as they exist."""
        tips = [self.repository.find(f"refs/{place}/{name}") for place in ("remotes/origin", "heads")]
        return [tip for tip in tips if tip]

    def branch_tip(self, name: str) -> str | None:
        return next(iter(self.branch_tips(name)), None)
