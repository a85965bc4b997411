import pytest
import yaml
from sandbox import POLICY

from holdout_guard.content.formats.yaml_edit import BlockMapping, Document
from holdout_guard.core.errors import UsageError


@pytest.mark.parametrize(
    "text",
    [
        "sets:\n  a:\n    paths:\n    - x  # why\n  # tail\nz: 1",
        "sets: {a: {paths: [x]}}  # why\nz: 1\n",
        '{"sets": {"a": {"paths": ["x",], "allow": []}}, "z": 1}  # why',
        "sets:\n    a:\n        allow:\n        paths: [x] # why\n\nz: 1\n",
    ],
)
def test_editing_yaml_keeps_its_comments(text):
    document = Document(text, POLICY)
    document.extend(("sets", "a", "paths"), ["no", "*.é"])
    document.extend(("sets", "a", "allow"), [{"lines": ["123", "1e5"]}])
    document.put(("sets", "a", "budget", "reads"), 3)
    document.put(("sets", "a", "budget", "reads"), 4)
    document.put(("sets", "b"), BlockMapping(paths=["y"]))
    first = {"paths": ["x", "no", "*.é"], "allow": [{"lines": ["123", "1e5"]}], "budget": {"reads": 4}}
    assert yaml.safe_load(document.text) == {"sets": {"a": first, "b": {"paths": ["y"]}}, "z": 1}
    assert "# why" in document.text


def test_a_shared_yaml_value_is_not_edited_behind_the_users_back():
    with pytest.raises(UsageError, match="by hand"):
        Document("a: &x [1]\nb: *x\n", POLICY).extend(("b",), [2])
