"""Runs a workflow's shell steps as a runner would."""

import re
import sys
from pathlib import Path

import pytest
import yaml
from sandbox import Repo

CHECK = ".github/workflows/holdout-guard.yml"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="these run on Linux runners")


def load(path):
    document = yaml.safe_load(Path(path).read_text(encoding="utf-8"))
    return {"on" if key is True else key: value for key, value in document.items()}


def run_steps(repo, steps, context, env=None):
    """Up to the first step that fails. `uses` steps have been done by the test."""
    context = {"secrets.HOLDOUT_GUARD_SOURCE_TOKEN": ""} | context

    def expand(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(context[match[1]]), text)

    for step in (step for step in steps if "run" in step):
        assert "${{" not in step["run"]
        variables = (env or {}) | {name: expand(value) for name, value in step.get("env", {}).items()}
        folder = Repo(expand(step.get("working-directory", str(repo.path))))
        result = folder.run("bash", "-e", "-c", step["run"], env=variables)
        if result.code:
            break
    return result
