"""The tool as users get it: installed outside the checkout."""

import os
import sys
import venv

import pytest
from sandbox import Repo

from holdout_guard.rules import RULES


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.installs
def test_the_installed_tool_runs_the_demo(source, origin, tmp_path):
    here, scripts = Repo(tmp_path), tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    wanted = f"git+{source.path.as_uri()}"
    if origin == "wheel":
        assert here.run(sys.executable, "-m", "build", "--outdir", "dist", source.path).code == 0
        (wanted,) = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "env")
    installed = here.run(sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", "--quiet", wanted)
    assert installed.code == 0, installed.text
    path = os.pathsep.join(folder for folder in os.get_exec_path() if folder != os.path.dirname(sys.executable))
    demo = here.run(scripts / "holdout-guard", "demo", env={"PATH": path})
    assert demo.code == 0, demo.text
    assert [rule for rule in RULES if f"error [{rule}]" not in demo.out] == ["approval"]  # that one needs GitHub
