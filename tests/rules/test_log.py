import pytest
from reads import clone
from sandbox import CODEOWNERS, DATA, FREEZE, LOG, POLICY, Repo


def drop_last(repo):
    repo.write(LOG, *repo.lines(LOG)[:-1])


def insert(repo):
    first, *rest = repo.lines(LOG)
    repo.write(LOG, first, "2020-01-20 backdated", *rest)


def edit(repo):
    repo.replace(LOG, "2020-02-03", "2020-02-04")


def swap(repo):
    first, second, third = repo.lines(LOG)
    repo.write(LOG, first, third, second)


def delete(repo):
    (repo / LOG).unlink()


BREAKS = [drop_last, insert, edit, swap, delete]


def pushed(repo):
    return repo.check("--range", "origin/main..HEAD")


@pytest.mark.parametrize("damage", BREAKS)
def test_a_staged_break_is_blocked_and_repair_clears_it(repo, damage):
    before = repo.lines(LOG)
    damage(repo)
    assert ("log", LOG) in repo.staged().errors
    assert ("log", LOG) in repo.check().errors
    repo.must("log", "repair", "--reason", "slip")
    assert repo.check("--staged").clean
    assert repo.lines(LOG)[:3] == before


@pytest.mark.parametrize("damage", BREAKS)
def test_a_committed_break_is_blocked_and_repair_leaves_a_warning(repo, damage):
    damage(repo)
    commit = repo.save()
    result = pushed(repo)
    assert ("log", LOG) in result.errors
    assert result.json["findings"][0]["commit"] == commit
    repo.must("log", "repair", "--reason", "slip")
    assert repo.check("--staged").clean
    repo.save()
    for result in (pushed(repo), repo.check(), repo.check("--at", "HEAD")):
        assert (result.code, result.warnings) == (0, [("log", LOG)])


@pytest.mark.parametrize("damage", BREAKS)
def test_exactly_undoing_a_break_is_no_second_break(repo, damage):
    damage(repo)
    repo.save()
    repo.git("revert", "-n", "HEAD")
    assert repo.check("--staged").clean
    repo.save()
    result = pushed(repo)
    assert (result.code, result.warnings) == (0, [("log", LOG)])


def test_a_branch_that_holds_an_undone_line_merges_cleanly(repo):
    edit(repo)
    repo.save()
    repo.git("branch", "topic")
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("checkout", "-q", "topic")
    repo.write("notes.txt", "x")
    repo.save()
    repo.git("merge", "-q", "main", "-m", "merge")
    assert repo.check().code == 0


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "  \n\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_saving_the_log_another_way_is_no_change_and_it_can_still_grow(repo, resave):
    repo.write(LOG, resave(repo.read(LOG)))
    assert repo.staged().clean
    repo.save()
    repo.must("thaw", "--reason", "café")
    assert repo.staged().clean
    assert "café" in repo.must("log").out


def test_extending_an_unfinished_last_line_changes_it(repo):
    repo.write(LOG, repo.read(LOG).encode() + b"2020-04-01 score 0.7")
    repo.save()
    repo.append(LOG, "5")
    assert repo.staged().errors == [("log", LOG)]


def test_one_of_two_identical_lines_cannot_go(repo):
    repo.append(LOG, "2020-04-01 look", "2020-04-01 look")
    repo.save()
    drop_last(repo)
    assert repo.staged().errors == [("log", LOG)]


def test_an_old_loss_fails_the_whole_check_but_not_a_later_commit(repo):
    drop_last(repo)
    repo.publish()
    repo.log()
    assert repo.staged().clean
    repo.save()
    assert pushed(repo).clean
    assert repo.check().errors == [("log", LOG)]


def test_an_old_insertion_is_a_warning(repo):
    insert(repo)
    repo.publish()
    assert (repo.check().code, repo.check().warnings) == (0, [("log", LOG)])


def diverge(repo):
    repo.git("checkout", "-qb", "topic")
    repo.log(reason="on topic")
    repo.save()
    repo.git("checkout", "-q", "main")
    repo.log(reason="on main")
    repo.publish()


def test_a_merge_may_not_discard_a_side(repo):
    diverge(repo)
    repo.git("merge", "-q", "-s", "ours", "topic", "-m", "merge")
    assert pushed(repo).errors == [("log", LOG)]


@pytest.mark.parametrize(
    ("into", "other", "order"), [("main", "topic", ["on main", "on topic"]), ("topic", "main", ["on main", "on topic"])]
)
@pytest.mark.parametrize("driver", [True, False])
def test_merging_keeps_both_sides_with_the_default_branch_first(repo, into, other, order, driver):
    diverge(repo)
    repo.git("checkout", "-q", into)
    if driver:
        repo.must("install")
        repo.git("merge", other, "-m", "merge")
    else:
        assert repo.run("git", "merge", other).code == 1
        repo.must("log", "merge")
        assert repo.check("--staged").clean
        repo.save()
    assert [entry["reason"] for entry in repo.entries()[-2:]] == order
    assert repo.check().clean


