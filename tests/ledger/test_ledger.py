from sandbox import LOG

from holdout_guard.git.repository import Repository
from holdout_guard.ledger.entries import new_entry, with_entries, with_missing_lines
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.record.log import Log


def test_entries_are_appended_to_a_log_in_memory_on_lines_of_their_own():
    content = with_entries(b"2020-01-01 first look", new_entry("note", reason="x", subject=None))
    typed, note = Log.parse(content).entries
    assert typed.event == "read"
    assert note.fields.keys() == {"at", "event", "id", "reason"}


def test_only_missing_lines_are_copied():
    assert with_missing_lines(b"a\nb\n", ["b", "c", "b"]) == b"a\nb\nc\nb\n"


def test_a_log_is_parsed_again_only_once_it_has_changed(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    with Repository() as repository:
        ledger = open_ledger(repository, None)
        before = ledger.log()
        assert ledger.log() is before
        assert ledger.known() is before
        repo.append(LOG, "2020-01-01 typed by someone else")
        assert ledger.log().lines == [*before.lines, "2020-01-01 typed by someone else"]
