"""One work tree's sparse checkout."""

import os

from holdout_guard.core.files import decode, encode, read_file
from holdout_guard.git.config import Config
from holdout_guard.git.process import Git

EVERYTHING = "/*"


class SparseCheckout:
    def __init__(self, git: Git, config: Config, git_dir: str) -> None:
        self._git, self._config, self._file = git, config, os.path.join(git_dir, "info", "sparse-checkout")

    def patterns(self) -> list[str]:
        is_on = self._config.is_on("core.sparseCheckout")
        return decode(read_file(self._file) or b"").splitlines() if is_on else [EVERYTHING]

    def cone_folders(self) -> list[str] | None:
        """None unless the checkout is in cone mode."""
        if self.patterns() == [EVERYTHING] or not self._config.is_on("core.sparseCheckoutCone"):
            return None
        return self._git.text("-c", "core.quotePath=false", "sparse-checkout", "list").splitlines()

    def set_patterns(self, patterns: list[str]) -> None:
        if patterns == [EVERYTHING]:
            self._git.run("sparse-checkout", "disable")
            return
        wanted = encode("".join(f"{line}\n" for line in patterns))
        self._git.run("sparse-checkout", "set", "--no-cone", "--skip-checks", "--stdin", input=wanted)

    def return_to_cone_mode(self, *, sparse_index: bool) -> None:
        """For patterns that are a cone's already. `set --cone` would delete the ignored files outside it."""
        self._git.run("config", "--worktree", "core.sparseCheckoutCone", "true")
        self._git.run("config", "--worktree", "index.sparse", "true" if sparse_index else "false")
