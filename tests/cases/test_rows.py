import io
import json
import random
import struct

import openpyxl
import pytest
from corpora import copies_in, guarding, jsonl, readings, table

from holdout_guard.cases.cells import spelling

TEST, TRAIN = readings(1, 60), readings(2, 300)
ROW = TEST[17]


def numbered(records):
    return [{"id": number, **record, "bloom": number % 2} for number, record in enumerate(records)]


def workbook(records):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Readings, 2026"], [], list(records[0]), *(list(record.values()) for record in records)):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["test.csv", "test.jsonl", "test.xlsx"])
def test_a_row_is_found_however_it_is_written(tmp_path, name):
    write = {"csv": table, "jsonl": jsonl, "xlsx": workbook}[name.partition(".")[2]]
    repo = guarding(tmp_path, {name: write(numbered(TEST))})
    both = [*TRAIN[: 17 + 2], ROW]
    copied = {
        "renumbered.csv": table(numbered(both)),
        "reordered.tsv": table([{key.upper(): f"{row[key]:.6e}" for key in sorted(row)} for row in both], "\t"),
        "commas.csv": b"\xef\xbb\xbf" + table(both, ";").replace(b".", b",").replace(b"\n", b"\r\n"),
        "fewer.jsonl": jsonl({key: row[key] for key in list(row)[1:]} for row in both),
        "single.jsonl": jsonl([{key: struct.unpack("f", struct.pack("f", value))[0] for key, value in ROW.items()}]),
        "nested.jsonl": jsonl([{"features": ROW}]),
        "book.xlsx": workbook(both),
        "split.json": json.dumps({"columns": list(ROW), "data": [list(row.values()) for row in both]}),
        "prompt.md": "For example: " + ", ".join(map(str, [*ROW.values(), 1])),
    }
    innocent = {
        "train.csv": table(numbered(TRAIN)),
        "near.csv": table([ROW | {"ph": 7}]),
        "two.csv": table([{"depth": ROW["depth"], "ph": ROW["ph"], "station": 4}]),
    }
    assert copies_in(repo, copied | innocent) == copied.keys()


def test_readings_that_lie_near_a_case_are_no_edit_of_it(tmp_path):
    draw = random.Random(1)
    rows = [[f"{draw.uniform(100, 999):.2f}" for _ in range(20)] for _ in range(40)]
    repo = guarding(tmp_path, {"test.txt": "\n".join(map(" ".join, rows))})
    files = {"copy.csv": ",".join(rows[3]), "near.txt": " ".join([*rows[3][:16], "1.5", "2.5", "3.5", "4.5"])}
    assert copies_in(repo, files) == {"copy.csv"}


def test_tables_with_no_header_are_compared_by_position(tmp_path):
    def bare(records):
        return table(records).partition(b"\n")[2]

    repo = guarding(tmp_path, {"test.csv": bare(TEST)})
    assert copies_in(repo, {"a.csv": bare(TRAIN), "b.csv": bare([TEST[0], *TRAIN])}) == {"b.csv"}


def test_rows_of_small_categories_are_no_copies_and_the_set_gets_a_warning(tmp_path):
    def survey(count):
        noise, choices = random.Random(count), {"region": ["north", "south"], "plan": ["free", "paid"], "kept": "01"}
        return table([{"row": n, **{key: noise.choice(some) for key, some in choices.items()}} for n in range(count)])

    repo = guarding(tmp_path, {"test.csv": survey(50)})
    assert copies_in(repo, {"train.csv": survey(400)}) == set()
    assert 'no case of "final" can be told apart' in repo.guard("check").out
    assert "so no copy could be found" in repo.refused(3, "overlap", "train.csv")


def test_a_name_that_many_rows_have_is_not_a_case(tmp_path):
    def sales(records):
        return table([{"product": f"Stainless kitchen whisk model {n % 45}", **row} for n, row in enumerate(records)])

    repo = guarding(tmp_path, {"test.csv": sales(TEST)})
    assert copies_in(repo, {"train.csv": sales(TRAIN), "dev.csv": sales(TEST[:2])}) == {"dev.csv"}


@pytest.mark.parametrize(
    "spellings",
    [
        (1234.5, "1,234.50", "1.234,5", "1 234,5", "1.2345e3", "+1234.5"),
        ("2024-03-17", "17/03/2024", "3/17/2024", "17.03.2024", "17 Mar 2024", "2024-03-17T00:00:00Z"),
        ("2024-03-17 09:30:00.250", "2024-03-17T09:30:00.25"),
        (True, "TRUE", 1, 1.0),
        (None, "", "NA", float("nan")),
    ],
)
def test_every_spelling_of_a_value_is_one(spellings):
    (one,) = set(map(spelling, spellings))
    assert one not in map(spelling, (1234.6, "2024-03-18", "2024-03-17 09:30:00.251", False))
