import os

import pytest
from hooks import program
from sandbox import PEEK


@pytest.mark.parametrize("here", [".", ""])
@pytest.mark.parametrize("command", [["check"], ["doctor"], ["rollout", "."]], ids=lambda words: words[0])
def test_no_program_is_taken_from_the_repository(repo, tmp_path, command, here):
    """Windows always seeks a bare name in the current folder first. Other systems do if PATH starts with it."""
    for name in ("git", "rg", "holdout-guard"):
        program(repo, name, f': >"{tmp_path}/ran"')
    for number in range(300):  # enough for ripgrep to be asked
        repo.write(f"src/{number}.py", PEEK if not number else "pass")
    repo.publish()
    result = repo.spawn(*command, env={"PATH": os.pathsep.join([here, *os.get_exec_path()])})
    assert (result.code in (0, 1), (tmp_path / "ran").exists()) == (True, False), result.text
