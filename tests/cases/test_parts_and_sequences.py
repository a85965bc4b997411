import gzip
import random
import textwrap

import pytest
from corpora import copies_in, guarding, words

from holdout_guard.cases.set_files import cases_only
from holdout_guard.content import tables


def sequence(seed, letters):
    return "".join(random.Random(seed).choices(letters, k=400))


def fasta(sequences, margin=60):
    records = (f">s{margin}.{n} a protein of some unnamed soil bacterium\n" for n in range(len(sequences)))
    return "".join(
        f"{head}{textwrap.fill(one, margin)}\n" for head, one in zip(records, sequences, strict=True)
    ).encode()


@pytest.mark.parametrize("letters", ["ACDEFGHIKLMNPQRSTVWY", "ACGT"])
def test_a_sequence_is_found_however_it_is_saved_and_with_edits(tmp_path, letters):
    cases = [sequence(seed, letters) for seed in range(20)]
    repo = guarding(tmp_path, {"test.fa": fasta(cases, 70)})
    one = cases[3]
    copies = {
        "a.fasta.gz": gzip.compress(fasta([one], 51).replace(b"\n", b"\r\n").lower()),
        "b.csv": f"id,sequence\n1,{one}\n".encode(),
        "c.txt": fasta([one], 80),
        "edited.fa": fasta([one[:90] + "TT" + one[90:200] + one[203:]]),
    }
    others = fasta([sequence(seed, letters) for seed in range(20, 300)])
    assert copies_in(repo, copies | {"others.fa": others}) == set(copies)


def test_a_transcript_is_sought_and_a_file_name_or_a_label_is_not(tmp_path):
    rows = [f"clip_{n:04}.wav,{words(n, 9)},greeting\n" for n in range(3)]
    recordings = {f"clip_{n:04}.wav": bytes([n, 0] * 20) for n in range(3)}
    repo = guarding(tmp_path, recordings | {"metadata.csv": "".join(["file_name,text,intent\n", *rows]).encode()})
    train = f"file_name,text,intent\nclip_0001.wav,{words(7, 9)},greeting\n".encode()
    assert copies_in(repo, {"prompt.md": words(1, 9), "train/metadata.csv": train}) == {"prompt.md"}
    assert repo.guard("status", "--format", "json").json["sets"]["final"]["cases"] == 3


@pytest.mark.parametrize(
    ("cases", "others"),
    [
        ("a/task.json a/answer.py a/tests/check.py b/task.json b/answer.go", "load.py scripts/build.py a/__init__.py"),
        ("tasks/01.md tasks/02.md code/p01.py code/p02.py", "code/run.py"),
        ("tides.md test_tides.py nights.md test_nights.py", "conftest.py"),
        ("easy/cases.jsonl hard/cases.jsonl", "easy/load.py hard/load.py manifest.csv metadata.json"),
        ("a.wav manifest.jsonl", "README.md"),
        ("game/state.json", "dataset_dict.json"),
    ],
)
def test_which_files_hold_cases(cases, others):
    files = dict.fromkeys(f"set/{name}" for name in f"{cases} {others}".split())
    assert list(cases_only(files)) == [f"set/{name}" for name in cases.split()]


@pytest.mark.parametrize(
    ("cells", "count"),
    [
        ("photosynthesis electroplating thermodynamic", 3),
        ("CC(=O)O c1ccccc1O CC(C)=O", 3),
        ("17 4 230", 3),
        ("word cat dog", 2),
        ("city Paris Lyon", 2),
        ("drug acetaminophen clarithromycin", 2),
        ("image_id a17.png b4.png", 2),
        ("price 17 4", 2),
    ],
)
def test_one_column_has_a_header_only_if_its_first_cell_is_unlike_the_rest(cells, count):
    assert len(list(tables.rows("a.csv", iter(["\n".join(cells.split()).encode()])))) == count
