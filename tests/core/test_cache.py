import shutil
import sys

import pytest
from sandbox import PROJECT, Repo

CODE = """
from holdout_guard.core.cache import FileCache
cache = FileCache("cache")
print(cache.get("policy", "key") is not None)
cache.put("policy", "key", b"content")
"""


@pytest.mark.parametrize("module", ["__init__.py", "cases/folding.py", "references/languages/python.py"])
def test_an_edit_to_any_module_makes_the_cache_stale(tmp_path, module):
    shutil.copytree(PROJECT / "src/holdout_guard", tmp_path / "holdout_guard")
    here = Repo(tmp_path)
    assert [here.run(sys.executable, "-c", CODE).out for _ in range(2)] == ["False\n", "True\n"]
    here.append(f"holdout_guard/{module}", "# edited")
    assert here.run(sys.executable, "-c", CODE).out == "False\n"


def test_two_installations_each_keep_their_own_entries(tmp_path):
    for name in ("one", "other"):
        shutil.copytree(PROJECT / "src/holdout_guard", tmp_path / name / "holdout_guard", copy_function=shutil.copy)
    here = Repo(tmp_path)
    found = [here.run(sys.executable, "-c", CODE, env={"PYTHONPATH": name}).out for name in ("one", "other") * 2]
    assert found == ["False\n", "False\n", "True\n", "True\n"]
