"""`overlap --clean` keeps a record's lines together, and parallel files in step."""

import gzip
import zipfile

import pytest
from sandbox import CASES

CASE, OTHER = CASES[0]["question"], CASES[3]["question"]
ENGLISH = ["The ferry leaves at noon.", CASE, "", "Please keep the receipt."]
GERMAN = ["Die Fähre legt mittags ab.", "Warum wurde doppelt abgebucht?", "", "Bitte den Beleg aufbewahren."]


def without(lines, *numbers):
    return [line for number, line in enumerate(lines, 1) if number not in numbers]


def cleaned(repo, files, *given):
    for name, lines in files.items():
        repo.write(f"../in/{name}", *lines)
    result = repo.guard("overlap", *(f"../in/{name}" for name in given or [""]), "--clean", "../out")
    return result, {name: repo.lines(f"../out/{name}") for name in files if (repo / "../out" / name).exists()}


@pytest.mark.parametrize("names", [("train.en", "train.de"), ("source.txt", "target.txt"), ("a.cs", "a.pl")])
def test_each_side_loses_the_lines_that_were_found_in_either(repo, names):
    other = [*GERMAN[:3], OTHER]
    result, out = cleaned(repo, {names[0]: ENGLISH, names[1]: other, "notes.txt": ["One", "Two"]})
    assert out == {names[0]: without(ENGLISH, 2, 4), names[1]: without(other, 2, 4), "notes.txt": ["One", "Two"]}
    assert (result.code, "parallel files" in result.err) == (1, True)


@pytest.mark.parametrize(
    ("between", "end"), [("\n", ""), ("\n", "\n\n \n"), ("\r\n", "\r\n\r\n"), ("\r", "\r"), ("\r", "")]
)
def test_the_sides_may_be_saved_in_different_ways(repo, between, end):
    repo.write("../in/train.de", (between.join(GERMAN) + end).encode())
    _, out = cleaned(repo, {"train.en": ENGLISH, "train.fr": ["Un", "Deux", "Trois", ""]})
    assert out == {"train.en": without(ENGLISH, 2), "train.fr": ["Un", "Trois", ""]}
    assert (repo / "../out/train.de").read_bytes() == (between.join(without(GERMAN, 2)) + end).encode()


def test_shards_are_cleaned_singly_and_named(repo):
    result, out = cleaned(repo, {"part-1.txt": ENGLISH, "part-2.txt": GERMAN})
    assert out == {"part-1.txt": without(ENGLISH, 2), "part-2.txt": GERMAN}
    assert all(name in result.err for name in out)


def test_shards_of_a_parallel_corpus_go_in_pairs(repo):
    _, out = cleaned(repo, {"1.en": ENGLISH, "1.de": GERMAN, "2.en": GERMAN, "2.de": GERMAN})
    assert out == {"1.en": without(ENGLISH, 2), "1.de": without(GERMAN, 2), "2.en": GERMAN, "2.de": GERMAN}


def test_numbered_references_follow_their_source(repo):
    _, out = cleaned(repo, {"source.txt": ENGLISH, "ref0.txt": GERMAN, "ref1.txt": GERMAN})
    assert list(map(len, out.values())) == [3, 3, 3]


def test_a_side_is_not_written_without_the_other(repo):
    result, out = cleaned(repo, {"train.en": ENGLISH, "train.de": GERMAN}, "train.en")
    assert (out, "train.de was not given" in result.out) == ({}, True)


def test_a_stray_carriage_return_leaves_both_unwritten(repo):
    result, out = cleaned(repo, {"train.en": ENGLISH, "train.de": ["Die\rFähre", *GERMAN[1:]]})
    assert (out, "carriage return" in result.out) == ({}, True)


def test_a_side_that_cannot_be_rewritten_takes_the_other_back(repo):
    repo.write("../in/train.de", "".join(f"{line}\n" for line in GERMAN).encode("utf-16-le"))
    result, out = cleaned(repo, {"train.en": ENGLISH})
    assert (out, list((repo / "../out").glob("*")), "must stay in step" in result.out) == ({}, [], True)


def test_compressed_and_archived_sides_stay_in_step(repo):
    sides = {"train.en": "\n".join(ENGLISH) + "\n", "train.de": "\n".join(GERMAN) + "\n"}
    for name, text in sides.items():
        repo.write(f"../in/{name}.gz", gzip.compress(text.encode()))
    with zipfile.ZipFile(repo / "../in/all.zip", "w") as archive:
        for name, text in sides.items():
            archive.writestr(name, text)
    cleaned(repo, {})
    with zipfile.ZipFile(repo / "../out/all.zip") as archive:
        outputs = [archive.read("train.de"), gzip.decompress((repo / "../out/train.de.gz").read_bytes())]
    assert [output.decode().splitlines() for output in outputs] == [without(GERMAN, 2)] * 2


def test_labels_follow_their_inputs_and_a_table_with_the_same_columns_does_not(repo):
    inputs, labels = ["text", "The ferry leaves at noon", CASE], ["label", "travel", "billing"]
    others = ["text", "Is the shop open", "Is there a lift"]
    _, out = cleaned(repo, {"X_train.csv": inputs, "y_train.csv": labels, "extra.csv": others})
    assert out == {"X_train.csv": inputs[:2], "y_train.csv": labels[:2], "extra.csv": others}


def tokens(sentence):
    return [f"# {len(sentence)}", *sentence.replace("?", " ?").split(), ""]


RECORDS = {
    "a word a line": tokens,
    "question and answer": lambda sentence: [f"Q: {sentence}", "A: See the leaflet.", ""],
    "wrapped": lambda sentence: ["Dear team,", sentence[:23], sentence[23:], "Thank you", ""],
    "headed": lambda sentence: [f">entry{len(sentence)}", sentence],
}


@pytest.mark.parametrize("layout", RECORDS)
def test_a_record_of_several_lines_goes_as_a_whole(repo, layout):
    first, last = map(RECORDS[layout], ("The ferry leaves at noon on market days", "Please keep the receipt safe"))
    _, out = cleaned(repo, {"train.txt": [*first, *RECORDS[layout](CASE), *last]})
    assert out == {"train.txt": [*first, *last]}


def test_a_sentence_goes_without_the_rest_of_its_document(repo):
    lines = ["One.", "Two.", "", "Three.", CASE, "Four.", "", "Five."]
    assert cleaned(repo, {"train.txt": lines})[1] == {"train.txt": without(lines, 5)}
