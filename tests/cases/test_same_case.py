"""A match must mean the same case."""

import json
import random

import pytest
from corpora import copies_in, guarding, jsonl, readings, table, words
from hypothesis import given
from hypothesis import strategies as st

from holdout_guard.cases.digests import row_digest
from holdout_guard.cases.folding import folded, words_and_gaps

TEST, TRAIN = readings(1, 60), readings(2, 300)


def found_in(repo, name, content):
    repo.write(name, content)
    found = repo.guard("overlap", name, "--format", "json").json["found"]
    return [(hit["record"], hit["case"], hit["kind"]) for hit in found]


@given(st.text())
def test_words_are_counted_alike_with_and_without_their_gaps(text):
    assert [word.lower() for word in words_and_gaps(text)[0]] == folded(text).split()


@pytest.mark.parametrize(
    ("case", "same", "other"),
    [
        ("What is 412 + 37 * 1905 in total?", "what is 412+37 \xd7 1905 in total", "What is 412 - 37 / 1905 in total?"),
        ("Round -4172.35 to whole tens", "Round \u22124172.35 to whole tens", "Round 4172.35 to whole tens"),
        ("Is 7*k - 3 < 418 for positive k?", "Is 7*k -3 &lt; 418 for positive k", "Is 7*k - 3 > 418 for positive k?"),
        ("CC(=O)N[C@@H](CC=C)C(=O)OCC1CC1", "smiles=CC(=O)N[C@@H](CC=C)C(=O)OCC1CC1.",
         "CC(=O)N[C@H](CC=C)C(=O)OCC1CC1"),
        ("CC(=O)NCCOC(=O)CCC1CCCCC1", "It is (CC(=O)NCCOC(=O)CCC1CCCCC1), yes", "CC(=O)NCCOC(=O)CCc1ccccc1"),
        ("C/C=C/C(=O)OCC(N)CCCCCCCCl", r'["C\/C=C\/C(=O)OCC(N)CCCCCCCCl"]', r"C/C=C\C(=O)OCC(N)CCCCCCCCl"),
        ("CC(=O)C1CC(C=C)C(N)C(O)C(F)C(Cl)C(Br)C1 toxic", "CC(=O)C1CC(C=C)C(N)C(O)C(F)C(Cl)C(Br)C1,toxic",
         "CC(=O)C1CC(C#C)C(N)C(O)C(F)C(Cl)C(Br)C1 toxic"),
    ],
)  # fmt: skip
def test_signs_and_symbols_count(tmp_path, case, same, other):
    repo = guarding(tmp_path, {"a.jsonl": jsonl([{"q": case}])})
    assert copies_in(repo, {"a.txt": same, "b.txt": other}) == {"a.txt"}


def test_cases_that_differ_only_by_a_symbol_are_told_apart(tmp_path):
    molecules = [f"CC(=O)NCC(C{bond}C)CCOC(=O)CCN" for bond in ("=", "#", "-")]
    repo = guarding(tmp_path, {"a.txt": "\n".join(molecules)})
    assert found_in(repo, "b.txt", molecules[1]) == [(1, 2, "exact")]


def test_a_row_with_other_signs_is_another_row(tmp_path):
    repo = guarding(tmp_path, {"test.csv": table(TEST)})
    flipped = [{name: -value for name, value in row.items()} for row in TEST]
    assert copies_in(repo, {"a.csv": table(flipped), "b.md": str(list(TEST[3].values()))}) == {"b.md"}


def test_only_a_whole_case_is_exact(tmp_path):
    cases = [f"{words('stem', 12)} {words(n, 7)} at -{n} degrees" for n in range(8)] + [f"{words('own', 15)} -5"]
    repo = guarding(tmp_path, {"a.jsonl": jsonl({"q": case} for case in cases)})
    texts = [cases[1], f"{words(2, 7)} at -2 degrees", cases[8].replace("-", "")]
    found = found_in(repo, "b.jsonl", jsonl({"t": text} for text in texts))
    assert found == [(1, 2, "exact"), (2, 3, "edited"), (3, 9, "edited")]


