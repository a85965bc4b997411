"""A file that names the set only in a comment is not parsed. What only looks like a comment still is."""

import pytest
from sandbox import DATA, PEEK
from scanning import commit, flagged, held_out

from holdout_guard.references.inspection import Inspector


@pytest.mark.parametrize(("name", "sign"), [("a.py", "#"), ("a.sh", "#"), ("a.ts", "//"), ("a.go", "//")])
def test_a_comment_costs_no_parse_unless_words_are_matched(tmp_path, monkeypatch, name, sign):
    repo = commit(tmp_path, {name: f"  {sign} never open {DATA}\r\nx = 1\r\n".encode()})
    assert flagged(repo, held_out(match="words")) == {name}
    monkeypatch.delattr(Inspector, "file")
    assert flagged(repo, held_out()) == set()


def test_a_line_inside_a_string_is_no_comment(tmp_path):
    files = {
        "closes.py": f'x = """\n# a"""; {PEEK}',
        "continued.py": f"x = 'a\\\n# b'; {PEEK}",
        "continued_on_windows.py": f"x = 'a\\\r\n# b'; {PEEK}",
        "filled.py": f"x = f'''\n# {{{PEEK}.read()}}\n'''",
        "old_mac.py": f"# a comment\r{PEEK}",
        "closes.sh": f'x="\n# a"; cat {DATA}',
        "closes.js": f"const x = `\n// a`; {PEEK}",
        "ends_a_comment.js": f"/*\n// a */ {PEEK}",
    }
    repo = commit(tmp_path, {name: f"{text}\n".encode() for name, text in files.items()})
    assert flagged(repo, held_out()) == set(files)
