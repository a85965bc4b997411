"""No line that anyone can type lowers the count. The evidence here is a history in which the cases never changed."""

import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from holdout_guard.core.policy import Budget
from holdout_guard.record.count import Freeze, Overlap, count
from holdout_guard.record.log import Log

NOW = datetime(2020, 6, 15, tzinfo=UTC)
BUDGET = Budget(reads=3, per="quarter")
FIRST = json.dumps({"at": "2020-01-01T00:00:00Z", "event": "freeze", "id": "f", "sha256": "one"})


class History:
    gap = None

    def __init__(self, overlap=Overlap.SOME):
        self.freezes = [Freeze(("one",), {FIRST})]
        self._overlap = overlap

    def overlap(self, freeze):
        return self._overlap

    def had_thresholdout(self, reads):
        return {read.line for read in reads if read.text("commit") == "noisy"}


IDS = st.sampled_from("abcf")
TIMES = st.sampled_from(
    ["2019-01-01T00:00:00Z", "2020-05-01", "2020-06-01T10:00:00Z", "2999-01-01T00:00:00Z", "01/06/2020", "x", None]
)
FIGURES = st.fixed_dictionaries({}, optional={"score": st.sampled_from([0.5, 0.7]), "n": st.sampled_from([-5, 1, 9])})
FLAGS = dict.fromkeys(("renew", "free", "absent", "thresholdout", "release", "unmerged", "per_case"), st.booleans())
FIELDS = {
    "read": {"commit": st.sampled_from(["plain", "noisy"]), "dev_score": st.just(0.5), "freeze": st.just("one")},
    "result": {"read": IDS, "exit": st.sampled_from([0, 1]), "result": FIGURES},
    "freeze": {"sha256": st.sampled_from(["one", "two"])},
    "note": {"compared": st.lists(IDS, max_size=2), "n": st.sampled_from([-5, -1, 9, "x"])},
    **{event: {} for event in ("burn", "retire", "attest", "thaw", "repair")},
}
ENTRIES = st.one_of(
    st.fixed_dictionaries({"event": st.just(event), "at": TIMES, "id": IDS, **fields}, optional=FLAGS)
    for event, fields in FIELDS.items()
)
LINES = ENTRIES.map(json.dumps) | st.sampled_from([FIRST, "2020-06-02 a look", "# a remark", '{"event": "read'])


def counted(lines, history=None):
    return count(Log([FIRST, *lines]), history or History())


def is_excused(run):
    """The two ways in which a read goes uncharged."""
    read, results = run.read.fields, [result.fields for result in run.results]
    is_free = read.get("commit") == "noisy" and all(result.get("free") for result in results)
    found_no_data = read.get("absent") and all(r.get("absent") and r["exit"] and not r["result"] for r in results)
    return bool(results) and (is_free or found_no_data)


@settings(max_examples=1000, deadline=None, database=None)
@given(st.lists(LINES, max_size=8), st.lists(LINES, min_size=1, max_size=4))
def test_no_appended_line_lowers_the_count_or_lifts_a_burn(lines, appended):
    before, after = counted(lines), counted(lines + appended)
    assert len(after.runs) >= len(before.runs)
    assert after.ended or not before.ended
    assert all(run.charged or is_excused(run) for run in after.runs)
    settled = sum(bool(run.results) and run.charged and run.score is not None for run in before.runs)
    assert sum(run.charged for run in after.runs) >= settled
    assert after.bits(9) >= 0


@settings(deadline=None, database=None)
@given(
    st.lists(LINES, max_size=8, unique=True).flatmap(lambda lines: st.tuples(st.just(lines), st.permutations(lines)))
)
def test_the_order_that_a_rebase_leaves_changes_neither_the_reads_nor_a_burn(orders):
    one, other = map(counted, orders)
    assert (len(one.runs), one.ended) == (len(other.runs), other.ended)


def line(event, id, day=1, **fields):
    return json.dumps({"at": f"2020-06-{day:02}T10:00:00Z", "event": event, "id": id, **fields})


def test_a_true_renewal_starts_afresh_and_keeps_what_came_after_it():
    lines = [
        line("read", "a"),
        line("burn", "b"),
        line("freeze", "c", 2, renew=True, sha256="two"),
        line("read", "d", 3),
    ]
    true, false = counted(lines, History(Overlap.NONE)), counted(lines)
    assert (true.used(BUDGET, NOW), true.ended, true.doubt) == (1, None, None)
    assert (false.used(BUDGET, NOW), false.ended) == (2, "burned")
    assert "do not show all-new cases" in false.doubt.fact
    assert "rests on new file hashes alone" in counted(lines, History(Overlap.NO_FILE)).doubt.fact


def test_a_true_renewal_cannot_be_claimed_twice_or_dodged_by_a_date():
    renewed = [line("freeze", "c", 2, renew=True, sha256="two"), line("read", "d", 3, freeze="two")]
    for sha in ("two", "three", None):
        again = line("freeze", "e", 4, renew=True, sha256=sha)
        assert len(counted([*renewed, again], History(Overlap.NONE)).runs) == 1
    assert len(counted([*renewed, line("read", "g", 1, freeze="two")], History(Overlap.NONE)).runs) == 2


def test_only_a_reads_own_dev_score_under_thresholdout_is_free():
    def used(commit, *results):
        lines = [
            line("result", f"r{n}", read="a", free=free, result={"score": s}) for n, (free, s) in enumerate(results)
        ]
        return counted([line("read", "a", commit=commit, dev_score=0.5), *lines]).used(BUDGET, NOW)

    assert used("noisy", (True, 0.5)) == 0
    assert used("plain", (True, 0.5)) == 1
    assert used("noisy", (True, 0.7)) == 1
    assert used("noisy", (False, 0.5), (True, 0.5)) == 1


def test_a_later_line_replaces_no_score_and_hides_no_bits():
    lines = [line("read", "a"), line("result", "b", read="a", result={"score": 0.5, "n": 9}, per_case=True)]
    (run,) = counted([*lines, line("result", "c", read="a", result={"score": 0.9, "n": 1})]).runs
    assert (run.score, run.bits(9)) == (0.5, 9)
