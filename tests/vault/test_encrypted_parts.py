"""What `encrypt` covers, and what `encrypt --from` takes back."""

import json
import shutil

import pytest
from keys import Key, encrypt
from reads import python, status
from sandbox import CASES, DATA, LOADER, RUNNER
from steps import posix_only

from holdout_guard.vault.encryption.edit_folder import NOTE

SOLUTION = "def refund(order):\n    return sum(item.price for item in order.items if item.returned)"
PARTS = {
    "metadata.csv": "file_name,transcription\n1.wav,Could you send the invoice to our office in Lyon instead",
    "manifest.json": '{"1.wav": "Please leave the parcel with the neighbour at number nine"}',
    "refunds/README.md": "Write a function that adds up what a customer gets back.",
    "refunds/solution.py": SOLUTION,
    "refunds/test_solution.py": "from solution import refund\nopen('task.json')",
    "refunds/.meta/example.py": "def refund(order): return 0",
    "totals/solution.py": "def total(order): return sum(order)",
    "solution_3.py": "def late(parcels): return [one for one in parcels if one.days > 3]",
    "make_cases.py": f"open('cases.jsonl', 'w').write({CASES[0]['question']!r})",
}
READABLE = {
    "README.md": "The questions of June.",
    "config.yaml": "split: final",
    "lib/metrics.py": "def mean(values): return sum(values) / len(values)",
}


@pytest.fixture
def tasks(repo):
    for name, text in (PARTS | READABLE).items():
        repo.write(f"evals/holdout/{name}", text)
    repo.append(RUNNER, "from evals.holdout.lib.metrics import mean", "open(f'{task}/solution.py')")
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "more parts")
    repo.publish()
    return repo


def test_every_part_of_a_case_is_encrypted_and_the_count_stays(tasks, key):
    cases = status(tasks)["cases"]
    said = encrypt(tasks, key)
    for name, text in PARTS.items():
        assert key.opens(tasks / f"evals/holdout/{name}.age").decode() == f"{text}\n"
        assert not (tasks / f"evals/holdout/{name}").exists()
    (left,) = (line for line in said.splitlines() if line.startswith("Left readable"))
    assert sorted(left.partition(": ")[2].split(", ")) == sorted(
        [LOADER, *(f"evals/holdout/{name}" for name in READABLE)]
    )
    assert status(tasks)["cases"] == cases
    assert tasks.check().errors == []
    assert tasks.entries()[-1]["changed"]["data"] == []


def test_a_run_gets_the_parts_and_a_copy_of_one_is_found_with_no_key(tasks, key):
    encrypt(tasks, key)
    show = "import os; print(open(os.environ['HOLDOUT_GUARD_DATA'] + '/evals/holdout/refunds/solution.py').read())"
    assert SOLUTION in tasks.spawn("run", "--reason", "release", "--identity", key.path, *python(show)).out
    tasks.write("prompts/shot.py", SOLUTION)
    assert tasks.staged().errors == [("copy", "prompts/shot.py")]


def test_a_new_part_cannot_be_frozen_in_the_clear(repo, key):
    encrypt(repo, key)
    repo.write("evals/holdout/refunds/solution.py", SOLUTION)
    repo.git("add", "-A")
    assert "these files are not: evals/holdout/refunds/solution.py" in repo.refused(1, "freeze", "--reason", "more")


class Owner:
    def __init__(self, repo, key):
        self.repo, self.identity = repo, ("--identity", key.path)
        encrypt(repo, key)

    def decrypts(self, folder):
        self.repo.must("decrypt", "--reason", "a label", "--into", f"../{folder}", *self.identity)
        self.repo.save()

    def edits(self, folder, word):
        self.repo.replace(f"../{folder}/{DATA}", word, word.upper())
        return self.repo.guard("encrypt", "--from", f"../{folder}", "--reason", "corrected", *self.identity)


@pytest.mark.parametrize("has_note", [True, False])
def test_a_folder_from_before_a_colleagues_correction_is_refused(repo, key, has_note):
    owner = Owner(repo, key)
    owner.decrypts("mine")
    owner.decrypts("theirs")
    if not has_note:
        (repo / "../mine" / NOTE).unlink()
    assert owner.edits("theirs", "twice").code == 0
    repo.save()
    result = owner.edits("mine", "invoice")
    assert result.code == 1
    assert "would undo the change" in result.err
    assert repo.git("status", "--porcelain") == ""
    assert b"TWICE" in key.opens(repo / f"{DATA}.age")
    assert "INVOICE" in repo.read(f"../mine/{DATA}")


def test_a_folder_outlasts_its_own_edits_a_reset_and_a_new_recipient(repo, key, tmp_path):
    owner = Owner(repo, key)
    owner.decrypts("mine")
    encrypt(repo, key, Key(tmp_path / "colleague.key"))
    assert owner.edits("mine", "twice").code == 0
    repo.git("reset", "-q", "--hard")
    assert owner.edits("mine", "invoice").code == 0
    repo.save()
    assert owner.edits("mine", "courier").code == 0
    assert key.opens(repo / f"{DATA}.age").decode() == repo.read(f"../mine/{DATA}")


def test_a_colleague_who_takes_my_edit_back_is_not_overruled(repo, key):
    owner = Owner(repo, key)
    owner.decrypts("mine")
    owner.edits("mine", "twice")
    repo.save()
    owner.decrypts("theirs")
    repo.replace(f"../theirs/{DATA}", "TWICE", "twice")
    repo.must("encrypt", "--from", "../theirs", "--reason", "it was right", *owner.identity)
    repo.save()
    assert owner.edits("mine", "invoice").code == 1


def test_a_damaged_note_is_named(repo, key):
    owner = Owner(repo, key)
    owner.decrypts("mine")
    repo.write(f"../mine/{NOTE}", '{"sets": []}')
    assert f"{NOTE}: is damaged" in owner.edits("mine", "twice").err


@posix_only
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_decrypt_onto_a_full_disk_takes_back_what_it_wrote(repo, key):
    more = "evals/holdout/more.jsonl"
    repo.write(more, *(json.dumps({"question": "Who insures the crane on the quay overnight?"}) for _ in range(3000)))
    repo.git("add", "-A")
    encrypt(repo, key)
    command = f"ulimit -f 64; holdout-guard decrypt --reason label --into ../edit --identity {key.path}"
    assert repo.run("bash", "-c", command).code == 3
    assert [path.name for path in (repo / "../edit").rglob("*") if path.is_file()] == [NOTE]
    repo.must("decrypt", "--reason", "label", "--into", "../edit", "--identity", key.path)
    assert {(repo / "../edit" / path).stat().st_mode & 0o777 for path in (DATA, more)} == {0o600}
