"""Waivers through a formatter and a rename, and the baseline file that holds them in bulk."""

import hashlib
import json

import pytest
import yaml
from sandbox import CODEOWNERS, DATA, POLICY

BASELINE = ".holdout-guard.baseline.json"
BEFORE_AND_AFTER = {
    "a.py": (f"rows = read('{DATA}',mode='r'); n = 1", f'rows = read(\n    "{DATA}",\n    mode="r",\n)\nn = 1'),
    "b.py": (f"f('{DATA}','{DATA}')", f'f(\n    "{DATA}",\n    "{DATA}",\n)'),
    "c.ts": ("const p=join('evals','holdout')", 'const p = join(\n  "evals",\n  "holdout",\n);'),
    "d.sh": (f"if true;then tune --data {DATA};fi", f'if true; then\n  tune \\\n    --data "{DATA}"\nfi'),
    "e.yaml": (f"eval: {{data: [{DATA}]}}", f'eval:\n  data:\n    - "{DATA}"'),
    "f.json": (f'{{"data":"{DATA}","seed":1}}', f'{{\n  "data": "{DATA}",\n  "seed": 1\n}}'),
}


def adopted(repo, files):
    for path, content in files.items():
        repo.write(path, content)
    repo.save()
    repo.must("init", "--owner", "@ana")
    repo.git("commit", "-m", "Guard")
    return repo


