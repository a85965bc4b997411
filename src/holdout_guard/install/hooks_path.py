"""Where git looks for hooks, and the folder of ours that stands in for one shared with other repositories."""

import json
import os
from typing import NamedTuple

from holdout_guard.core.files import encode
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.hook_folder import EARLIER, Hook
from holdout_guard.install.scripts import is_ours, write_script

KEY = "core.hooksPath"
_FOR_LINKED = "includeIf.gitdir:./worktrees/.path"  # `./` is the git directory, wherever that is by now
_LINKED_SETTINGS = "linked.config"
_ALWAYS_FORWARDED = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"),
    *("commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite"),
    *("pre-receive", "update", "post-receive", "post-update", "pre-auto-gc", "sendemail-validate"),
)
# These change what git does by merely existing, run so often that they would slow it down, or are seldom wanted.
_FORWARDED_IF_PRESENT = (
    *("push-to-checkout", "proc-receive", "reference-transaction", "post-index-change"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)


def _dispatcher() -> str:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.normpath(os.path.join(data, "holdout-guard", "hooks"))


class Setting(NamedTuple):
    scope: str
    value: str

    @property
    def ours(self) -> bool:
        """Judged by the path's ending, since the clone may have been moved or copied."""
        return self.scope == "local" and self.value.endswith("/holdout-guard/hooks")


class HooksPath:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        settings = [Setting(*pair) for pair in repository.config.scoped_paths(KEY)]
        lasting = [setting for setting in settings if setting.scope != "command"]
        theirs = [setting for setting in lasting if not setting.ours]

        self.overridden = lasting != settings  # by `git -c` or the environment
        self.default = os.path.join(repository.common_dir, "hooks")
        self.private = repository.private_path("hooks")
        self.points_at_ours = any(setting.ours for setting in lasting)
        self.shared = bool(theirs) and theirs[-1].scope not in ("local", "worktree")
        self.dispatcher = _dispatcher()
        self.current = self._folder(lasting)
        if self.current == self.dispatcher and os.path.isdir(self.dispatcher):
            self.current = self.private
        self.theirs = self._folder(theirs)  # where git would look if it were not for us

    def _folder(self, settings: list[Setting]) -> str:
        if not settings:
            return self.default
        base = self._repository.git_dir if self._repository.bare else self._repository.root
        return os.path.normpath(os.path.join(base, settings[-1].value or os.devnull))

    def _forwarded(self) -> list[str]:
        present = [name for name in _FORWARDED_IF_PRESENT if os.path.exists(os.path.join(self.theirs, name))]
        return [*_ALWAYS_FORWARDED, *present]

    def write_forwarders(self, transaction: Transaction, guarded: tuple[str, ...]) -> None:
        wanted = self._forwarded()
        for name in (*_ALWAYS_FORWARDED, *_FORWARDED_IF_PRESENT):
            hook = Hook(self.private, name)
            place = hook.earlier if name in guarded else hook.place
            if name in wanted and (is_ours(place) or not os.path.lexists(place)):
                write_script(transaction, place, "forward", name)
            elif is_ours(place):
                transaction.remove(place)

    def not_forwarded(self) -> list[str]:
        return [name for name in self._forwarded() if not os.path.exists(os.path.join(self.private, name))]

    def point_at_ours(self, transaction: Transaction) -> None:
        """No setting holds the clone's own path, since git runs no hook, and says nothing, once that is wrong.

        Git reads a relative path from the root of each work tree, so one serves only where `.git` is a folder.
        Other work trees get the user's dispatcher.
        """
        repository = self._repository
        if repository.is_server:
            transaction.set_config(repository, KEY, "./holdout-guard/hooks")
            return
        for name in self._forwarded():
            write_script(transaction, os.path.join(self.dispatcher, name), "dispatch", name)
        dispatcher = self.dispatcher.replace(os.sep, "/")
        settings = f"[core]\n\thooksPath = {json.dumps(dispatcher, ensure_ascii=False)}\n"
        transaction.write(repository.private_path(_LINKED_SETTINGS), encode(settings))
        is_plain = repository.common_dir == os.path.join(repository.work_trees()[0], ".git")
        transaction.set_config(repository, KEY, ".git/holdout-guard/hooks" if is_plain else dispatcher)
        transaction.set_config(repository, _FOR_LINKED, f"holdout-guard/{_LINKED_SETTINGS}")

    def remove_ours(self, transaction: Transaction) -> bool:
        """Returns whether the setting was ours."""
        if any(Setting("local", value).ours for value in self._repository.config.local(KEY)):
            transaction.set_config(self._repository, KEY, None)
        if os.path.exists(settings := self._repository.private_path(_LINKED_SETTINGS)):
            transaction.set_config(self._repository, _FOR_LINKED, None)
            transaction.remove(settings)
        names = os.listdir(self.private) if os.path.isdir(self.private) else []
        for name in sorted(names, key=lambda name: name.endswith(EARLIER)):
            if is_ours(os.path.join(self.private, name)):
                transaction.remove(os.path.join(self.private, name))
        transaction.remove_if_empty(self.private)
        return self.points_at_ours