@pytest.mark.parametrize(
    "annotate",
    [
        lambda tokens, tags: f"{' '.join(tokens)}\t{' '.join(tags)} book_trip",
        lambda tokens, tags: " ".join(map(":".join, zip(tokens, tags, strict=True))),
        lambda tokens, tags: " ".join(f"[leave_town_part_name : {token}]" for token in tokens),
    ],
)
def test_tags_and_slots_are_no_evidence(tmp_path, annotate):
    def line(seed, tagging):
        tags = random.Random(tagging).choices(["O", "B-from.town_name", "I-to.town_name", "B-leave.day_name"], k=9)
        return annotate(words(seed, 9).split(), tags)

    repo = guarding(tmp_path, {"test.txt": f"{line(1, 1)}\n{line(2, 2)}"})
    assert copies_in(repo, {"a.txt": line(3, 1), "b.txt": line(2, 2), "c.md": words(1, 9)}) == {"b.txt", "c.md"}


@pytest.mark.parametrize(("name", "header"), [("txt", ""), ("tsv", "head\trelation\ttail\n")])
def test_a_fact_is_all_three_of_its_parts(tmp_path, name, header):
    def entity(seed):
        return words(seed, 6).replace(" ", "_")

    def facts(*triples):
        return header + "".join("\t".join(triple) + "\n" for triple in triples)

    held = [(entity(n), "lies_in", entity(-n)) for n in range(1, 30)]
    head, relation, tail = held[4]
    repo = guarding(tmp_path, {f"test.{name}": facts(*held)})
    others = facts((head, relation, entity(99)), (head, "borders", tail), (f"new_{head}", relation, tail))
    assert copies_in(repo, {f"a.{name}": others, f"b.{name}": facts(held[4])}) == {f"b.{name}"}


def test_a_drug_and_a_protein_are_a_case_only_together(tmp_path):
    def pair(drug, protein):
        sequence = "".join(random.Random(protein).choices("ACDEFGHIKLMNPQRSTVWY", k=90))
        return {"drug": f"CC(=O){'C' * drug}N", "protein": sequence, "binds": drug % 2}

    repo = guarding(tmp_path, {"test.csv": table([pair(n, n % 40) for n in range(60)])})
    files = {"a.csv": table([pair(3, 4), pair(70, 5)]), "b.csv": table([pair(3, 3) | {"binds": 0}])}
    assert copies_in(repo, files) == {"b.csv"}


def test_a_pair_of_ids_is_the_row_however_common_each_is(tmp_path):
    pairs = [{"userId": user, "movieId": movie, "rating": movie % 5} for user in range(40) for movie in range(30)]
    random.Random(0).shuffle(pairs)
    repo = guarding(tmp_path, {"test.csv": table(pairs[:200])})
    assert found_in(repo, "a.csv", table([pairs[7] | {"rating": 9}, *pairs[200:]])) == [(1, 8, "row")]


def test_a_row_is_a_copy_with_another_label_but_not_with_two_other_values(tmp_path):
    def labelled(row, site="north", bloom="yes"):
        return {"bloom": bloom, **row, "site": site}

    rows = [labelled(row, ["north", "south"][n % 2], ["yes", "no"][n % 3 > 0]) for n, row in enumerate(TEST)]
    repo = guarding(tmp_path, {"test.csv": table(rows)})
    copied = {"a.csv": table([labelled(TEST[0], bloom="no")]), "b.csv": table([labelled(TEST[0], bloom="")])}
    assert copies_in(repo, copied | {"c.csv": table([labelled(TEST[0], "south", "no")])}) == copied.keys()


@pytest.mark.parametrize("sides", [("dates", "serials"), ("serials", "dates")])
def test_a_serial_number_is_its_date(tmp_path, sides):
    def dated(side, later=0):
        days = {"dates": lambda n: f"2024-03-{n + 1:02} 06:00", "serials": lambda n: 45352.25 + n}[side]
        return table(
            [{"day": days(n + later), "depth": row["depth"], "ph": row["ph"]} for n, row in enumerate(TEST[:25])]
        )

    repo = guarding(tmp_path, {"test.csv": dated(sides[0])})
    assert copies_in(repo, {"a.csv": dated(sides[1]), "b.csv": dated(sides[1], later=1)}) == {"a.csv"}


