"""How the hooks find the tool: through the Python that installed them, or else on PATH. See `hooks/find-tool.sh`."""

import os
import subprocess
import sys

from holdout_guard.core.programs import find_program
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction

_PYTHON_KEY = "holdout-guard.python"


def record_python(repository: Repository, transaction: Transaction) -> None:
    transaction.set_config(repository, _PYTHON_KEY, _this_python())


def forget_python(repository: Repository, transaction: Transaction) -> None:
    transaction.set_config(repository, _PYTHON_KEY, None)


def hooks_find_the_tool(repository: Repository) -> bool:
    """Looks where the hooks look, and starts what it finds, since a launcher may remain after its package is gone."""
    python = repository.config.get(_PYTHON_KEY)
    launcher = find_program("holdout-guard")
    is_running_now = python == _this_python() or launcher == sys.argv[0]
    if is_running_now and not os.environ.get("PYTHONPATH"):
        return True
    if python and _succeeds(python, "-E", "-P", "-c", "from holdout_guard.cli import main"):
        return True
    return launcher is not None and _succeeds(launcher, "--help")


def _this_python() -> str:
    return sys.executable.replace(os.sep, "/")


def _succeeds(*command: str) -> bool:
    env = {**os.environ, "PYTHONPATH": ""}
    try:
        return subprocess.run(command, env=env, input=b"", capture_output=True, timeout=60).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
