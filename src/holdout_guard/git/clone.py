"""A temporary clone that a rollout works in. This is the only module that uses GitPython."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.wording import without_credentials
from holdout_guard.git.process import git_program, identity

os.environ.update(GIT_PYTHON_GIT_EXECUTABLE=git_program())  # GitPython starts git as soon as it is imported.

try:
    import git
except ImportError as error:
    raise CannotCheck(f"GitPython could not be loaded: {str(error).splitlines()[0]}") from None

BRANCH = "holdout-guard/rollout"
_MARK = "Holdout-Guard-Tree"  # This trailer names the commit's tree, so an amended commit no longer passes for ours.
_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
)


def shown(url: str) -> str:
    return without_credentials(url).partition("?")[0] if "://" in url else url


def scrubbed(text: str, url: str) -> str:
    """Git may repeat a URL's credentials, or only a part of them."""
    given = re.search(r"://([^/]*)@", url)
    secrets = [given[1].rpartition(":")[2] if given else "", url.partition("?")[2] if "://" in url else ""]
    for secret in (secret for secret in secrets if len(secret) > 3):
        text = text.replace(secret, "***").replace(unquote(secret), "***")
    return without_credentials(text)


def batch_environment() -> dict[str, str]:
    """Git must fail where it would ask for a password."""
    chosen = "GIT_SSH" in os.environ or "GIT_SSH_COMMAND" in os.environ
    command = os.environ.get("GIT_SSH_COMMAND") or git.Git().config("--default=ssh", "--get", "core.sshCommand")
    is_openssh = command.split()[:1] == ["ssh"] and not (chosen and "GIT_SSH_COMMAND" not in os.environ)
    ssh = {"GIT_SSH_COMMAND": f"{command} -o BatchMode=yes -o ConnectTimeout=30"} if is_openssh else {}
    return _QUIET | ssh


@contextmanager
def explained(url: str) -> Iterator[None]:
    try:
        yield
    except git.GitCommandError as error:
        lines = str(error.stderr).strip().removeprefix("stderr: '").removesuffix("'").split("\n")
        said = " ".join(" ".join(line for line in lines if not line.startswith(("Cloning into", "hint:"))).split())
        raise CannotCheck(scrubbed(said or f"git exited with {error.status}", url)) from None
    except git.GitError as error:
        raise CannotCheck(scrubbed(str(error) or type(error).__name__, url)) from None


class Clone:
    def __init__(self, url: str, folder: str, env: dict[str, str], branch: str | None) -> None:
        git.Git.check_unsafe_protocols(url)
        settings = [word for setting in _SETTINGS for word in ("--config", setting)]
        options = ["--quiet", "--template=", "--origin=origin", "--no-tags", *settings]
        options += [f"--branch={branch}"] if branch else []
        git.Git(os.path.dirname(folder)).clone(*options, "--", url, folder, env=env)
        self._git = git.Git(folder)
        self._git.update_environment(**env)
        listed = self._git.for_each_ref("--format=%(refname) %(objectname)")
        refs = dict(line.split() for line in listed.splitlines())
        local = [ref for ref in refs if ref.startswith("refs/heads/")]
        if refs and not local:
            raise CannotCheck("its HEAD names no branch that exists, so it has no default branch")
        self.default = local[0].removeprefix("refs/heads/") if local else None
        self.base = refs[local[0]] if local else ""
        self.tip: str | None = refs.get(f"refs/remotes/origin/{BRANCH}")
        if self.default == BRANCH:
            raise CannotCheck(f"{BRANCH} is its default branch, which a rollout never touches")

    def diff(self) -> str:
        """The staged diff. It has no context lines, because those might show cases."""
        return str(self._git.diff("--cached", "--no-color", "--no-ext-diff", "--no-textconv", "--unified=0", self.base))

    def staged_tree(self) -> str:
        return str(self._git.write_tree())

    def commit(self, tree: str, parents: list[str], message: str) -> str:
        known = self._git.var("GIT_COMMITTER_IDENT", with_exceptions=False)
        env = {} if known else identity("holdout-guard", "holdout-guard@invalid")
        signed = ["-S"] * (self._git.config("--type=bool", "--default=false", "--get", "commit.gpgSign") == "true")
        links = [word for parent in parents for word in ("-p", parent)]
        return str(self._git.commit_tree(*signed, tree, *links, "-m", f"{message}\n\n{_MARK}: {tree}", env=env))

    def others_commits(self) -> list[str]:
        """The commits on our branch, and not on the default one, that a rollout did not make."""
        form = f"--format=%H %T %(trailers:key={_MARK},valueonly,separator=%x20)"
        lines = self._git.log("--no-show-signature", form, f"{self.base}..{self.tip}").splitlines()
        return [commit for commit, tree, *marks in map(str.split, lines) if marks != [tree]]

    @property
    def pending(self) -> str | None:
        """Our branch's tip, unless the default branch has it."""
        return self.tip if self.tip and not self.contains(self.base, self.tip) else None

    def contains(self, newer: str, older: str) -> bool:
        return not self._git.rev_list("-1", older, f"^{newer}")

    def stage_merge(self) -> bool:
        """Check out our branch, with the default branch merged into the index. False if they conflict."""
        self.check_out(str(self.tip))
        options = ("--quiet", "--no-commit", "--no-ff", "--no-verify-signatures", self.base)
        env = identity("merge", "merge")  # Git asks for one, although nothing is committed.
        return not self._git.merge(*options, env=env, with_extended_output=True, with_exceptions=False)[0]

    def check_out(self, commit: str) -> None:
        self._git.reset("--quiet", "--hard")
        self._git.checkout("--quiet", "--detach", commit)

    def stage_tree(self, tree: str) -> None:
        """Make the index and the work tree hold this tree, on top of the default branch."""
        self.check_out(self.base)
        self._git.read_tree("--reset", "-u", tree)

    def push(self, commit: str) -> None:
        """Never by force, so that a commit which arrived meanwhile is safe too."""
        self._git.push("--quiet", "--no-follow-tags", "origin", f"{commit}:refs/heads/{BRANCH}")