def test_spaced_thousands_are_read_and_keep_their_stored_digest(tmp_path):
    repo = guarding(tmp_path, {"test.csv": table([row | {"depth": 2577.447 + n} for n, row in enumerate(TEST)])})
    copy = table([TEST[0] | {"depth": "2\u202f577.447"}], ";").replace(b".", b",")
    assert copies_in(repo, {"a.csv": copy}) == {"a.csv"}
    assert row_digest({"a": "2 577,447", "b": 123456}, "ab") == row_digest({"a": 2577447, "b": 123456}, "ab")


def test_rows_in_a_notebooks_html_table(tmp_path):
    def notebook(rows):
        shown = [{"": n, "depth": row["depth"], "...": "...", **row, "oxygen": "..."} for n, row in enumerate(rows)]
        html = ['<table border="1">\n', '<tr style="text-align: right;">\n', *(f"<th>{c}</th>\n" for c in shown[0])]
        for row in shown:
            html += ["</tr>\n", "<tr>\n", *(f"  <td>{value}</td>\n" for value in row.values())]
        return json.dumps({"cells": [{"outputs": [{"data": {"text/html": html}}]}]}, indent=1)

    repo = guarding(tmp_path, {"test.csv": table(TEST)})
    assert copies_in(repo, {"a.ipynb": notebook(TEST[:5]), "b.ipynb": notebook(TRAIN[:5])}) == {"a.ipynb"}


def test_a_listed_file_may_have_more_or_fewer_folders_but_no_others(tmp_path):
    repo = guarding(tmp_path, {"test.txt": "clips/yes/0a7c2a8d_take_0.wav\nclips/no/7.wav"})
    copied = {"a.txt": "/mnt/v2/clips/yes/0a7c2a8d_take_0.wav", "b.txt": "yes/0a7c2a8d_take_0.wav 1"}
    innocent = {"c.txt": "clips/up/0a7c2a8d_take_0.wav", "d.txt": "7.wav", "e.txt": "old_clips/no/7.wav"}
    assert copies_in(repo, copied | innocent) == copied.keys()


@pytest.mark.parametrize(("letters", "sought"), [("ACDEFGHIKLMNPQRSTVWY", 50), ("ACGT", 0)])
def test_a_short_sequence_is_sought_only_where_a_match_is_no_chance(tmp_path, letters, sought):
    rows = [{"sequence": "".join(random.Random(n).choices(letters, k=9)), "active": n % 2} for n in range(90)]
    repo = guarding(tmp_path, {"test.csv": table(rows[:50])})
    repo.write("a.txt", *(row["sequence"] for row in rows))
    report = repo.guard("overlap", "a.txt", "--format", "json").json
    assert report["recognisable"] == report["contaminated"] == sought


@pytest.mark.parametrize("own_words", [6, 30])
def test_a_notice_that_many_files_carry_is_no_copy_even_in_a_later_commit(tmp_path, own_words):
    notice = f"-- {words('notice', 25)}"
    case = f"{notice}\n{words('own', own_words)}"
    repo = guarding(tmp_path, {"a.jsonl": jsonl([{"q": case}])})
    assert copies_in(repo, {"sql/0.sql": notice}) == {"sql/0.sql"}
    assert copies_in(repo, {f"sql/{n}.sql": notice for n in range(8)}) == set()
    repo.save()
    repo.write("sql/new.sql", notice)
    repo.write("sql/whole.sql", case)
    assert {path for _, path in repo.staged("--rule", "copy").errors} == {"sql/whole.sql"}


def test_a_short_case_of_common_words_needs_a_closer_copy(tmp_path):
    vocabulary = words("domain", 60).split()
    cases = [random.Random(n).sample(vocabulary, 12) for n in range(300)]
    repo = guarding(tmp_path, {"a.txt": "\n".join(map(" ".join, cases))})
    files = {"a.md": " ".join([*cases[0][:9], "x"]), "b.md": " ".join([*cases[0][:8], "x"])}
    assert copies_in(repo, files) == {"a.md"}