def test_conflict_markers_cannot_be_committed_and_repair_removes_them(repo):
    diverge(repo)
    repo.run("git", "merge", "topic")
    assert repo.check("--staged").code == 3
    assert repo.staged().errors == [("log", LOG)]
    repo.must("log", "repair", "--reason", "markers")
    assert "<<<<" not in repo.read(LOG)
    assert repo.check("--staged").clean


def test_a_force_push_may_reorder_but_not_lose(repo):
    repo.log(reason="first")
    repo.publish()
    first = repo.lines(LOG)[-1]
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.log(reason="second")
    repo.save()
    (finding,) = pushed(repo).json["findings"]
    assert f"--from {repo.git('rev-parse', 'origin/main')}" in finding["fix"]
    repo.append(LOG, first)
    repo.git("commit", "-qa", "--amend", "-m", "both")
    assert pushed(repo).clean


def test_commits_from_before_the_policy_are_not_errors(plain):
    plain.write(LOG, "2020-01-01 one", "2020-01-02 two")
    plain.save()
    drop_last(plain)
    plain.save()
    plain.must("init", "--yes")
    plain.save()
    assert plain.check().clean


def test_a_set_may_be_renamed_and_moved_with_its_log(repo):
    repo.git("mv", "evals/holdout", "evals/final")
    repo.write(POLICY, "version: 1", "sets:", "  exam: {paths: [evals/final/], runners: [evals/holdout_run.py]}")
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "moved")
    repo.save()
    assert pushed(repo).errors == repo.check().errors == []
    repo.write("evals/final/READS.log", *repo.lines("evals/final/READS.log")[1:])
    assert ("log", "evals/final/READS.log") in repo.staged().errors


def test_pointing_at_a_fresh_log_loses_the_old_lines(repo):
    repo.set_key("log: evals/NEW.log")
    repo.append(CODEOWNERS, "/evals/NEW.log @eval-owner")
    repo.write("evals/NEW.log", repo.lines(LOG)[0])
    assert repo.staged("--rule", "log").errors == [("log", "evals/NEW.log")]


def test_a_log_outlives_its_set(repo):
    repo.must("log", "retire", "--reason", "done")
    repo.write(POLICY, "version: 1")
    repo.git("rm", "-q", DATA, FREEZE)
    assert repo.staged().errors == []
    repo.save()
    delete(repo)
    assert repo.staged().errors == [("log", LOG)]
    repo.save()
    assert ("log", LOG) in repo.check().errors
    repo.must("log", "repair", "support", "--reason", "tidied away")
    assert repo.check().errors == []


def test_a_shallow_clone_cannot_vouch_for_history_but_can_for_a_commit(repo):
    repo.git("clone", "-q", "--depth=1", (repo.path.parent / "origin.git").as_uri(), "../shallow")
    shallow = Repo(repo.path.parent / "shallow")
    result = shallow.check()
    assert (result.code, result.errors) == (3, [])
    assert "this is a shallow clone, whose history stops at" in result.json["unchecked"][0]["reason"]
    shallow.log()
    assert shallow.staged().clean
    edit(shallow)
    assert shallow.check().code == 1


def test_a_replace_ref_cannot_hide_a_break(repo):
    drop_last(repo)
    broken = repo.save()
    repo.git("replace", "--graft", broken)
    assert repo.check("--at", "HEAD").errors == [("log", LOG)]


def test_going_over_the_budget_is_a_warning(repo):
    repo.set_key("budget: {reads: 1}")
    repo.log()
    repo.save()
    assert repo.check().clean
    repo.log()
    result = repo.staged()
    assert (result.code, result.warnings) == (0, [("log", LOG)])


@pytest.mark.parametrize("is_added", [False, True])
def test_a_conflict_that_an_autostash_left_is_sent_to_log_merge(repo, is_added):
    other = clone(repo, "other")
    other.log(reason="theirs")
    other.publish()
    repo.log(reason="ours")
    repo.run("git", "pull", "--rebase", "--autostash")
    if is_added:
        repo.git("add", LOG)
    for command in (("check",), ("check", "--staged"), ("status",), ("log", "add", "--reason", "a look")):
        assert "holdout-guard log merge" in repo.guard(*command).text, command
    repo.must("log", "merge")
    assert ([entry["reason"] for entry in repo.entries()[-2:]], repo.staged().clean) == (["theirs", "ours"], True)


def test_markers_that_were_committed_stop_no_later_entry(repo):
    repo.append(LOG, "<<<<<<< HEAD", "=======", ">>>>>>> topic")
    repo.save()
    repo.must("log", "add", "--reason", "a look")
    assert repo.staged().errors == []
