"""The fingerprints here are what release dcb08cf wrote for these files, which it cut into cases in another way."""

import json

import pytest
from corpora import guarding, jsonl, readings, table, words

LINES = "\n".join(words(n, 9) for n in range(3))
TAGGED = "".join(
    f"{word} {words(word, 1)} NOUN x y\n" + "\n" * (n % 5 == 4) for n, word in enumerate(words(1, 20).split())
)
BROKEN = jsonl({"q": words(n, 9), "a": words(n + 1, 9)} for n in (1, 3, 5)).replace(b",", b"", 1)
NESTED = {"title": "An old town by the sea", "qas": [{"question": words(1, 9)}]}
THAI = "ร้านปิดกี่โมงในวันหยุดนักขัตฤกษ์ ลูกค้า ถาม ว่า ใช่ ไหม"
TAGGED_LINES = (
    "0f7384617dbf 290e76a1ab3f 29d8090833b6 31c53270c1eb 394fcf36b765 714ac93930f9 740c2f77ffe5 745413447e68 "
    "7e67871595ce 83e61f3a96d3 9d266c6bfc44 9fa0c2332b1b aa5470f706ca b18438a405fe bb2383089163 c90f9980b0b5 "
    "ce7bb8b1e95f f0b344b5bc30 f41d39695024 f56b7741485e "
)
# The set's files, its keys, the copy, and the fingerprints.
ADOPTED = {
    "lists": ({"a.en": LINES, "b.en": words(8, 9), "c.en": words(9, 9)}, {}, f"See: {LINES}", "d83cca242a37"),
    "numbers": ({"a.csv": table(readings(1, 30))}, {}, table(readings(1, 30)), "649c54b4587a"),
    "tagged": ({"a.txt": TAGGED}, {}, f"See:\n{TAGGED}", TAGGED_LINES),
    "nested": ({"a.jsonl": jsonl([NESTED, {}])}, {"cases": {"text": "question"}}, words(1, 9), "62747b21d619"),
    "markup": (
        {"a.jsonl": jsonl([{"q": f"<b>{THAI}</b> &amp; \u0131"}] * 2)},
        {},
        f"<b>{THAI}</b> &amp; \u0131",
        "36c0720d83b7",
    ),
    "bad line": ({"a.jsonl": BROKEN}, {}, words(2, 9), "81e2e45138aa"),
}


@pytest.mark.parametrize("name", ADOPTED)
def test_a_waiver_keeps_covering_its_copy(tmp_path, name):
    files, keys, copy, fingerprints = ADOPTED[name]
    repo = guarding(tmp_path, files, **keys)
    repo.write("copy.csv", copy)
    assert repo.check("--rule", "copy").errors == [("copy", "copy.csv")]
    policy = json.loads(repo.read(".holdout-guard.yaml"))
    lines = [f"copy-{fingerprint}" for fingerprint in fingerprints.split()]
    policy["sets"]["final"]["allow"] = [{"path": "copy.csv", "reason": "old", "lines": lines}]
    repo.write(".holdout-guard.yaml", json.dumps(policy))
    assert repo.check("--rule", "copy").errors == []
