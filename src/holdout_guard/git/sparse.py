"""One work tree's sparse checkout."""

import os

from holdout_guard.core.files import decode, read_file
from holdout_guard.git.config import Config
from holdout_guard.git.process import Git, newline_terminated

EVERYTHING = "/*"


class SparseCheckout:
    def __init__(self, git: Git, config: Config, git_dir: str) -> None:
        self._git = git
        self._config = config
        self._file = os.path.join(git_dir, "info", "sparse-checkout")

    def patterns(self) -> list[str]:
        if not self._config.is_on("core.sparseCheckout"):
            return [EVERYTHING]
        return decode(read_file(self._file) or b"").splitlines()

    def cone_folders(self) -> list[str] | None:
        """Returns the folders that are checked out, or None unless the checkout is in cone mode."""
        if self.patterns() == [EVERYTHING] or not self._config.is_on("core.sparseCheckoutCone"):
            return None
        return self._git.text("-c", "core.quotePath=false", "sparse-checkout", "list").splitlines()

    def set_patterns(self, patterns: list[str]) -> None:
        if patterns == [EVERYTHING]:
            self._git.run("sparse-checkout", "disable")
            return
        wanted = newline_terminated(patterns)
        self._git.run("sparse-checkout", "set", "--no-cone", "--skip-checks", "--stdin", input=wanted)

    def return_to_cone_mode(self, *, sparse_index: bool) -> None:
        """Switches the mode of patterns that are a cone's. `set --cone` would delete the ignored files outside it."""
        self._git.run("config", "--worktree", "core.sparseCheckoutCone", "true")
        self._git.run("config", "--worktree", "index.sparse", "true" if sparse_index else "false")
