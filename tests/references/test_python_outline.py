import ast

import pytest
from sandbox import PEEK, PROJECT
from scanning import commit, flagged, held_out

from holdout_guard.references.languages.python_outline import outline


def statements(node):
    """Yields each statement outside a function, with its lines."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt | ast.ExceptHandler):
            continue
        yield type(child), child.lineno, child.end_lineno
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from statements(child)


def test_the_outline_of_real_code_keeps_every_statement_outside_a_function_and_is_shorter():
    texts = [path.read_text(encoding="utf-8") for path in (PROJECT / "src/holdout_guard/references").rglob("*.py")]
    for text in texts:
        assert list(statements(ast.parse(outline(text)))) == list(statements(ast.parse(text)))
    assert sum(len(outline(text)) for text in texts) < sum(map(len, texts)) / 2


@pytest.mark.parametrize(
    "before",
    [
        'def f():\n    return """\nat the margin\n"""',
        "def f():\n    x = [\n1,\n]",
        "def f():\n    x = 1 + \\\n2",
        "def f(): return 1\ndef g():\n    pass",
        'x = """\ndef f():\n    pass"""',
        "def f(a=':',  # (\n      b=lambda: 1) -> 'T':\n    pass\n# a comment at the margin\n    pass",
        "class A:\n\tdef f(self):\n\t\tpass\n\tx = 1",
    ],
)
def test_what_follows_an_odd_function_is_still_read(tmp_path, before):
    files = {"after.py": f"{before}\n{PEEK}", "inside.py": f"{before}\ndef last():\n    {PEEK}"}
    assert flagged(commit(tmp_path, {name: text.encode() for name, text in files.items()}), held_out()) == set(files)


def test_a_function_that_does_not_parse_still_gives_its_imports(tmp_path):
    files = {"old.py": b"def f():\n    print 'x'\n    import evals.holdout.loader\n", "evals/holdout/loader.py": b""}
    assert flagged(commit(tmp_path, files), held_out()) == {"old.py"}
