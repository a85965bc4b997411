import pytest

from holdout_guard.record.log import Log, entry_line, parse_entry


@pytest.mark.parametrize(
    "start",
    [
        *("2020-04-23", "2020/4/23", "20200423", "23.04.2020", "04/23/2020", "23/4/20", "23 Apr 2020", "23-APR-20"),
        *("April 23rd, 2020", "Thu Apr 23 14:02:11 UTC 2020", "Thu, 23 Apr 2020 14:02", "2020年4月23日"),
        *("- 2020-04-23", "* [x] 2020-04-23", "| 2020-04-23 |", "| 7 | 2020-04-23 |", "[2020-04-23T23:00:00Z]"),
        *("1. 2020-04-23", "**2020-04-23**", '"2020-04-23";', "23. 4. 2020", "2020-04-24 00:30+02:00"),
    ],
)
def test_a_typed_line_that_starts_with_a_date_is_a_read(start):
    entry = parse_entry(f"{start} v3 release")
    assert (entry.event, entry.at.date().isoformat()) == ("read", "2020-04-23")


@pytest.mark.parametrize(
    "line",
    ["# 2020-04-23", "| date | score |", "|---|---|", "0.743 on v3", "May be rerun", "2020-13-45", "1.2.3 released"],
)
def test_other_typed_lines_are_not(line):
    assert parse_entry(line) is None


def test_an_ambiguous_date_keeps_both_readings():
    assert [time.month for time in parse_entry("04/09/2020 look").times] == [4, 9]


def test_a_damaged_read_still_counts_and_a_repeated_id_counts_once():
    read = '{"at": "2020-01-01T00:00:00Z", "event": "read", "id": "a"}'
    assert len(Log([read, read, '{"event": "read", "id": "b", "rea', '{"event": "party"}', "{"]).events("read")) == 2


def test_no_value_can_start_a_line():
    line = entry_line({"reason": "a\nb\r\u2028\x85\udcff é"})
    assert line.isprintable()
    assert parse_entry(line).text("reason") == "a\nb\r\u2028\x85\udcff é"
