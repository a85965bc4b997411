import gzip
import io
import json

import pytest

from holdout_guard.content import tables
from holdout_guard.content.formats import table_json
from holdout_guard.content.values import Field, canonical
from holdout_guard.core.errors import FormatError

ROWS = [{"case_id": 1, "text": "café, or tea?"}, {"case_id": 2, "text": 'a "b"\nc'}]
CSV = 'case_id,text\n1,"café, or tea?"\n2,"a ""b""\nc"\n'
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
SAVED = {
    "plain.csv": CSV.encode(),
    "excel.CSV": ("sep=;\nReport;\n;\nCase ID;TEXT \n1,0;café, or tea?\n;\nCase ID;TEXT \n2;" + CSV[-12:])
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "unicode.tsv": CSV.replace("d,", "d\t").replace(',"', '\t"').encode("utf-16"),
    "comment.csv": f"# exported, by hand\n{CSV}\n\n".encode("utf-8-sig"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": f"\ufeff{LINES}\n\n".encode(),
    "lines.json": LINES.encode(),
    "array.jsonl": json.dumps(ROWS, indent=2).encode(),
    "wrapped.json": json.dumps({"meta": [{"by": "x"}], "data": {"test": 1}, "rows": ROWS}).encode(),
    "keyed.json": json.dumps({"a": ROWS[0], "b": ROWS[1]}).encode(),
    "columns.json": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}).encode(),
    "pandas.json": json.dumps({key: {str(n): row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]}).encode(),
    "list.yaml": ("cases:\n" + "".join(f"- {line}\n" for line in LINES.splitlines())).encode(),
    "documents.yml": "".join(f"---\n{line}\n" for line in LINES.splitlines()).encode(),
}


def read(path, raw, size=7):
    fields = [Field("case_id"), Field("text")]
    chunks = (raw[start : start + size] for start in range(0, len(raw), size))
    return [
        (canonical(fields[0].get(row)), fields[1].get(row)) for _, row in tables.rows(path, chunks, ["case_id", "text"])
    ]


@pytest.mark.parametrize("path", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(path, monkeypatch):
    monkeypatch.setattr(table_json, "_STEP", 5)
    assert read(path, SAVED[path]) == [(str(row["case_id"]), row["text"]) for row in ROWS]


def test_parquet():
    arrow, parquet, file = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet"), io.BytesIO()
    parquet.write_table(arrow.Table.from_pylist(ROWS), file)
    assert read("a.parquet", file.getvalue()) == read("a.csv", CSV.encode())


@pytest.mark.parametrize(
    ("path", "raw", "place"),
    [
        (
            "a.jsonl",
            b'{"text": "x"}\n\n{"text": secret}\n{"text": "and a row after it"}\n',
            "a.jsonl:3: not valid JSON: Expecting value",
        ),
        ("a.json", b'[{"text": "secret"},\n', "a.json:2: not valid JSON: Expecting value"),
        ("a.json", b'{"text": ' + b"[" * 100_000, "a.json:1: a value is nested too deeply"),
        ("a.csv", b'case_id,text\n1,x\n2,"secret\n', "a.csv:3: not valid CSV: a quote is not closed"),
        ("a.csv", b"case_id,text\n1,x\n2,secret, with a comma\n", "a.csv:3: has 3 cells under 2 columns"),
        ("a.csv", b"PK\3\4\0\0secret\0", "a.csv: is not text"),
        ("a.yaml", b"- text: *secret\n", "a.yaml:1: this alias names no anchor"),
        ("a.csv.gz", b"\x1f\x8b\x08secret", "a.csv.gz: is not a whole gzip file"),
        ("a.xlsx", b"secret", "a.xlsx: is not a readable workbook"),
        ("a.parquet", b"secret", "a.parquet: is not a readable Parquet file"),
    ],
)
def test_a_broken_table_names_its_place_and_quotes_nothing(path, raw, place):
    with pytest.raises(FormatError) as error:
        read(path, raw, size=1 << 16)
    assert str(error.value).startswith(place)
    assert "secret" not in str(error.value)


def test_values_as_spreadsheets_change_them():
    assert {
        canonical(v) for v in (1700, 1700.0, "01700", " 1,700 ", "'1700", '="1700"', "\uff11\uff17\uff10\uff10")
    } == {"1700"}
    assert canonical("1.700") != canonical("1.7") != canonical("17")
