"""What the rules see of an encrypted set, with the key and without."""

import json
import random
import textwrap

import pytest
from keys import encrypt
from reads import status, with_keys
from sandbox import CASES, DATA, FREEZE, LOADER, POLICY, Repo, new_repo, write_cases

SHORT, LONG = CASES[2]["question"], CASES[4]["question"]
WHOLE = {
    "a.jsonl": json.dumps({"messages": [{"role": "user", "content": SHORT}]}),
    "a.csv": f'id;text\n7;"{LONG}"',
    "a.tsv": f"7\t{SHORT.upper()}\tdelivery",
    "a.md": f"# Examples\n\nFor instance: {SHORT} Answer briefly.",
    "b.md": "Read this.\n\n" + textwrap.fill(LONG, 60) + "\n\nThen answer.",
    "a.py": f"EXAMPLES = [ask({SHORT!r}, 3)]",
    "a.yaml": f"shots:\n  - q: {CASES[3]['question']}",
    LOADER: f"# such as: {SHORT}",
    "out/errors.txt": SHORT,
}


def test_with_no_key_a_whole_case_is_found_in_any_usual_place_and_a_part_is_not(repo, key, monkeypatch):
    with_keys(repo, "results: [out/]")
    encrypt(repo, key)
    for name, text in (WHOLE | {"part.md": LONG[:130], "other.md": SHORT.replace("parcel", "letter")}).items():
        repo.write(name, text)
    result = repo.staged("--rule", "copy")
    assert (sorted(path for _, path in result.errors), result.warnings) == (sorted(WHOLE), [])
    assert ("needs the key" in result.json["notes"][0], "parcel" in result.out) == (True, False)
    assert [(f["line"], f["message"][-35:]) for f in result.json["findings"] if f["path"] == "a.md"] == [
        (3, f"case 3 of {DATA}")
    ]
    monkeypatch.setenv("HOLDOUT_GUARD_IDENTITY", key.path)
    assert {path for _, path in repo.staged("--rule", "copy").errors} == {*WHOLE, "part.md"}


def test_no_index_is_stored_again_even_of_the_commit_before(repo, key, monkeypatch):
    repo.check()
    assert (repo / ".git/holdout-guard/cache/cases").exists()
    encrypt(repo, key)
    monkeypatch.setenv("HOLDOUT_GUARD_KEY", key.secret)
    for arguments in ((), ("--range", "HEAD~..HEAD"), ("--at", "HEAD~")):
        assert repo.check(*arguments).errors == []
    assert (repo.guard("audit").code, (repo / ".git/holdout-guard/cache/cases").exists()) == (0, False)


def numbers(tmp_path, key, labels, policy=""):
    noise = random.Random(1)
    rows = [f"{noise.random():.5f},{noise.random():.5f},{noise.random():.5f},{label}" for label in labels]
    repo = new_repo(tmp_path / f"numbers{labels[0]}")
    repo.write("data/test.csv", "a,b,c,y", *rows)
    repo.write(POLICY, "version: 1", f"sets: {{test: {{paths: [data/test.csv]{policy}}}}}")
    repo.save()
    encrypt(repo, key)
    return repo, rows


@pytest.mark.parametrize("policy", ["", ", cases: {label: y}"])
def test_a_row_is_found_with_no_key_and_its_digest_does_not_tell_its_label(tmp_path, key, policy):
    (repo, rows), (relabelled, _) = (numbers(tmp_path, key, range(start, start + 30), policy) for start in (0, 7))
    one, other = (
        json.loads(place.read("data/FREEZE.json"))["encrypted"]["data/test.csv"] for place in (repo, relabelled)
    )
    assert one["digests"] == other["digests"]
    a, b, c, _ = rows[4].split(",")
    repo.write("train.csv", "C;A;B", "0.1;0.2;0.3", f"{c};{a}0;{b}")
    repo.write("fresh.csv", "a,b,c,y", f"{a},{b},0.5,4")
    assert repo.staged("--rule", "copy").errors == [("copy", "train.csv")]


def test_short_and_shared_texts_get_no_digest(repo, key):
    template = "Translate the following sentence into French, please."
    write_cases(repo, cases=[{"instruction": template, "input": word} for word in ("cat", "dog", "hen", "fox", "owl")])
    repo.git("add", "-A")
    assert "finds whole files and 0 cases" in encrypt(repo, key)
    repo.write("prompt.md", template)
    assert repo.staged().errors == []


def test_waivers_hold_with_the_key_and_without_whenever_they_were_made(repo, key, monkeypatch):
    repo.write("old.md", SHORT)
    repo.git("add", "-A")
    repo.must("init", "--adopt")
    encrypt(repo, key)
    repo.write("new.md", LONG)
    repo.git("add", "-A")
    monkeypatch.setenv("HOLDOUT_GUARD_KEY", key.secret)
    repo.must("init", "--adopt")
    assert repo.check("--rule", "copy").clean
    monkeypatch.delenv("HOLDOUT_GUARD_KEY")
    assert repo.check("--rule", "copy").errors == []


def test_plaintext_in_the_set_is_an_error_even_if_ignored_or_thawed(repo, key):
    encrypt(repo, key)
    write_cases(repo)
    repo.write(".gitignore", "cases.jsonl")
    assert ("freeze", DATA) in repo.check().errors
    repo.must("thaw", "--data", "--reason", "x")
    repo.git("add", "-f", DATA)
    assert ("freeze", DATA) in repo.staged().errors
    assert "these files are not" in repo.refused(1, "freeze", "--reason", "x")


@pytest.mark.parametrize("damage", [{"digests": "zz"}, {"waived": {"x": "00"}}, {"columns": [3]}, {"sha256": 1}])
def test_a_damaged_description_is_a_freeze_error(repo, key, damage):
    encrypt(repo, key)
    freeze = json.loads(repo.read(FREEZE))
    freeze["encrypted"][DATA] |= damage
    repo.write(FREEZE, json.dumps(freeze, indent=1))
    assert "is damaged" in repo.refused(1, "check")


def test_a_server_finds_a_whole_case_with_no_key(repo, key):
    encrypt(repo, key)
    repo.write("a.md", SHORT)
    repo.publish()
    assert Repo(repo / "../origin.git").check("--at", "main").errors == [("copy", "a.md")]


def test_what_is_still_readable_is_named(repo, key):
    write_cases(repo, "all.jsonl")
    repo.write("out/wrong.txt", SHORT)
    with_keys(repo, "drawn_from: [all.jsonl]", "results: [out/]")
    said = encrypt(repo, key)
    assert ("drawn from all.jsonl" in said, "no longer hold its cases: out/wrong.txt" in said) == (True, True)
    assert status(repo)["readable_sources"] == ["all.jsonl"]
