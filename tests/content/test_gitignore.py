"""`Ignores` gives the answers of `git check-ignore`."""

import random
from itertools import product

import pytest
from sandbox import new_repo
from targets import MemoryTree

from holdout_guard.content.formats.gitignore import Ignores

FOLDERS = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
NAMES = ["x.log", "y.txt", "c", "c ", " c", "#c", "!c", "[c]", "é"]
PATHS = [folder + name for folder, name in product(FOLDERS, NAMES)]
LAYOUTS = {
    "negation": {"": "*.log\n!a/x.log"},
    "the last rule wins": {"": "!x.log\n*.log"},
    "an excluded parent": {"": "a/\n!a/y.txt", "a/": "!x.log"},
    "the contents of a folder": {"": "a/*\n!a/y.txt\n!a/b/x.log"},
    "all below a folder": {"": "a/**\n!a/y.txt\n!a/b/\n!a/b/c"},
    "the nearest file wins": {"": "*.log\n!y.txt", "a/": "!x.log\n/y.txt"},
    "a folder that is brought back": {"": "b/", "a/": "!b/"},
    "a folder's negation does not reach its files": {"": "*.log", "a/": "!b/\n!a"},
    "only what is listed": {"": "*\n!*/\n!*.txt"},
    "folders alone": {"": "c/\n/b/  \na/**/"},
    "escapes and spaces": {"": "#c\n\\!c\nc\\ \n c\n\\[c\\]\ny.txt  \né", "a/": "\\#c"},
    "Windows line ends": {"": "\ufeffb/\r\n*.log\r\n"},
    "rules that make no sense": {"": "!\n/\n!/\nc\\\n[c\n[z-a]\n[[]c]\n*.log"},
}
RULES = ["a", "b", "a/", "b/", "/a", "/b/", "a/b", "a/*", "a/**", "**/a", "**/b/*", "a/**/c", "*", "*/", "*.log", "?"]


def assert_agrees_with_git(repo, layout):
    files = {f"{folder}.gitignore": layout.get(folder, "").encode() for folder in FOLDERS}
    files["z/.gitignore"] = b"*"  # `git check-ignore` fails unless it has something to print.
    for path, content in files.items():
        repo.write(path, content)
    printed = repo.git("-c", "core.quotePath=false", "check-ignore", "--", "z/1", *PATHS, "z/2")
    ignores = Ignores(MemoryTree(files))
    assert [path for path in PATHS if path in ignores] == printed.splitlines()[1:-1], layout


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_of_rules_means_what_it_means_to_git(tmp_path, name):
    assert_agrees_with_git(new_repo(tmp_path / "repo"), LAYOUTS[name])


def test_random_rules_mean_what_they_mean_to_git(tmp_path):
    repo = new_repo(tmp_path / "repo")
    noise = random.Random(0)
    rules = [*RULES, *(f"!{rule}" for rule in RULES)]
    for _ in range(100):
        assert_agrees_with_git(repo, {folder: "\n".join(noise.sample(rules, 3)) for folder in ("", "a/", "a/b/")})


def test_another_name_of_file_is_read_if_it_is_given():
    tree = MemoryTree({".ignore": b"*.log", ".gitignore": b"*.txt"})
    assert [path for path in ("x.log", "y.txt") if path in Ignores(tree, ".ignore")] == ["x.log"]


def test_a_rule_with_many_stars_gets_an_answer():
    ignores = Ignores(MemoryTree({".gitignore": b"*a" * 12 + b"*b"}))
    assert [name in ignores for name in ("a" * 200, "a" * 200 + "b")] == [False, True]
