"""Real git reads each pattern as the path that it was written for."""

import os

import pytest
from sandbox import new_repo

from holdout_guard.git.patterns import (
    attribute_pattern,
    exact_glob,
    ignore_pattern,
    portable_attribute_pattern,
    quoted_for_attributes,
)

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows allows few of these names")

AWKWARD = [
    "plain.txt",
    "two words",
    "space at the end ",
    "tab\there",
    "line\nbreak",
    "return\r",
    "star*",
    "mark?",
    "pages/[id].tsx",
    "back\\slash",
    '"quoted"',
    "#hash",
    "!bang",
    "café",
]
NEAR_MISSES = ["sub/plain.txt", "two", "space at the end", "return", "stars", "marks", "pages/i.tsx", "backslash"]


@pytest.fixture
def awkward(tmp_path):
    repo = new_repo(tmp_path / "awkward")
    for path in AWKWARD + NEAR_MISSES:
        repo.write(path, "content")
    repo.save()
    return repo


def listed(repo, *arguments):
    """The paths that `git ls-files` gives. It is read through a file, as text mode would change a line break."""
    repo.run("sh", "-c", 'git ls-files -z "$@" > .git/listed', "sh", *arguments)
    return set((repo / ".git/listed").read_bytes().decode().split("\0")) - {""}


def test_an_ignore_file_covers_the_paths_and_no_others(awkward):
    awkward.write(".gitignore", *map(ignore_pattern, AWKWARD))
    assert listed(awkward, "--cached", "--ignored", "--exclude-standard") == set(AWKWARD)


def test_a_sparse_checkout_leaves_out_the_paths_and_no_others(awkward):
    lines = ["/*", *(f"!{ignore_pattern(path)}" for path in AWKWARD)]
    assert awkward.run("git", "sparse-checkout", "set", "--no-cone", "--stdin", input="\n".join(lines)).code == 0
    assert [path for path in AWKWARD + NEAR_MISSES if (awkward / path).exists()] == NEAR_MISSES


@pytest.mark.parametrize("pattern", [attribute_pattern, portable_attribute_pattern])
def test_an_attribute_reaches_the_paths_and_no_others(awkward, pattern):
    awkward.write(".gitattributes", *(f"{pattern(path)} marked" for path in AWKWARD))
    assert listed(awkward, ":(attr:marked)") == set(AWKWARD)


def test_a_quoted_glob_keeps_its_wildcards(awkward):
    awkward.write("my [set]/deep/case.txt", "content")
    awkward.save()
    globs = [exact_glob("my [set]") + "/**", "/two w*"]
    awkward.write(".gitattributes", *(f"{quoted_for_attributes(glob)} marked" for glob in globs))
    assert listed(awkward, ":(attr:marked)") == {"my [set]/deep/case.txt", "two words"}


@pytest.mark.parametrize("pattern", [ignore_pattern, attribute_pattern, portable_attribute_pattern])
def test_an_ordinary_path_is_only_anchored(pattern):
    assert pattern("evals/holdout/cases.jsonl") == "/evals/holdout/cases.jsonl"
