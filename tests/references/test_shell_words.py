"""The rules of quoting and braces that the search for references shares with the hook for coding agents."""

import pytest

from holdout_guard.references.languages.shell_words import expand_braces, literal_text, program_name


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("evals/{dev,holdout}/x", {"evals/dev/x", "evals/holdout/x"}),
        ("{a,b}{1,2}", {"a1", "a2", "b1", "b2"}),
        ("{a,{b,c}d}", {"a", "bd", "cd"}),
        ("{}/{name}/x{,.bak}", {"{}/{name}/x", "{}/{name}/x.bak"}),
        ("{a,b", {"{a,b"}),
    ],
)
def test_braces_expand_as_in_a_shell(word, expected):
    assert set(expand_braces(word)) == expected


def test_a_long_list_is_whole_and_a_long_product_is_cut_short():
    names = [f"part{number}" for number in range(100)]
    assert expand_braces("{" + ",".join(names) + "}") == names
    assert len(expand_braces("{a,b}" * 100)) == 64


def test_a_backslash_goes_where_the_shell_drops_it_unless_it_may_separate_folders():
    assert literal_text("word", r"my\ evals\holdout") == "my evalsholdout"
    assert literal_text("word", r"my\ evals\holdout", keep_windows_paths=True) == r"my evals\holdout"
    assert literal_text("string_content", r"\$a\b") == r"$a\b"
    assert literal_text("raw_string", r"'\$a'") == r"\$a"


@pytest.mark.parametrize(("word", "name"), [("/bin/Python3.11.exe", "python"), ("base64", "base"), (".", ".")])
def test_a_program_is_named_without_its_folder_or_version(word, name):
    assert program_name(word) == name
