import pytest

from holdout_guard.content.text import BinaryFile, appended, decode_text, is_binary, rewritten, utf8_chunks
from holdout_guard.core.errors import FormatError

# Short lines that a guess takes for Chinese, or for another code page.
AWKWARD = ["café", "2020-04-01 Müller", "n°2 ±0.1 €5", "a+b-c ~{x~}", "# coding: cp1252 é", "é"]
JAPANESE = "番号,質問\n1,荷物が違う店に届きました。誰が取りに行きますか\n2,請求書の宛名を変更できますか\n"
CHINESE = "编号,问题\n1,我的包裹被送到了错误的商店\n2,发票可以用新的公司名称重新开具吗\n"


def streamed(path, raw, size=1 << 20):
    return b"".join(utf8_chunks(path, (raw[at : at + size] for at in range(0, len(raw), size)))).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line", AWKWARD)
def test_a_line_of_a_log_or_a_program_is_never_guessed_at(line, encoding):
    assert decode_text(f"{line}\r\n".encode(encoding)) == f"{line}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_appending_keeps_every_old_line_and_the_line_ends(encoding):
    longer = appended("one\r\ntwo".encode(encoding), ["上 Zoë"])
    assert decode_text(longer) == "one\ntwo\n上 Zoë\n"


def test_utf_8_appended_to_windows_1252_leaves_both_readable():
    raw = "vérifié\r\n".encode("cp1252")
    assert appended(raw, ["Zoë"]) == raw + "Zoë\r\n".encode()
    assert decode_text(appended(raw, ["Zoë"])) == "vérifié\nZoë\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rewritten_file_is_saved_as_it_was(encoding):
    assert rewritten("old\r\n".encode(encoding), "né\n") == "né\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JAPANESE, "cp932"),
        (CHINESE, "gbk"),
        (JAPANESE, "utf-16"),
        (CHINESE, "utf-8-sig"),
        ("id,café\n1,thé\n", "utf-16-be"),
    ],
)
@pytest.mark.parametrize("repeats", [1, 3000])
@pytest.mark.parametrize("size", [1001, 1 << 16])
def test_a_table_as_excel_saves_it_in_japan_and_china(text, encoding, repeats, size):
    assert streamed("a.csv", (text * repeats).encode(encoding), size) == text * repeats


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("path", ["a.csv", "a.jsonl"])
def test_the_first_accent_may_come_late(path, encoding):
    text = "1,plain words\n" * 200_000 + "2,my parcel reached the wrong café\n"
    assert streamed(path, text.encode(encoding)) == text


def test_what_is_not_text_is_said():
    with pytest.raises(BinaryFile):
        streamed("a.csv", bytes(range(256)))
    with pytest.raises(FormatError, match=r"a\.csv:2: is not text in a known encoding"):
        streamed("a.csv", b"id,text\n1,\x81 \xff \x8d\n")


def test_utf_16_and_a_stray_nul_are_not_binary():
    texts = [
        "|-|-|{}[]##~~".encode("utf-16"),
        "some words".encode("utf-16-be"),
        b"\0 and then a sentence with many words in it",
    ]
    assert list(map(is_binary, texts)) == [False] * 3


RUSSIAN = "Может ли арендодатель повысить плату дважды за год?\n"


@pytest.mark.parametrize("path", ["a.jsonl", "a.csv", "a.txt", "a.py"])
@pytest.mark.parametrize(
    "stray", [b"caf\xe9", b"caf\xe9s", b"\x81\xff", "日本語の古いページです".encode("cp932"), b"\xd0"]
)
@pytest.mark.parametrize("between", [0, 20_000])
def test_a_line_that_is_not_utf_8_leaves_the_others_as_they_are(path, stray, between):
    filler = b"plain words\n" * between
    raw = b"an old " + stray + b"\n" + filler + RUSSIAN.encode() + filler + stray + b"\n" + CHINESE.encode()
    text = b"".join(utf8_chunks(path, (raw[at : at + 4099] for at in range(0, len(raw), 4099)), [])).decode()
    assert (RUSSIAN in text, text.endswith(CHINESE), text.count("\n")) == (True, True, raw.count(b"\n"))


@pytest.mark.parametrize("path", ["a.json", "a.csv"])
def test_a_stray_byte_leaves_the_rest_of_its_own_line(path):
    assert streamed(path, RUSSIAN[:-1].encode() + b" caf\xe9") == f"{RUSSIAN[:-1]} café"


def test_a_line_in_no_known_encoding_is_noted_once():
    gaps = []
    assert b"".join(utf8_chunks("a.csv", iter([b"id\n" + b"\x81 \xff \x8d\n" * 2 + b"end"]), gaps)).endswith(b"end")
    assert [(gap.path, gap.line) for gap in gaps] == [("a.csv", 2)]