def short_hash(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def former(text):
    """The fingerprint that format version 1 gave to the first line with this text."""
    return short_hash(f"1:{text}")


def test_a_waiver_survives_a_formatter_and_covers_nothing_new(plain):
    adopted(plain, {path: texts[0] for path, texts in BEFORE_AND_AFTER.items()})
    for path, texts in BEFORE_AND_AFTER.items():
        plain.write(path, texts[1])
    plain.git("commit", "-am", "Format")
    assert plain.check().clean
    plain.write("a.py", f'tuned = read("{DATA}")')
    assert plain.staged().errors == [("reference", "a.py")]


def test_stored_fingerprints_do_not_change(plain):
    adopted(plain, {path: texts[0] for path, texts in BEFORE_AND_AFTER.items()})
    waivers = yaml.safe_load(plain.read(POLICY))["sets"]["holdout"]["allow"]
    spellings = {
        "a.py": [f"1:rows read {DATA}"],
        "b.py": [f"1:f {DATA}", f"2:f {DATA}"],
        "c.ts": ["1:p join evals holdout"],
        "d.sh": [f"1:--data {DATA}"],
        "e.yaml": [f"1:eval data {DATA}"],
        "f.json": [f"1:data {DATA}"],
    }
    hashes = {path: sorted(f"ref-{short_hash(text)}" for text in texts) for path, texts in spellings.items()}
    assert {waiver["path"]: waiver["lines"] for waiver in waivers} == hashes


def test_a_ban_s_waiver_survives_a_formatter(repo):
    repo.write("a.py", "a,b=shuffle(x,seed=1)")
    repo.append(POLICY, "banned:", "  - {pattern: shuffle, reason: keep the order}")
    repo.save()
    repo.must("init", "--adopt")
    repo.write("a.py", "a, b = shuffle(", "    x,", "    seed=1,", ")")
    repo.save()
    assert repo.check().clean
    repo.append("a.py", "shuffle(y)")
    assert repo.staged().errors == [("banned", "a.py")]


def test_a_waiver_of_version_1_survives_a_formatter_and_a_rename_too(repo):
    before, after = BEFORE_AND_AFTER["a.py"]
    repo.write("a.py", before)
    repo.set_key(f'allow: [{{path: a.py, reason: old, lines: ["{former(before)}"]}}]')
    repo.save()
    assert repo.check().clean
    repo.git("mv", "a.py", "b.py")
    repo.write("b.py", after)
    assert repo.staged().clean
    repo.save()
    assert repo.check().clean
    repo.append("b.py", f'tune("{DATA}")')
    assert repo.staged().errors == repo.check().errors == [("reference", "b.py")]


def test_a_waiver_of_version_1_at_an_import_covers_the_use_that_is_blamed_today(repo):
    repo.write("paths.py", f'class Paths:\n    final = "{DATA}"')
    repo.write("a.py", "from paths import Paths", "", "own = Paths()", "open(own.final)")
    waiver = f'{{path: a.py, reason: old, lines: ["{former("from paths import Paths")}"]}}'
    repo.set_key(f"allow: [{{path: paths.py, reason: old}}, {waiver}]")
    repo.save()
    assert repo.check().clean


@pytest.mark.parametrize("whole", [False, True])
def test_a_waiver_follows_renames_and_so_do_the_importers_of_its_file(plain, whole):
    adopted(plain, {"paths.py": f'FINAL = "{DATA}"'})
    if whole:
        policy = yaml.safe_load(plain.read(POLICY))
        del policy["sets"]["holdout"]["allow"][0]["lines"]
        plain.write(POLICY, yaml.safe_dump(policy))
        plain.save()
    for old, new in (("paths.py", "places.py"), ("places.py", "where.py")):
        plain.git("mv", old, new)
        plain.git("commit", "-m", "Rename")
    assert plain.check().clean
    assert "where.py" in plain.must("report").out
    plain.write("tune.py", "from where import FINAL")
    assert plain.staged().errors == [("reference", "tune.py")]


def test_the_waiver_of_a_deleted_file_covers_no_later_one(plain):
    adopted(plain, {"paths.py": f'FINAL = "{DATA}"'})
    plain.git("rm", "paths.py")
    plain.git("commit", "-m", "Remove")
    plain.write("places.py", f'FINAL = "{DATA}"')
    assert plain.staged().errors == plain.check().errors == [("reference", "places.py")]


def test_a_waiver_of_copies_follows_a_rename_and_report_still_counts_them(plain):
    adopted(plain, {"notes.jsonl": plain.lines(DATA)[0]})
    plain.git("mv", "notes.jsonl", "examples.jsonl")
    plain.git("commit", "-m", "Rename")
    assert plain.check().clean
    assert "also in examples.jsonl" in plain.must("report").out


def test_a_reference_with_no_waiver_blocks_neither_an_edit_nor_a_rename_of_its_file(repo):
    repo.write("a.py", 'folder = Path("evals")', 'folder /= "holdout"')
    repo.save()
    repo.git("mv", "a.py", "b.py")
    repo.append("b.py", "n = 1")
    assert repo.staged().clean


@pytest.fixture
def bulk(plain):
    return adopted(plain, {f"studies/s{number}.py": f'rows = open("{DATA}")' for number in range(40)})


def test_many_waivers_go_into_a_baseline_file_that_is_owned_like_the_policy(bulk):
    assert "allow" not in bulk.read(POLICY) and f"/{BASELINE} @ana" in bulk.lines(CODEOWNERS)
    assert len(json.loads(bulk.read(BASELINE))["sets"]["holdout"]) == 40
    assert bulk.check().clean
    bulk.write(CODEOWNERS, *(line for line in bulk.lines(CODEOWNERS) if BASELINE not in line))
    assert ("owners", BASELINE) in bulk.check().errors


def test_adding_to_the_baseline_file_is_a_loosening(bulk):
    bulk.write("new.py", f'open("{DATA}")')
    bulk.save()
    bulk.must("init", "--adopt")
    assert "is loosened: allow gains 1 line of new.py" in bulk.must("check", "--staged").out
    assert len(json.loads(bulk.read(BASELINE))["sets"]["holdout"]) == 41


def test_an_unused_waiver_is_reported_in_the_baseline_file(bulk):
    bulk.write("studies/s1.py", "rows = []")
    assert bulk.check().warnings == [("policy", BASELINE)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"version": 1,\n', f"{BASELINE}:4: not valid JSON"),
        ('{"version": 1,\n<<<<<<< HEAD\n', f"{BASELINE}:2: it has a merge conflict"),
        ('{"version": 2}', "a later one needs a newer release"),
        ('{"version": 1, "set": {}}', "has the unknown key 'set'"),
        ('{"version": 1, "sets": []}', '"sets" must be an object'),
        (
            '{"version": 1, "sets": {"holdout": [{"path": "a.py", "reason": "all"}]}}',
            "waiver 1 of sets.holdout must be",
        ),
    ],
)
def test_a_faulty_baseline_file_is_named(bulk, content, message):
    bulk.write(BASELINE, content)
    assert message in bulk.refused(2, "check")
