import shutil
import sys

import pytest
from sandbox import PROJECT, Repo

from holdout_guard.core.cache import FileCache, cached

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


def test_a_value_is_computed_once_for_each_kind_and_inputs(tmp_path):
    cache = FileCache(str(tmp_path))
    assert cached(cache, "sizes", ("a", 1), lambda: 0) == 0
    assert cached(cache, "sizes", ("a", 1), lambda: 1) == 0
    assert cached(cache, "sizes", ("a", 2), lambda: 2) == 2
    assert cached(cache, "hashes", ("a", 1), lambda: 3) == 3


def test_a_value_that_is_not_to_be_kept_is_not_written(tmp_path):
    assert cached(FileCache(str(tmp_path)), "sizes", "a", lambda: -1, keep=lambda size: size >= 0) == -1
    assert not list(tmp_path.rglob("sizes"))


@pytest.mark.parametrize("damage", [lambda raw: b"", lambda raw: raw[:-1], lambda raw: raw[:-1] + b"9"])
def test_a_damaged_entry_counts_as_absent(tmp_path, damage):
    cache = FileCache(str(tmp_path))
    cached(cache, "sizes", "a", lambda: 100)
    (entry,) = (tmp_path / "sizes").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached(cache, "sizes", "a", lambda: 200) == 200
