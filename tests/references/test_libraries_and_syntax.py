"""A library that nothing ties to the set is not followed, and newer Python is."""

import ast

import pytest
from scanning import commit, flagged, scan_all

from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.references.languages.python import read_python

FUNCTION = "function f%d(a){return a.evaluate('test','data','*','goldenrod')||golden.test}"
FUNCTIONS = [FUNCTION % number for number in range(400)]
LIBRARIES = {
    "min.js": "".join(FUNCTIONS),
    "mixed.js": "".join(FUNCTIONS) + "`" + "\nshort" * 500 + "`",
    "plain.js": "\n".join(
        ["/**", " * import x from './eval.js'; see `test/a.html`", " */", "require('util')", *FUNCTIONS]
    ),
    "page.html": f"<p>The golden ratio, from https://example.com/test/a</p><script>{''.join(FUNCTIONS)}</script>",
}


def the_set(path):
    return HeldOutSet("final", PathSet([path]), "READS.log", "FREEZE.json", runners=PathSet(["eval.js"]))


@pytest.mark.parametrize("path", ["data/test.csv", "test/a.csv", "evals/golden.json"])
def test_a_library_is_not_even_parsed(tmp_path, monkeypatch, path):
    monkeypatch.setattr("holdout_guard.source.budget.SECONDS", -1)  # Parsing one would make it unchecked.
    repo = commit(tmp_path, {path: "a", "eval.js": f"read('{path}')", **{f"web/{n}": t for n, t in LIBRARIES.items()}})
    assert scan_all(repo, the_set(path.removesuffix("a.csv"))) == []


def test_a_large_script_that_is_tied_to_the_set_is_followed(tmp_path):
    plain = LIBRARIES["plain.js"]
    scripts = {
        "min.js": LIBRARIES["min.js"] + 'fetch("data/test.csv")',
        "template.js": plain + "\nconst load = (part) => read(`data/${part}.csv`);\nload('test');",
        "joined.js": plain + "\nconst path = require('path');\nread(path.join('data', 'test' + ending));",
        "imports.js": f"import {{ load }} from './rows';\n{plain}\nload('test');",
        "runner.js": f"import * as all from './eval';\n{plain}",
    }
    others = {"data/test.csv": "a", "eval.js": "", "rows.js": "export const load = (part) => read(`data/${part}.csv`);"}
    assert flagged(commit(tmp_path, scripts | others), the_set("data/test.csv")) == set(scripts)


LOOP = 'for part in ["train", "test"]:\n    open(f"data/{part}.csv")\n'
NEWER = [
    "lazy import json",
    "type Row[T] = dict[str, T]",
    "def first[T: (int, list[str])](rows): ...",
    "class Rows[T]: ...",
    "try: pass\nexcept OSError, ValueError: pass",
    'name = f"{row["id"]} of {total}"',
    'query = t"{name}"',
    "every = {**part for part in parts}",
    "every = [*part for part in parts]",
]


def test_newer_syntax_hides_no_loop_and_needs_no_note(tmp_path):
    files = {f"top{number}.py": f"{line}\n{LOOP}" for number, line in enumerate(NEWER)}
    for number, line in enumerate(NEWER):
        files[f"inner{number}.py"] = "def main():\n    " + f"{line}\n{LOOP}".replace("\n", "\n    ")
    found = scan_all(commit(tmp_path, files | {"data/test.csv": "a"}), the_set("data/test.csv"))
    assert sorted((one.path, one.hint) for one in found) == sorted((path, None) for path in files)


def test_a_file_that_is_read_as_tokens_gets_a_note(repo):
    repo.write("old.py", "print 'holdout'")
    result = repo.staged()
    assert result.clean
    assert any(note.startswith("old.py: Python 3.") for note in result.json["notes"])


def test_the_tree_that_python_3_15_gives_an_unpacking_comprehension(monkeypatch):
    tree = ast.parse("{part: 0 for part in parts}")
    tree.body[0].value.value = None
    monkeypatch.setattr(ast, "parse", lambda text: tree)
    (loop,) = read_python("{**part for part in parts}").parts
    assert loop.body.values[0].of.name == "part"
